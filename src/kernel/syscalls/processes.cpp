// The life of a process: fork, exec, exit and wait.
#include <sched.h>
#include <sys/wait.h>

#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

// After vfork the child runs in its parent's memory, so the parent waits until the child has left it.
i64 start_child(Call& call, const CloneRequest& request) {
    Scheduler& scheduler = call.kernel.scheduler;
    if (!call.pending.has_blocked) call.pending.progress = number(clone_thread(call.kernel, call.thread, request));
    const auto id = static_cast<Pid>(call.pending.progress);
    const Process* child = find_process(call.kernel, id);
    if (child != nullptr && child->id == id && child->holds_parent) {
        return call.block({WaitReason::VforkChild, number(id), Channel::of(Channel::Kind::Vfork, id)},
                          OnHandler::KeepWaiting);
    }
    if (scheduler.is_erratic && scheduler.random.below(2) == 0) yield(call.kernel, call.thread);
    return number(id);
}

i64 sys_fork(Call& call) {
    return start_child(call, {});
}

i64 sys_vfork(Call& call) {
    return start_child(call, {CLONE_VM | CLONE_VFORK});
}

i64 sys_clone(Call& call, u32 flags, VirtAddr stack, VirtAddr parent_id_at, VirtAddr child_id_at, u64 thread_storage) {
    return start_child(
        call, {flags & ~CSIGNAL, static_cast<int>(flags & CSIGNAL), stack, parent_id_at, child_id_at, thread_storage});
}

i64 sys_clone3(Call& call, VirtAddr arguments, u64 size) {
    constexpr u64 first_version_size = 64;
    if (call.pending.has_blocked) return start_child(call, {});
    require(size >= first_version_size, EINVAL);
    Decoder fields(call.memory, arguments);
    CloneRequest request{fields.int64()};
    require(request.flags >> 32 == 0, EINVAL);
    fields.skip(sizeof(u64));  // where to put a pidfd
    request.child_id_at = VirtAddr(fields.int64());
    request.parent_id_at = VirtAddr(fields.int64());
    request.exit_signal = static_cast<int>(fields.int64());
    request.stack = VirtAddr(fields.int64());
    request.stack += fields.int64();
    request.thread_storage = fields.int64();
    return start_child(call, request);
}

// Reads argv or envp. `room` is what is left of the space that the two share.
std::vector<std::string> read_strings(Call& call, VirtAddr list, u64& room) {
    constexpr u64 longest_string = 32 * page_size;
    std::vector<std::string> strings;
    if (!list) return strings;
    Decoder pointers(call.memory, list);
    while (const VirtAddr address = pointers.pointer()) {
        const std::string& string = strings.emplace_back(call.memory.read_string(address, longest_string));
        const u64 cost = string.size() + 1 + call.memory.word_size();
        require(string.size() < longest_string && cost <= room, E2BIG);
        room -= cost;
    }
    return strings;
}

i64 sys_execveat(Call& call, Fd folder, Path path, VirtAddr arguments, VirtAddr environment, u32 flags) {
    const VnodeId file = call.find(folder, path, flags);
    u64 room = std::clamp<u64>(call.process.limits[RLIMIT_STACK].soft / 4, 128 << 10, 6 << 20);
    Program program{path, read_strings(call, arguments, room), read_strings(call, environment, room)};
    if (folder != current_folder && !path.starts_with('/')) {
        program.path = "/dev/fd/" + std::to_string(number(folder)) + (path.empty() ? "" : "/" + path);
    }
    exec(call.kernel, call.thread, file, std::move(program));
    return 0;
}

i64 sys_execve(Call& call, Path path, VirtAddr arguments, VirtAddr environment) {
    return sys_execveat(call, current_folder, path, arguments, environment, 0);
}

i64 sys_exit(Call& call, int code) {
    if (call.thread.tracing && trace_exit(call.kernel, call.thread, {static_cast<u8>(code)})) return held_for_tracer;
    exit_thread(call.kernel, call.thread, static_cast<u8>(code));
    return thread_gone;
}

i64 sys_exit_group(Call& call, int code) {
    if (call.thread.tracing && trace_exit(call.kernel, call.thread, {static_cast<u8>(code)})) return held_for_tracer;
    exit_process(call.kernel, call.process, {static_cast<u8>(code)});
    return thread_gone;
}

// A parent that traces its child hears of the child's stops as a tracer.
bool is_traced_by_parent(const Kernel& kernel, const Process& child) {
    const std::optional<Tracing>& tracing = kernel.threads.at(child.threads.front()).tracing;
    return tracing && tracing->tracer == child.parent;
}

void write_usage(Call& call, VirtAddr address, Pid child) {
    Usage usage;
    if (const Process* process = find_process(call.kernel, child)) {
        usage = process->usage;
        usage.add(process->children_usage);
    }
    Encoder fields = call.encoder();
    encode_usage(fields, usage);
    call.write(address, fields);
}

bool has_news(const Kernel& kernel, const Process& child, u32 options) {
    if (child.exit) return has(options, WEXITED) && !exists(child.tracer);
    if (child.unreported_signal == 0 || (child.unreported_signal != SIGCONT && is_traced_by_parent(kernel, child)))
        return false;
    return has(options, child.unreported_signal == SIGCONT ? WCONTINUED : WSTOPPED);
}

// `which` is as for waitpid: a pid, -1 for any child, or a group negated. Returns the child's pid, with `news` set.
i64 wait_for_child(Call& call, i64 which, u32 options, VirtAddr usage_at, SignalInfo& news) {
    bool has_candidate = false;
    if (call.process.has_traced) {
        const TraceeSearch search =
            find_tracee_news(call.kernel, call.process, which, has(options, WEXITED), has(options, WNOWAIT));
        if (search.news) {
            news = *search.news;
            if (usage_at) write_usage(call, usage_at, news.sender);
            return number(news.sender);
        }
        has_candidate = search.has_candidate;
    }
    for (const Pid id : call.process.children) {
        Process& child = call.kernel.processes.at(id);
        if (which != -1 && which != number(id) && which != -number(child.group)) continue;
        if (!has(options, __WALL) && (child.exit_signal != SIGCHLD) != has(options, __WCLONE)) continue;
        has_candidate = has_candidate || !child.exit || has(options, WEXITED);
        if (!has_news(call.kernel, child, options)) continue;

        news = describe_change(child);
        if (usage_at) write_usage(call, usage_at, id);
        if (has(options, WNOWAIT)) return number(id);
        child.unreported_signal = 0;
        if (child.exit) reap(call.kernel, child);
        return number(id);
    }
    if (!has_candidate) return -ECHILD;
    if (has(options, WNOHANG)) return 0;
    return call.block({WaitReason::Child, which, Channel::of(Channel::Kind::Children, call.process.id)},
                      OnHandler::RestartIfAsked);
}

constexpr u32 common_wait_options = WNOHANG | WSTOPPED | WCONTINUED | __WALL | __WCLONE | __WNOTHREAD;

i64 sys_wait4(Call& call, int which, VirtAddr status, u32 options, VirtAddr usage) {
    require(!has(options, ~common_wait_options), EINVAL);
    SignalInfo news;
    const i64 result =
        wait_for_child(call, which != 0 ? which : -number(call.process.group), options | WEXITED, usage, news);
    if (result > 0 && status) call.memory.put(status, wait_status(news));
    return result;
}

i64 sys_waitid(Call& call, int type, int id, VirtAddr info, u32 options, VirtAddr usage) {
    require(!has(options, ~(common_wait_options | WEXITED | WNOWAIT)) && has(options, WEXITED | WSTOPPED | WCONTINUED),
            EINVAL);
    require(type == P_ALL || (type == P_PID && id > 0) || (type == P_PGID && id >= 0), EINVAL);
    const i64 group = id != 0 ? id : number(call.process.group);
    SignalInfo news;
    const i64 result = wait_for_child(call, type == P_ALL ? -1 : type == P_PID ? id : -group, options, usage, news);
    if (result < 0) return result;
    Encoder fields = call.encoder();
    encode_signal_info(fields, news);
    if (info) call.write(info, fields);
    return 0;
}

i64 sys_set_tid_address(Call& call, VirtAddr address) {
    call.thread.id_to_clear = address;
    return number(call.thread.id);
}

i64 sys_arch_prctl(Call& call, u32 request, VirtAddr address) {
    enum : u16 { SetGs = 0x1001, SetFs, GetFs, GetGs };
    require(request >= SetGs && request <= GetGs, EINVAL);
    u64& base = request == SetFs || request == GetFs ? call.thread.cpu.fs_base : call.thread.cpu.gs_base;
    if (request == GetFs || request == GetGs) {
        call.memory.put(address, base);
    } else {
        require(address < user_space_end, EPERM);
        base = address.value;
    }
    return 0;
}

bool when_polling(const Caller& caller) {
    return has(caller.arguments[2], WNOHANG);
}

// Nobody can tell just when a wait goes to sleep.
bool when_going_to_sleep(const Caller& caller) {
    const auto has_news = [&](Pid child) { return caller.kernel.processes.at(child).has_news(); };
    const Process& process = caller.process;
    const bool names_group = static_cast<i32>(caller.arguments[0]) == 0 || static_cast<i32>(caller.arguments[0]) < -1;
    return when_alone(caller) && !when_polling(caller) && !names_group && !process.has_traced &&
           !process.adopts_orphans && !shares_memory(caller) && std::ranges::none_of(process.children, has_news);
}

bool on_no_single_pid(const Caller& caller) {
    return static_cast<i32>(caller.arguments[0]) <= 0;
}

bool on_no_single_id(const Caller& caller) {
    return static_cast<i32>(caller.arguments[0]) != P_PID;
}

bool when_others_remain(const Caller& caller) {
    return caller.process.threads.size() > 1;
}

}  // namespace

SystemCalls process_calls() {
    using enum ArgumentKind;
    return {
        row<sys_fork>("fork").local(when_unwatched),
        row<sys_vfork>("vfork"),
        row<sys_clone>("clone", {CloneFlags, Pointer, Pointer, Pointer, Pointer}).local(when_cloning_unwatched),
        row<sys_clone3>("clone3"),
        row<sys_execve>("execve", {String, StringList, Pointer}).on_streams(StreamRole::Executes),
        row<sys_execveat>("execveat", {Directory, String, StringList, Pointer, Hex}).on_streams(StreamRole::Executes),
        row<sys_exit>("exit", {Int}, None)
            .local(when_exiting_unwatched)
            .on_streams(StreamRole::Exits)
            .with(&CallRules::part_of_library_call, when_others_remain),
        row<sys_exit_group>("exit_group", {Int}, None).local(when_exiting_unwatched).on_streams(StreamRole::Exits),
        row<sys_wait4>("wait4", {Int, WaitStatus, Hex, Pointer})
            .local(when_going_to_sleep)
            .on_streams(StreamRole::Reaps)
            .watches_processes(when_polling)
            .with(&CallRules::waits_for_any_child, on_no_single_pid),
        row<sys_waitid>("waitid").watches_processes().with(&CallRules::waits_for_any_child, on_no_single_id),
        row<sys_set_tid_address>("set_tid_address").local(),
        row<sys_arch_prctl>("arch_prctl").local(),

    };
}

}  // namespace cutaway::os
