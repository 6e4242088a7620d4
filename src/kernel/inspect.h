// Questions about a kernel that change nothing in it: no page is faulted in, and no counter moves.
#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/host.h"
#include "kernel/events.h"

namespace cutaway {

struct Kernel;

constexpr Pid init_pid{1};      // adopts orphans, and reaps them at once
constexpr Pid launcher_pid{2};  // stands for the shell that started the first process
constexpr Pid first_pid{10};

namespace os {

// Whether an id names something.
template <typename Id>
constexpr bool exists(Id id) {
    return id != Id{};
}

template <typename Id>
constexpr auto number(Id id) {
    return static_cast<std::underlying_type_t<Id>>(id);
}

constexpr bool has(u64 flags, u64 any_of) {
    return (flags & any_of) != 0;
}

using SignalSet = u64;
constexpr int last_signal = 64;

constexpr SignalSet signal_bit(int signal) {
    return SignalSet{1} << (signal - 1);
}

constexpr SignalSet fault_signals =
    signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) | signal_bit(SIGTRAP) | signal_bit(SIGFPE);

}  // namespace os

struct KernelCounters {
    u64 demand_zero = 0;
    u64 file = 0;
    u64 copy_on_write = 0;
    u64 swap_in = 0;
    u64 swap_out = 0;
    u64 peak_frames = 0;
    u64 system_calls = 0;
    u64 context_switches = 0;
    u64 merged_signals = 0;

    bool operator==(const KernelCounters&) const = default;
};

enum class WaitReason : u8 {
    Child,       // `object` is the pid given to wait, so -1 for any
    VforkChild,  // `object` is its pid
    Signal,
    Sleep,
    Futex,  // `object` is its address
    Read,   // for these five, `object` is the descriptor
    Write,
    Accept,
    Connect,
    Lock,
    OpenFifo,
    Poll,
    Stopped,    // by a signal
    Semaphore,  // for these two, `object` is the System V id
    MessageQueue,
    Tracer,  // `object` is its pid
};

struct ThreadView {
    Pid id{};
    Pid process{};
    CpuState registers;
    std::string_view system_call;  // the one that it is in, if any; rip is then just past the instruction
    std::optional<WaitReason> waits_for;
    i64 object = 0;
    u64 blocked_signals = 0;  // bit N - 1 for signal N
    u64 pending_signals = 0;
    int next_signal = 0;       // the one that it will take first, if any
    bool has_faulted = false;  // the signal of its fault is still pending
    bool is_asleep = false;    // in a system call, whether or not its process is stopped too
    bool has_timeout = false;  // on that sleep
    std::optional<u64> system_call_number;
    std::string name;
    u32 held_file = 0;  // an open file that its call keeps open, even if another thread closes the descriptor
};

// A store that its thread has made, and that other threads cannot see yet; see process/store_buffer.cpp.
struct BufferedStore {
    VirtAddr site;  // the instruction that made it
    VirtAddr address;
    u8 size = 0;
    std::array<u8, 32> bytes{};
};

struct ProcessView {
    Pid id{};
    Pid parent{};
    Pid group{};
    Pid session{};
    std::string name;
    std::string program;  // the ELF file's path
    std::vector<std::string> arguments;
    std::vector<Pid> threads;
    std::vector<Pid> children;       // those not yet reaped
    std::optional<ExitStatus> exit;  // of a zombie
    bool is_stopped = false;
    bool holds_parent = false;  // after vfork, until exec or exit
    u64 instructions = 0;
    u64 stack_limit = 0;
};

struct RegionView {
    enum class Kind : u8 { Anonymous, File, Heap, Stack };

    VirtAddr start;
    VirtAddr end;
    Kind kind = Kind::Anonymous;
    bool readable = false;
    bool writable = false;
    bool executable = false;
    bool shared = false;
    std::string path;
    u64 offset = 0;
    u64 code_file = 0;  // as in CodeOrigin; 0 unless some part of the file has been mapped as code
    u32 vnode = 0;      // 0 for private memory without a file

    bool holds(VirtAddr address) const { return address >= start && address < end; }
    u64 offset_of(VirtAddr address) const { return offset + (address - start); }
};

// A page-table entry, and what the kernel knows of the frame that it points at.
struct PageView {
    VirtAddr address;
    PageTableEntry entry;
    u32 swap_slot = 0;  // 0 unless the page is in swap
    bool is_in_page_cache = false;
    u32 references = 0;    // the entries that point at the frame, and one for the page cache
    bool is_copy = false;  // a write has copied the frame, since the last fork
};

// What an access to a page would lead to. All but the first are page faults; memory/fault.cpp explains them.
enum class Forecast : u8 {
    Allowed,
    DemandZero,
    GrowsStack,
    PageCache,
    CopyOfFile,
    CopyOnWrite,
    KeepsFrame,  // nobody shares the frame any longer, so it is made writable without a copy
    SwapIn,
    Unmapped,    // SIGSEGV
    Forbidden,   // SIGSEGV
    BeyondFile,  // SIGBUS
};

struct FileView {
    enum class Kind : u8 { Regular, Folder, Link, Pipe, Socket, Terminal, Other };

    Kind kind = Kind::Other;
    u32 mode = 0;
    u64 size = 0;           // for a pipe, the bytes that it holds
    u32 peer = 0;           // of a connected socket, the v-node at its other end
    std::string target;     // of a link
    std::string host_path;  // empty if the file is not the host's
    bool has_name = false;

    // The names in a folder that the guest has used, each with its v-node. A name that it has removed has 0.
    std::map<std::string, u32> entries;
};

struct ResourceUse {
    u64 frames = 0;
    u64 swapped_pages = 0;
    u64 vnodes = 0;
};

struct DescriptorView {
    int number = 0;
    u32 open_file = 0;  // its row in the open-file table
    u32 vnode = 0;
    std::string name;  // a path, or as "pipe:[7]"
    bool readable = false;
    bool writable = false;
    bool closes_on_exec = false;
    u64 offset = 0;
    Pid opened_by{};  // launcher_pid for the standard streams
};

struct OpenFileView {
    u64 serial = 0;  // it grows with each file that is opened
    u32 vnode = 0;
    std::string name;
    bool readable = false;
    bool writable = false;
    u64 offset = 0;
    Pid opened_by{};
    u32 references = 0;        // the descriptors of all processes, and those on their way through a socket
    std::vector<Pid> holders;  // the threads whose calls keep it open besides
};

struct CoreView {
    Pid thread{};       // that has it now, if any
    Pid last_thread{};  // that ran on it
    u64 instructions = 0;
    u64 busy_cycles = 0;
};

const Hardware& hardware_of(const Kernel& kernel);
const KernelCounters& counters(const Kernel& kernel);
ResourceUse resource_use(const Kernel& kernel);
Nanoseconds boot_date(const Kernel& kernel);
Nanoseconds uptime(const Kernel& kernel);

// The date at boot, if the guest has read a clock or a file's time that depends on it.
std::optional<Nanoseconds> date_seen_by_guest(const Kernel& kernel);

std::optional<ExitStatus> first_exit_status(const Kernel& kernel);

// Whether the guest has taken any of the host's standard input, when that is not a terminal.
bool has_read_piped_input(const Kernel& kernel);

// The thread that last had the CPU, if it still lives.
std::optional<Pid> running_thread(const Kernel& kernel);

// The thread whose step is being taken, or was taken last.
Pid acting_thread(const Kernel& kernel);

std::vector<CoreView> view_cores(const Kernel& kernel);  // all that the machine has

// The cycles since boot in which some core was busy: by the running core's clock, and by the one furthest ahead.
u64 cycles_of_running_core(const Kernel& kernel);
u64 elapsed_cycles(const Kernel& kernel);

// Whether the order of the run's steps has depended on the model of the caches.
bool has_followed_cycles(const Kernel& kernel);

std::vector<Pid> process_ids(const Kernel& kernel);  // zombies included
std::vector<Pid> thread_ids(const Kernel& kernel);
const std::vector<Pid>& ready_threads(const Kernel& kernel);  // the run queue, from its front
size_t thread_count(const Kernel& kernel);                    // 0 once every process has ended
Pid last_pid(const Kernel& kernel);                           // the latest that was given out

bool has_process(const Kernel& kernel, Pid process);  // zombies included
bool has_thread(const Kernel& kernel, Pid thread);
bool is_ready(const Kernel& kernel, Pid thread);

// These are quicker than a whole view. The references last until the kernel next changes.
Pid process_of(const Kernel& kernel, Pid thread);
const CpuState& registers_of(const Kernel& kernel, Pid thread);
std::span<const BufferedStore> buffered_stores(const Kernel& kernel, Pid thread);  // oldest first
std::span<const Pid> threads_of(const Kernel& kernel,
                                Pid process);  // none for a zombie, or if there is no such process
const std::string& auxiliary_vector(const Kernel& kernel, Pid process);  // as exec put it on the stack
os::SignalSet handled_signals(const Kernel& kernel, Pid process);
bool is_on_alternate_stack(const Kernel& kernel, Pid thread, u64 stack_pointer);

ProcessView view_process(const Kernel& kernel, Pid process);
ThreadView view_thread(const Kernel& kernel, Pid thread);
std::vector<DescriptorView> view_descriptors(const Kernel& kernel, Pid process);
OpenFileView view_open_file(const Kernel& kernel, u32 open_file);

std::vector<RegionView> view_regions(const Kernel& kernel, Pid process);
std::optional<RegionView> view_region_at(const Kernel& kernel, Pid process, VirtAddr address);

// Where `other` has the byte that `process` has at `address`, if the two share it.
std::optional<VirtAddr> shared_address(const Kernel& kernel, Pid process, VirtAddr address, Pid other);

// The next five are for a process that has not ended. The TLBs hold translations only of the loaded address space.
Frame page_table_root(const Kernel& kernel, Pid process);
bool is_address_space_loaded(const Kernel& kernel, Pid process);
PageView view_page(const Kernel& kernel, Pid process, VirtAddr address);
Forecast forecast_access(const Kernel& kernel, Pid process, VirtAddr address, Access access);

// Visits the pages that are in RAM or in swap.
void for_each_page(const Kernel& kernel, Pid process, VirtAddr start, VirtAddr end,
                   const std::function<void(const PageView&)>& visit);

u32 root_vnode(const Kernel& kernel);
FileView view_file(const Kernel& kernel, u32 vnode);
std::optional<std::string> file_bytes(const Kernel& kernel, Host& host, u32 vnode);  // of a regular file

// What the oldest thread would find at a path: the bytes of a file that has at most `limit`, or a link's target.
std::optional<std::string> read_guest_file(const Kernel& kernel, Host& host, const std::string& path, u64 limit);
std::optional<std::string> read_guest_link(const Kernel& kernel, Host& host, const std::string& path);

// Reads memory wherever it now is: in RAM, in swap or still in its file. Returns how many bytes were mapped.
// Of buffered stores, it sees only those that a thread has made to its own stack.
size_t peek(const Kernel& kernel, Host& host, Pid process, VirtAddr address, std::span<u8> bytes);

// Where the byte at `address` comes from. Outside any file, `file` is 0 and `offset` is the address.
// An Observer's origin_of() is this, for the running process.
CodeOrigin code_origin(const Kernel& kernel, Pid process, VirtAddr address);

// A file's id stays good after it is unmapped or removed. Its bytes are gone only if the guest overwrote them.
u64 code_file_count(const Kernel& kernel);  // their ids count from 1
std::string code_file_path(const Kernel& kernel, u64 file);
std::optional<std::string> code_file_bytes(const Kernel& kernel, Host& host, u64 file);

std::string signal_name(int signal);  // "SIGSEGV"
std::vector<std::string> signal_names(u64 set);

}  // namespace cutaway
