// Sending, blocking, catching and waiting for signals.
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

SignalSet read_set(Call& call, VirtAddr set, u64 size) {
    require(size == sizeof(SignalSet), EINVAL);
    return call.memory.get<SignalSet>(set) & ~unblockable_signals;
}

i64 sys_rt_sigaction(Call& call, int signal, VirtAddr wanted, VirtAddr old, u64 set_size) {
    require(signal >= 1 && signal <= last_signal && set_size == sizeof(SignalSet), EINVAL);
    const SignalAction before = call.process.action(signal);
    if (wanted) {
        require(!has(unblockable_signals, signal_bit(signal)), EINVAL);
        Decoder fields(call.memory, wanted);
        const SignalAction action{fields.pointer(), fields.word(), fields.pointer(),
                                  fields.int64() & ~unblockable_signals};
        call.process.actions.edit()[signal - 1] = action;
        if (is_ignored(call.process, signal)) discard_pending(call.kernel, call.process, signal_bit(signal));
        if (action.has_handler()) notice_handler(call.kernel, signal);
    }
    if (old)
        call.write(old, call.encoder()
                            .word(before.handler.value)
                            .word(before.flags)
                            .word(before.restorer.value)
                            .int64(before.mask));
    return 0;
}

i64 sys_rt_sigprocmask(Call& call, int how, VirtAddr set, VirtAddr old, u64 set_size) {
    const SignalSet before = call.thread.blocked;
    if (set) {
        const SignalSet signals = read_set(call, set, set_size);
        require(how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK, EINVAL);
        set_blocked(call.kernel, call.thread,
                    how == SIG_SETMASK ? signals
                    : how == SIG_BLOCK ? before | signals
                                       : before & ~signals);
    }
    if (old) call.memory.put(old, before);
    return 0;
}

i64 sys_rt_sigpending(Call& call, VirtAddr set, u64 /*size*/) {
    call.memory.put(set, (call.thread.pending.set | call.process.pending.set) & call.thread.blocked);
    return 0;
}

i64 sys_rt_sigreturn(Call& call) {
    try {
        set_blocked(call.kernel, call.thread,
                    call.abi.pop_signal_frame(call.kernel.hardware.isa, call.memory, call.thread));
        call.kernel.observer->raise(&Observer::on_signal_return, call.thread.id);
    } catch (const Failure&) {
        force_signal(call.kernel, call.thread, from_kernel(SIGSEGV));
    }
    return registers_set;
}

i64 sys_sigaltstack(Call& call, VirtAddr wanted, VirtAddr old) {
    constexpr u64 smallest_stack = 2048;
    constexpr u32 auto_disarm = u32{1} << 31;
    Encoder before = call.encoder();
    encode_alternate_stack(before, call.thread);
    if (wanted) {
        Decoder fields(call.memory, wanted);
        const VirtAddr start = fields.pointer();
        const u32 flags = fields.int32() & ~auto_disarm;
        const u64 size = fields.word();
        require(!call.thread.alternate_stack.holds(call.thread.cpu[Rsp]), EPERM);
        require(flags == 0 || flags == SS_ONSTACK || flags == SS_DISABLE, EINVAL);
        require(flags == SS_DISABLE || size >= smallest_stack, ENOMEM);
        call.thread.alternate_stack = flags == SS_DISABLE ? AlternateStack{} : AlternateStack{start, size};
    }
    if (old) call.write(old, before);
    return 0;
}

i64 sys_pause(Call& call) {
    return call.block({WaitReason::Signal}, OnHandler::Fail);
}

i64 sys_rt_sigsuspend(Call& call, VirtAddr mask, u64 size) {
    require(mask.value != 0, EFAULT);
    call.block_signals_meanwhile(mask, size);
    return sys_pause(call);
}

i64 sys_rt_sigtimedwait(Call& call, VirtAddr set, VirtAddr info, VirtAddr timeout, u64 set_size) {
    const Nanoseconds deadline = call.deadline(call.read_timeout(timeout));
    if (const std::optional<SignalInfo> taken = take_signal(call.kernel, call.thread, read_set(call, set, set_size))) {
        Encoder fields = call.encoder();
        encode_signal_info(fields, *taken);
        if (info) call.write(info, fields);
        return taken->signal;
    }
    if (call.kernel.now() >= deadline) return -EAGAIN;
    return call.block({WaitReason::Signal, 0, Channel::of(Channel::Kind::Signals, call.process.id), deadline},
                      OnHandler::Fail);
}

i64 sys_signalfd4(Call& call, Fd fd, VirtAddr set, u64 set_size, u32 flags) {
    const SignalFile watched{read_set(call, set, set_size)};
    call.kernel.files.has_signal_files = true;
    if (fd == Fd{-1}) return call.open_event_file(watched, "signalfd", flags);
    Vnode& vnode = call.vnode(call.file(fd).vnode);
    require(vnode.is<SignalFile>(), EINVAL);
    vnode.body = watched;
    return number(fd);
}

i64 sys_signalfd(Call& call, Fd fd, VirtAddr set, u64 set_size) {
    return sys_signalfd4(call, fd, set, set_size, 0);
}

bool may_signal(const Process& sender, const Process& target, int signal) {
    const u32 uid = sender.uid.effective;
    return uid == 0 || uid == target.uid.real || sender.uid.real == target.uid.real ||
           (signal == SIGCONT && sender.session == target.session);
}

// Signal 0 only asks whether it could be sent.
i64 send_to(Call& call, Process& process, Thread* thread, const SignalInfo& info) {
    require(info.signal >= 0 && info.signal <= last_signal, EINVAL);
    if (!may_signal(call.process, process, info.signal)) return -EPERM;
    if (info.signal == 0) return 0;
    const bool is_queued =
        thread != nullptr ? signal_thread(call.kernel, *thread, info) : signal_process(call.kernel, process, info);
    return is_queued || info.code == SI_USER ? 0 : -EAGAIN;
}

// Init belongs to root, and the launcher to the user. Neither takes a signal, but a guest may ask whether it is there.
i64 signal_outside(const Call& call, Pid id, int signal) {
    const bool may_ask = id == launcher_pid || call.process.uid.effective == 0 || call.kernel.is_first_edition();
    return signal == 0 && may_ask ? 0 : -EPERM;
}

i64 sys_kill(Call& call, int which, int signal) {
    const SignalInfo info = from_process(call.process, signal);
    if (is_outside(Pid{which})) return signal_outside(call, Pid{which}, signal);
    if (which > 0) return send_to(call, call.process_or_self(Pid{which}), nullptr, info);

    const i64 group = which == 0 ? number(call.process.group) : -i64{which};
    i64 result = -ESRCH;
    for (auto& [id, process] : call.kernel.processes) {
        if (which == -1 ? id == call.process.id : number(process.group) != group) continue;
        const i64 sent = send_to(call, process, nullptr, info);
        if (result != 0) result = sent;
    }
    return result;
}

// A process of 0 stands for any.
i64 send_to_thread(Call& call, Pid process, Pid id, const SignalInfo& info) {
    require(number(id) > 0 && number(process) >= 0, EINVAL);
    const auto found = call.kernel.threads.find(id);
    require(found != call.kernel.threads.end() && (!exists(process) || found->second.process == process), ESRCH);
    return send_to(call, call.kernel.process_of(found->second), &found->second, info);
}

i64 sys_tgkill(Call& call, Pid process, Pid thread, int signal) {
    return send_to_thread(call, process, thread, from_process(call.process, signal, SI_TKILL));
}

i64 sys_tkill(Call& call, Pid thread, int signal) {
    return sys_tgkill(call, {}, thread, signal);
}

SignalInfo read_info(Call& call, Pid target, int signal, VirtAddr address) {
    Decoder fields(call.memory, address);
    fields.skip(2 * sizeof(i32));
    SignalInfo info = from_process(call.process, signal, static_cast<int>(fields.int32()));
    require(target == call.process.id || (info.code < 0 && info.code != SI_TKILL), EPERM);
    fields.skip(call.memory.word_size() - sizeof(i32) + 2 * sizeof(i32));  // padding, and who sent it
    info.value = fields.word();
    return info;
}

i64 sys_rt_sigqueueinfo(Call& call, Pid id, int signal, VirtAddr info) {
    require(exists(id), ESRCH);
    if (is_outside(id) && !call.kernel.is_first_edition()) return signal_outside(call, id, signal);
    return send_to(call, call.process_or_self(id), nullptr, read_info(call, id, signal, info));
}

i64 sys_rt_tgsigqueueinfo(Call& call, Pid process, Pid thread, int signal, VirtAddr info) {
    return send_to_thread(call, process, thread, read_info(call, process, signal, info));
}

bool on_child_signal(const Caller& caller) {
    return static_cast<int>(caller.arguments[0]) == SIGCHLD;
}

}  // namespace

SystemCalls signal_calls() {
    using enum ArgumentKind;
    return {
        row<sys_rt_sigaction>("rt_sigaction", {Signal, Pointer, Pointer, Size})
            .local(on_unsent_signal)
            .watches_processes(on_child_signal)
            .on_streams(StreamRole::ReachesAny),  // a new handler can end any sleep
        row<sys_rt_sigprocmask>("rt_sigprocmask", {Int, SignalSet, Pointer, Size}).local(when_never_signalled),
        row<sys_rt_sigpending>("rt_sigpending").watches_processes(),
        row<sys_rt_sigreturn>("rt_sigreturn").local(when_never_signalled),
        row<sys_sigaltstack>("sigaltstack").local(),
        row<sys_pause>("pause"),
        row<sys_rt_sigsuspend>("rt_sigsuspend", {SignalSet, Size}),
        row<sys_rt_sigtimedwait>("rt_sigtimedwait", {SignalSet, Pointer, Pointer, Size}).watches_processes(),
        row<sys_signalfd>("signalfd", {Descriptor, SignalSet, Size}).watches_processes(),
        row<sys_signalfd4>("signalfd4", {Descriptor, SignalSet, Size, Hex}).watches_processes(),
        row<sys_kill>("kill", {Int, Signal}).watches_processes(),
        row<sys_tkill>("tkill", {Int, Signal}).watches_threads(),
        row<sys_tgkill>("tgkill", {Int, Int, Signal}).watches_threads(),
        row<sys_rt_sigqueueinfo>("rt_sigqueueinfo", {Int, Signal, Pointer}).watches_processes(),
        row<sys_rt_tgsigqueueinfo>("rt_tgsigqueueinfo", {Int, Int, Signal, Pointer}).watches_threads(),
    };
}

}  // namespace cutaway::os
