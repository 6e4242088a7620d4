// Reading, writing and polling, for every kind of file. Nothing here waits: an empty answer means "not now".
#pragma once

#include <poll.h>

#include "kernel/file/file_system.h"

namespace cutaway::os {

struct Readiness {
    u32 events = 0;                  // as poll() reports them
    Nanoseconds changes_at = never;  // by the passing of time alone
    bool needs_input = false;        // from the host

    // For one who waits on several files.
    void also_wait_for(const Readiness& other) {
        changes_at = std::min(changes_at, other.changes_at);
        needs_input = needs_input || other.needs_input;
    }
};

constexpr u32 readable = POLLIN | POLLRDNORM;
constexpr u32 writable = POLLOUT | POLLWRNORM;

// A file that has positions uses `offset` and moves it.
std::optional<std::string> read_some(Kernel& kernel, Thread& thread, const OpenFile& file, u64& offset, u64 size);
std::optional<u64> write_some(Kernel& kernel, Thread& thread, const OpenFile& file, u64& offset,
                              std::string_view bytes);
Readiness readiness(Kernel& kernel, Thread& thread, const OpenFile& file);

// A file with positions is always ready, and a read of it is short only at its end.
bool has_positions(const Vnode& vnode);

// Sends the thread SIGPIPE, and fails with EPIPE.
[[noreturn]] void fail_broken_pipe(Kernel& kernel, Thread& thread);
[[noreturn]] void fail_too_large(Kernel& kernel, Thread& thread);

// Sends SIGXFSZ and fails if the process may not make a file this large.
void check_file_size(Kernel& kernel, Thread& thread, u64 size);

std::optional<std::string> read_event_file(Kernel& kernel, Thread& thread, VnodeId file, u64 size);
std::optional<u64> add_to_counter(Kernel& kernel, VnodeId file, std::string_view bytes);
Readiness event_file_readiness(Kernel& kernel, Thread& thread, VnodeId file);

struct EpollScan {
    std::vector<std::pair<std::pair<Fd, u64>, u32>> ready;  // the interests that have events to report
    Readiness rest;
};
EpollScan scan_epoll(Kernel& kernel, Thread& thread, VnodeId file);

}  // namespace cutaway::os
