// Threads can also hand work over through the kernel. A write to a pipe, a socket or a file happens before any later
// read from it, and the sending of a signal before its handler. Each such channel has a clock.
#include "base/lists.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

// A file's channel is the number of its v-node. These are numbers that no v-node has.
enum Channel : u64 { NoChannel = 0, Descriptor = u64{1} << 32, Datagrams, Connections, Signals, SystemV, FileLocks };

struct ChannelCall {
    std::string_view name;
    Channel sends = NoChannel;  // Descriptor stands for the file of its first argument
    Channel receives = NoChannel;
};

constexpr auto channel_calls = std::to_array<ChannelCall>({
    {"write", Descriptor},
    {"send", Descriptor},
    {"sendto", Descriptor},
    {"writev", Descriptor},
    {"pwrite64", Descriptor},
    {"pwritev", Descriptor},
    {"sendmsg", Descriptor},
    {"sendmmsg", Descriptor},
    {"epoll_ctl", Descriptor},
    {"read", NoChannel, Descriptor},
    {"pread64", NoChannel, Descriptor},
    {"recv", NoChannel, Descriptor},
    {"recvfrom", NoChannel, Descriptor},
    {"readv", NoChannel, Descriptor},
    {"preadv", NoChannel, Descriptor},
    {"recvmsg", NoChannel, Descriptor},
    {"recvmmsg", NoChannel, Descriptor},
    {"epoll_wait", NoChannel, Descriptor},
    {"epoll_pwait", NoChannel, Descriptor},
    {"connect", Connections},
    {"accept", NoChannel, Connections},
    {"accept4", NoChannel, Connections},
    {"kill", Signals},
    {"tkill", Signals},
    {"tgkill", Signals},
    {"rt_sigqueueinfo", Signals},
    {"rt_tgsigqueueinfo", Signals},
    {"rt_sigaction", Signals},
    {"rt_sigtimedwait", NoChannel, Signals},
    {"rt_sigtimedwait_time64", NoChannel, Signals},
    {"semop", SystemV, SystemV},
    {"semtimedop", SystemV, SystemV},
    {"msgsnd", SystemV},
    {"msgrcv", NoChannel, SystemV},
    {"flock", FileLocks, FileLocks},
});

const ChannelCall* find_channel_call(std::string_view name) {
    const auto* found = std::ranges::find(channel_calls, name, &ChannelCall::name);
    return found != channel_calls.end() ? found : nullptr;
}

// What is written to a socket arrives at its peer. What is written to the terminal does not come back.
std::vector<u64> channels_of(const Watcher& watcher, const SystemCallEvent& call, Channel channel, bool sends) {
    if (channel == NoChannel) return {};
    if (channel != Descriptor) return {channel};
    const Kernel& kernel = watcher.inspector.kernel();
    const std::vector<DescriptorView> open = view_descriptors(kernel, call.process);
    const auto used = std::ranges::find(open, static_cast<int>(call.arguments[0]), &DescriptorView::number);
    if (used == open.end()) return {};
    const FileView file = view_file(kernel, used->vnode);
    if (file.kind == FileView::Kind::Terminal) return {};
    if (file.kind != FileView::Kind::Socket) return {used->vnode};
    if (!sends) return {used->vnode, Datagrams};
    return {file.peer != 0 ? file.peer : u64{Datagrams}};
}

// The kernel's accesses count as those of the caller, except where they may be to memory that the C library looks
// after: the buffers of stdio and of readdir, the words of locks, and what it knows of each thread. The program's own
// calls of read and write have a rule in library.cpp.
bool uses_programs_memory(const Watcher& watcher, std::string_view name) {
    constexpr auto starts =
        std::to_array<std::string_view>({"futex", "getdents", "clone", "fork", "vfork", "exit", "rseq", "set_",
                                         "sched_getparam", "rt_sigreturn", "sigreturn"});
    if (name == "read" || name == "write") return false;
    if (std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); })) return false;

    // The C library has threads of its own, as for aio_read, and OpenMP's runtime has buffers of its own.
    for (ContextId context = watcher.context(); context != ContextId{}; context = watcher.calls[context].caller) {
        const Function& caller = *watcher.code[watcher.calls[context].call].function;
        if (caller.owner != Owner::CLibrary) return caller.acts_for_program();
    }
    return false;
}

Place place_of_system_call(Watcher& watcher) {
    const Kernel& kernel = watcher.inspector.kernel();
    const VirtAddr address = registers_of(kernel, watcher.thread().id).rip - 1;
    return {watcher.context(), watcher.code.site_at(address, code_origin(kernel, watcher.thread().process, address))};
}

}  // namespace

// The kernel reads the buffers after this, and the receiver may be the one to free them. So the epoch ends only when
// the call does.
void begin_system_call(Watcher& watcher, const SystemCallEvent& call) {
    const ChannelCall* row = find_channel_call(call.name);
    watcher.thread().is_moving_data = uses_programs_memory(watcher, call.name);
    if (row == nullptr) return;
    for (const u64 channel : channels_of(watcher, call, row->sends, true)) {
        watcher.detector().publish(watcher.thread().index, watcher.process().channels[channel]);
    }
}

void end_system_call(Watcher& watcher, const SystemCallEvent& call, SystemCallResult result) {
    const ChannelCall* row = find_channel_call(call.name);
    Thread& thread = watcher.thread();
    if (row != nullptr && row->sends != NoChannel) watcher.detector().tick(thread.index);
    if (row != nullptr && result.value >= 0) {
        for (const u64 channel : channels_of(watcher, call, row->receives, false)) {
            watcher.acquire(watcher.process().channels[channel]);
        }
    }

    // What it filled is judged only now, when it is known what that comes after.
    for (const MemoryUse& use : std::exchange(thread.filled_buffers, {})) {
        access_by_routine(watcher, place_of_system_call(watcher), use);
    }
    thread.is_moving_data = false;
}

void access_by_kernel(Watcher& watcher, const MemoryUse& use) {
    Thread& thread = watcher.thread();
    if (!thread.is_moving_data) return;
    if (is_write(use.kind)) return thread.filled_buffers.push_back(use);
    access_by_routine(watcher, place_of_system_call(watcher), use);
}

void receive_signal(Watcher& watcher) {
    watcher.acquire(watcher.process().channels[Signals]);
}

}  // namespace cutaway::races
