#include "kernel/syscalls/effects.h"

#include <sched.h>
#include <sys/socket.h>

#include "kernel/abi/abi.h"
#include "kernel/file/inotify.h"
#include "kernel/kernel.h"
#include "kernel/syscalls/table.h"
#include "program/system_files.h"

namespace cutaway::os {
namespace {

std::vector<RegionView> shared_areas(const Kernel& kernel, const Process& process) {
    std::vector<RegionView> found;
    for (const auto& [start, area] : kernel.spaces.view(process.space).areas) {
        if (area.is_shared && !is_system_file(kernel.files.vnodes.view(area.file).path))
            found.push_back(view_area(kernel, area));
    }
    return found;
}

// Enough of a path to tell which folder it is in.
std::string start_of_path(const Caller& caller, size_t index) {
    std::array<u8, 64> start{};
    peek(caller.kernel, *caller.kernel.host, caller.process.id, VirtAddr(caller.arguments[index]),
         std::span(start).first(start.size() - 1));
    return reinterpret_cast<const char*>(start.data());
}

bool shows_processes(std::string_view path) {
    constexpr std::string_view folder = "/proc/";
    if (!path.starts_with(folder)) return path == "/proc";
    path.remove_prefix(folder.size());
    return path.empty() || (path[0] >= '0' && path[0] <= '9') || path.starts_with("self/task");
}

// The open file that the first argument names, if any.
const OpenFile* named_file(const Caller& caller) {
    const auto descriptor = static_cast<u32>(caller.arguments[0]);
    if (!caller.process.has_descriptor(descriptor)) return nullptr;
    return &caller.kernel.files.open_files.view(caller.process.descriptors[descriptor].file);
}

const OpenFile* own_file(const Caller& caller) {
    return when_alone(caller) ? named_file(caller) : nullptr;
}

const Vnode& vnode_of(const Caller& caller, const OpenFile& file) {
    return caller.kernel.files.vnodes.view(file.vnode);
}

}  // namespace

const SystemCall* coming_call(const Kernel& kernel, Host& host, const Thread& thread) {
    using Code = std::array<u8, system_call_length>;
    constexpr Code syscall = {0x0f, 0x05};
    constexpr Code int_0x80 = {0xcd, 0x80};
    Code code{};
    peek(kernel, host, thread.process, thread.cpu.rip - (thread.call ? code.size() : 0), code);
    if (code != syscall && code != int_0x80) return nullptr;
    return &(code == syscall ? amd64_abi() : i386_abi()).find_call(static_cast<u32>(thread.cpu[Rax]));
}

std::array<u64, 6> coming_arguments(const Thread& thread) {
    if (thread.call) return thread.call->arguments;
    const CpuState& cpu = thread.cpu;
    if (cpu.mode == CpuMode::Bits32) return {cpu[Rbx], cpu[Rcx], cpu[Rdx], cpu[Rsi], cpu[Rdi], cpu[Rbp]};
    return {cpu[Rdi], cpu[Rsi], cpu[Rdx], cpu[R10], cpu[R8], cpu[R9]};
}

bool is_interruptible(const Process& process, const Thread& thread, const Assumptions& assumptions) {
    return with_handlers(process, assumptions.signals & ~thread.blocked) != 0;
}

bool in_any_case(const Caller& /*caller*/) {
    return true;
}

bool in_no_case(const Caller& /*caller*/) {
    return false;
}

bool when_alone(const Caller& caller) {
    return (caller.process.threads.size() == 1 || caller.has_library_to_itself) &&
           !is_interruptible(caller.process, caller.thread, caller.assumptions);
}

bool shares_memory(const Caller& caller) {
    return caller.kernel.spaces.view(caller.process.space).users > 1 ||
           !shared_areas(caller.kernel, caller.process).empty();
}

bool on_system_file(const Caller& caller) {
    const OpenFile* file = own_file(caller);
    return file != nullptr && file->references == 1 && is_system_file(vnode_of(caller, *file).path);
}

bool on_fixed_status(const Caller& caller) {
    const OpenFile* file = own_file(caller);
    return on_system_file(caller) || (file != nullptr && !S_ISREG(vnode_of(caller, *file).status.mode));
}

bool on_fixed_position(const Caller& caller) {
    const OpenFile* file = own_file(caller);
    return on_system_file(caller) ||
           (file != nullptr && (vnode_of(caller, *file).is<Pipe>() || vnode_of(caller, *file).is<Socket>()));
}

bool on_system_path(const Caller& caller) {
    return is_system_file(start_of_path(caller, 0));
}

bool on_fixed_status_at(const Caller& caller) {
    const std::string path = start_of_path(caller, 1);
    return path.empty() ? on_fixed_status(caller) : path == "/" || is_system_file(path);
}

bool when_reading_system_path(const Caller& caller) {
    return when_alone(caller) && !has(caller.arguments[2], O_ACCMODE | O_CREAT | O_TRUNC) &&
           is_system_file(start_of_path(caller, 1));
}

bool on_process_path(const Caller& caller) {
    return shows_processes(start_of_path(caller, 0));
}

bool on_process_path_at(const Caller& caller) {
    return shows_processes(start_of_path(caller, 1));
}

bool on_unseen_output(const Caller& caller) {
    const OpenFile* file = own_file(caller);
    if (file == nullptr) return false;
    const Vnode& vnode = vnode_of(caller, *file);
    if (vnode.is<Device>()) return vnode.as<Device>().kind == Device::Kind::Null;
    return vnode.is<HostStream>() && vnode.as<HostStream>().stream == StandardStream::Errors;
}

bool on_librarys_socket(const Caller& caller) {
    const OpenFile* file = named_file(caller);
    const auto* socket = file != nullptr ? std::get_if<Socket>(&vnode_of(caller, *file).body) : nullptr;
    if (socket == nullptr || socket->has_chosen_address || exists(socket->peer)) return false;
    return socket->type == SOCK_DGRAM || (socket->domain == AF_UNIX && socket->state == Socket::State::Fresh);
}

// A process that is stopped first begins its sleep later.
bool when_sleeping_undisturbed(const Caller& caller) {
    return caller.assumptions.clock_waits && when_alone(caller) && !has(caller.assumptions.signals, stop_signals) &&
           !shares_memory(caller);
}

bool when_never_signalled(const Caller& caller) {
    return !has(caller.assumptions.signals, ~unblockable_signals);
}

bool on_unsent_signal(const Caller& caller) {
    const auto signal = static_cast<int>(caller.arguments[0]);
    return signal < 1 || signal > last_signal || !has(caller.assumptions.signals, signal_bit(signal));
}

bool when_unwatched(const Caller& caller) {
    return !caller.assumptions.watches_processes && caller.process.threads.size() == 1 && !shares_memory(caller);
}

bool when_cloning_unwatched(const Caller& caller) {
    return !has(caller.arguments[0], CLONE_VM | CLONE_VFORK) && when_unwatched(caller);
}

// The other end of a pipe, a socket or a pseudo-terminal sees it close, and inotify may see any file close.
bool when_exiting_unwatched(const Caller& caller) {
    const auto has_other_end = [&](Descriptor descriptor) {
        if (!exists(descriptor.file)) return false;
        const Vnode& vnode = vnode_of(caller, caller.kernel.files.open_files.view(descriptor.file));
        return vnode.is<Pipe>() || vnode.is<Socket>() || is_pseudo_terminal(vnode) || is_watched(caller.kernel);
    };
    return when_unwatched(caller) && std::ranges::none_of(caller.process.descriptors, has_other_end);
}

CallEffects effects_of_call(const Kernel& kernel, Pid id, const Assumptions& assumptions) {
    const Thread& thread = kernel.threads.at(id);
    const CallRules& rules = abi_of(thread.call->abi).find_call(thread.call->number).rules;
    const Caller caller = {kernel, thread, kernel.process_of(thread), thread.call->arguments, assumptions};
    Caller in_library = caller;
    in_library.has_library_to_itself = true;
    const bool is_local_wait = !thread.tracing && rules.local_wait(caller);
    return {
        .site = thread.cpu.rip - system_call_length,
        .is_local = is_local_wait || (!thread.tracing && !thread.call->has_blocked && rules.local(caller)),
        .is_local_wait = is_local_wait,
        .watches_processes = rules.watches_processes(caller),
        .watches_threads = rules.watches_threads(caller),
        .is_part_of_library_call = rules.part_of_library_call(caller) || (!thread.tracing && rules.local(in_library)),
        .yields = rules.yields(caller)};
}

std::string_view name_of_coming_call(const Kernel& kernel, Host& host, Pid thread) {
    const SystemCall* call = coming_call(kernel, host, kernel.threads.at(thread));
    return call != nullptr ? call->name : "";
}

std::vector<Pid> children_to_choose_from(const Kernel& kernel, Host& host, Pid id) {
    const Thread& thread = kernel.threads.at(id);
    const Process& parent = kernel.process_of(thread);
    std::vector<Pid> with_news;
    for (const Pid child_id : parent.children) {
        if (kernel.processes.at(child_id).has_news()) with_news.push_back(child_id);
    }
    const SystemCall* call = with_news.size() > 1 ? coming_call(kernel, host, thread) : nullptr;
    if (call == nullptr || !call->rules.waits_for_any_child({kernel, thread, parent, coming_arguments(thread)}))
        return {};
    return with_news;
}

bool only_kill(const Kernel& kernel, Pid id, SignalSet signals) {
    const Process& process = kernel.processes.at(id);
    const auto blocks_some = [&](Pid thread) { return has(kernel.threads.at(thread).blocked, signals); };
    return !has(signals, stop_signals) && with_handlers(process, signals) == 0 &&
           std::ranges::none_of(process.threads, blocks_some);
}

Sharing sharing_of(const Kernel& kernel, Pid id, const Assumptions& assumptions) {
    const Thread& thread = kernel.threads.at(id);
    const Process& process = kernel.process_of(thread);
    return {.address_space = number(process.space),
            .shares_all = has_siblings(kernel, thread),
            .is_interruptible = is_interruptible(process, thread, assumptions),
            .shared = kernel.processes.size() > 1 ? shared_areas(kernel, process) : std::vector<RegionView>()};
}

}  // namespace cutaway::os
