// Delivering a signal (CS:APP 8.5).
//
// A signal travels in two stages. Sending it (send.cpp) only makes it pending, and wakes a sleeping thread that could
// take it. Pending signals are a set, so a second SIGCHLD that comes before the first is delivered is lost; only the
// real-time signals queue. Delivery comes later, when a thread that does not block the signal is about to run its next
// instruction. The process's action for the signal then decides: it is ignored, or the process stops or dies, or a
// handler runs.
//
// The kernel never calls a handler. It makes the thread look as if the interrupted code had called it:
//
//     stack                                     registers
//     | the interrupted code's frames |
//     | red zone, left alone          |         rdi = the signal's number
//     | saved registers, signal mask  |         rip = the handler
//     | return address: the restorer  | <- rsp
//
// The handler then runs as ordinary code, with its own signal blocked unless it asked otherwise. It returns to the
// restorer, a few instructions in libc that make the call sigreturn. That loads the registers and the mask from the
// frame, and the thread goes on where it was. The kernel keeps no record of a running handler, which is why one can
// leave by siglongjmp, and why another signal's handler can interrupt it. abi/amd64.cpp has the frame's layout.
//
// A handler cannot start while its thread is inside a system call. A thread that sleeps in one is woken and tries the
// call again, and Call::block() then ends the call: either it fails with EINTR, or, under SA_RESTART, rip is moved back
// so that the call is made again after the handler. A signal that stops or kills needs no frame, and acts at once.
#include "kernel/abi/abi.h"
#include "kernel/kernel.h"
#include "kernel/process/turns.h"
#include "kernel/run.h"

namespace cutaway::os {
namespace {

// Returns false if the stack has no room for the frame, as after an endless recursion.
bool start_handler(Kernel& kernel, Thread& thread, const SignalInfo& info) {
    Process& process = kernel.process_of(thread);
    const SignalAction action = process.action(info.signal);
    try {
        UserMemory memory(kernel, process);
        abi_of(process).push_signal_frame(kernel.hardware.isa, memory, thread, action, info);
    } catch (const Failure&) {
        return false;
    }
    thread.blocked_before.reset();
    const SignalSet itself = has(action.flags, SA_NODEFER) ? 0 : signal_bit(info.signal);
    set_blocked(kernel, thread, thread.blocked | action.mask | itself);
    if (has(action.flags, SA_RESETHAND)) process.actions.edit()[info.signal - 1].handler = {};
    return true;
}

void stop(Kernel& kernel, Process& process, int signal) {
    process.is_stopped = true;
    for (const Pid id : process.threads) {
        Thread& thread = kernel.threads.at(id);
        make_unready(kernel, thread);
        if (thread.tracing) trace_group_stop(kernel, thread, signal);
    }
    announce_change(kernel, process, signal);
}

}  // namespace

void deliver_signal(Kernel& kernel, Thread& thread) {
    using Kind = SignalEvent::Kind;
    begin_kernel_step(kernel);
    drain_stores(kernel, thread);
    Process& process = kernel.process_of(thread);
    const int signal = next_signal(kernel, thread);
    const SignalInfo info = *take_signal(kernel, thread, signal_bit(signal));
    if (thread.tracing && trace_signal(kernel, thread, info)) return;
    const auto report = [&](Kind kind) {
        kernel.observer->raise(&Observer::on_signal, {kind, signal, process.id, thread.id, info.sender});
    };

    if (process.action(signal).has_handler()) {
        if (start_handler(kernel, thread, info)) return report(Kind::Handled);
        if (signal == SIGSEGV) process.actions.edit()[SIGSEGV - 1] = {};
        force_signal(kernel, thread, from_kernel(SIGSEGV));
    } else if (is_ignored(process, signal)) {
        report(Kind::Ignored);
        if (thread.tracing && !thread.call) restore_blocked(kernel, thread);
    } else if (!has(stop_signals, signal_bit(signal))) {
        if (thread.tracing && trace_exit(kernel, thread, {.signal = signal})) return put_signal_back(thread, info);
        report(Kind::Killed);
        exit_process(kernel, process, {.signal = signal});
    } else if (signal == SIGSTOP || !is_orphaned(kernel, process.group)) {
        report(Kind::Stopped);
        stop(kernel, process, signal);
    } else {
        report(Kind::Ignored);
    }
}

}  // namespace cutaway::os
