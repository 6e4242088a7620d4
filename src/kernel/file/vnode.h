// A v-node is the file itself, however many times it is open and whatever its names are.
#pragma once

#include <sys/socket.h>
#include <sys/stat.h>

#include <list>
#include <map>
#include <variant>

#include "kernel/file/byte_queue.h"
#include "kernel/process/timers.h"

namespace cutaway::os {

// A page is looked for first among the cached, then among the stored, then on the host.
struct RegularFile {
    std::map<u64, Frame> cached;              // the page cache: pages that have been mapped
    std::map<u64, Shared<PageBytes>> stored;  // writes that stay in memory
    std::map<u64, Shared<PageBytes>> twins;   // cached pages as the host last had them; see host_changes.h
    u64 bytes_on_host = 0;
    std::optional<Nanoseconds> modified_on_host;  // unknown after the guest's own write
    u64 code_file = 0;
    bool is_shared_memory = false;  // its stored pages count as swap
    bool has_shared_writers = false;
    bool keeps_twins = false;

    // A page counts by its bytes, whether it is cached or stored.
    void digest(auto& into) const {
        into.fields(*this, counted_as(cached, into.pages_digest(*this)), left_out(stored), left_out(twins),
                    bytes_on_host, left_out(modified_on_host), left_out(code_file), left_out(is_shared_memory),
                    left_out(has_shared_writers), left_out(keeps_twins));
    }
};

struct Directory {
    // The names met so far, or all of them if it is not the host's. An id of 0 hides a name that the host has.
    std::map<std::string, VnodeId, std::less<>> entries;
    bool is_generated = false;  // as under /proc

    void digest(auto& into) const {
        into.fields(*this, counted_as(entries, into.names_digest(*this)), left_out(is_generated));
    }
};

struct Symlink {
    std::string target;
    VnodeId shortcut{};  // /proc/self/fd/1 leads straight to its file, which may have no name

    void digest(auto& into) const { into.fields(*this, target, left_out(shortcut)); }
};

struct GeneratedFile {
    std::string text;

    // The text is made from the rest of the kernel.
    void digest(auto& into) const { into.fields(*this, left_out(text)); }
};

struct Device {
    enum class Kind : u8 { Null, Zero, Full, Random, Absent, TerminalMaker };
    Kind kind = Kind::Absent;
};

// A standard stream of the host that is not a terminal.
struct HostStream {
    StandardStream stream = StandardStream::Input;
};

// The terminal that the user sits at. The others are pseudo-terminals.
constexpr u32 console_number = 0;

// The side of a terminal that programs use.
struct TerminalDevice {
    StandardStream screen = StandardStream::Output;  // for the console
    u32 number = console_number;

    void digest(auto& into) const { into.fields(*this, screen, number); }
};

// The side of a pseudo-terminal that plays the keyboard and the screen.
struct TerminalMaster {
    u32 number = 0;
};

// A file of /proc that is no text made up beforehand: each read or write reaches into the thread or its process.
struct ProcessFile {
    enum class Kind : u8 { Name, PageMap, Memory };
    Kind kind = Kind::Name;
    Pid thread{};

    void digest(auto& into) const { into.fields(*this, kind, thread); }
};

// As on Linux, a pipe's room is counted in pages, and a page is free again only when all of it has been read.
struct Pipe {
    struct Page {
        u64 read = 0;
        u64 written = 0;
    };

    ByteQueue bytes;
    std::vector<Page> pages;
    u64 capacity = 0;
    u32 readers = 0;
    u32 writers = 0;
    u64 reader_arrivals = 0;  // the opener of a FIFO waits for the other side's count to move
    u64 writer_arrivals = 0;

    // How the bytes were cut into writes matters only to a pipe that is nearly full.
    void digest(auto& into) const {
        into.fields(*this, bytes, left_out(pages), capacity, readers, writers, reader_arrivals, writer_arrivals);
    }
};

struct Message {
    ByteQueue bytes;
    std::string sender;
    std::vector<OpenFileId> files;

    void digest(auto& into) const { into.fields(*this, bytes, sender, files); }
};

// Addresses are kept as the bytes of a sockaddr.
struct Socket {
    enum class State : u8 { Fresh, Listening, Connected };

    int domain = 0;
    int type = 0;
    State state = State::Fresh;
    std::string address;
    std::string peer_address;
    std::vector<std::string> bindings;  // its keys among the bound sockets; two if it serves both IPv4 and IPv6
    bool has_chosen_address = false;    // by bind(), and not by the kernel
    VnodeId peer{};                     // none once the peer has closed
    Pid creator{};
    Pid peer_creator{};

    std::list<Message> incoming;
    u64 incoming_size = 0;
    u64 capacity = 0;
    std::vector<OpenFileId> backlog;  // connections not yet accepted
    u32 backlog_limit = 0;

    bool has_input_ended = false;
    bool has_output_ended = false;
    int error = 0;  // to be reported once
    Nanoseconds receive_timeout = never;
    Nanoseconds send_timeout = never;
    std::map<std::pair<int, int>, i32> options;

    // The port that the kernel picks for a client of TCP depends on the order of past calls, and any is as good.
    void digest(auto& into) const {
        const bool is_connection = state == State::Connected && type == SOCK_STREAM && domain != AF_UNIX;
        const bool is_client = is_connection && !bindings.empty();
        const std::string_view own = is_client && !has_chosen_address ? std::string_view() : address;
        const std::string_view others = is_connection && !is_client ? std::string_view() : peer_address;
        into.fields(*this, domain, type, state, counted_as(address, own), counted_as(peer_address, others),
                    counted_as(bindings, bindings.size()), left_out(has_chosen_address), peer, creator, peer_creator,
                    incoming, left_out(incoming_size), capacity, backlog, backlog_limit, has_input_ended,
                    has_output_ended, error, receive_timeout, send_timeout, options);
    }
};

struct EventCounter {
    u64 count = 0;
    bool is_semaphore = false;

    void digest(auto& into) const { into.fields(*this, count, is_semaphore); }
};

struct TimerFile {
    Countdown countdown;
    i32 clock = 0;

    void digest(auto& into) const { into.fields(*this, counted_as(countdown, countdown.seen_from(into.now())), clock); }
};

struct SignalFile {
    u64 signals = 0;
};

struct Epoll {
    struct Interest {
        OpenFileId file{};
        u32 events = 0;
        u64 data = 0;
        bool is_armed = true;
        std::optional<u64> reported_at;  // the v-node's count of changes, for an edge-triggered one

        void digest(auto& into) const {
            into.fields(*this, left_out(file), events, data, is_armed,
                        counted_as(reported_at, into.is_reported(*this)));
        }
    };
    std::map<std::pair<Fd, u64>, Interest> interests;  // by descriptor and the open file's serial number
    std::pair<Fd, u64> last_reported{};

    // Serial numbers depend on the order of past calls.
    void digest(auto& into) const {
        std::vector<std::pair<Fd, Interest>> by_descriptor;
        by_descriptor.reserve(interests.size());
        for (const auto& [key, interest] : interests) {
            by_descriptor.emplace_back(key.first, interest);
        }
        into.fields(*this, counted_as(interests, std::move(by_descriptor)),
                    counted_as(last_reported, last_reported.first));
    }
};

struct Inotify {
    struct Watch {
        VnodeId file{};
        u32 events = 0;
    };
    struct Event {
        i32 watch = 0;
        u32 kind = 0;
        u32 cookie = 0;    // the same in both halves of a rename
        std::string name;  // within the watched folder

        bool operator==(const Event&) const = default;
        void digest(auto& into) const { into.fields(*this, watch, kind, cookie, name); }
    };
    std::map<i32, Watch> watches;
    i32 last_watch = 0;
    std::list<Event> events;

    void digest(auto& into) const { into.fields(*this, watches, last_watch, events); }
};

struct PosixQueue {
    // The one process that wants to hear when the queue stops being empty.
    struct Listener {
        Pid process{};
        int signal = 0;
        u64 value = 0;
        OpenFileId socket{};  // instead of a signal, `cookie` is sent to this
        std::string cookie;

        void digest(auto& into) const { into.fields(*this, process, signal, value, socket, cookie); }
    };
    std::multimap<u32, std::string, std::greater<>> messages;  // by priority, and oldest first within one
    u64 most_messages = 0;
    u64 largest_message = 0;
    std::optional<Listener> listener;

    void digest(auto& into) const { into.fields(*this, messages, most_messages, largest_message, listener); }
};

struct FileLock {
    enum class Owner : u8 { Process, OpenFile, Flock };  // flock() and fcntl() locks do not see each other

    Owner kind = Owner::Process;
    u32 owner = 0;
    bool is_exclusive = false;
    u64 start = 0;
    u64 end = ~u64{0};

    bool operator==(const FileLock&) const = default;

    void digest(auto& into) const { into.fields(*this, kind, owner, is_exclusive, start, end); }
};

using VnodeBody =
    std::variant<RegularFile, Directory, Symlink, GeneratedFile, Device, HostStream, TerminalDevice, Pipe, Socket,
                 EventCounter, TimerFile, SignalFile, Epoll, TerminalMaster, ProcessFile, Inotify, PosixQueue>;

struct Vnode {
    VnodeBody body;
    FileStatus status;
    std::string path;  // its latest name, without symbolic links; or as "pipe:[7]"
    std::optional<HostFile> origin;
    bool has_name = false;
    u32 names = 0;       // in the tree; the host may know of more
    u32 references = 0;  // it goes when it has neither a name nor a reference
    u64 changes = 0;
    std::vector<FileLock> locks;

    template <typename Body>
    bool is() const {
        return std::holds_alternative<Body>(body);
    }

    template <typename Body>
    Body& as() {
        return std::get<Body>(body);
    }

    template <typename Body>
    const Body& as() const {
        return std::get<Body>(body);
    }

    // Times and inode numbers depend on the order of past calls, and so does the made-up path of a file without a name.
    void digest(auto& into) const {
        const u64 size = is<RegularFile>() ? status.size : 0;
        const std::string_view name = has_name && !is<Device>() ? path : std::string_view();
        into.fields(*this, body, counted_as(status, std::tuple(status.mode, status.uid, status.gid, size)),
                    counted_as(path, name), left_out(origin), has_name, left_out(names), left_out(references),
                    left_out(changes), locks);
    }
};

// For either side of a terminal.
inline u32 terminal_number(const Vnode& side) {
    return side.is<TerminalMaster>() ? side.as<TerminalMaster>().number : side.as<TerminalDevice>().number;
}

inline bool is_pseudo_terminal(const Vnode& vnode) {
    return (vnode.is<TerminalMaster>() || vnode.is<TerminalDevice>()) && terminal_number(vnode) != console_number;
}

constexpr u64 device_number(u64 major, u64 minor) {
    return major << 8 | minor;
}

constexpr u64 terminal_device = device_number(136, 0);      // /dev/pts/0, after which the others follow
constexpr u64 own_terminal_device = device_number(5, 0);    // /dev/tty
constexpr u64 terminal_maker_device = device_number(5, 2);  // /dev/ptmx
constexpr u32 most_terminals = 256;

}  // namespace cutaway::os
