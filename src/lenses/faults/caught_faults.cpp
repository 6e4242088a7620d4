#include "lenses/faults/caught_faults.h"

#include "base/messages.h"
#include "lenses/faults/explanations.h"

namespace cutaway {

std::optional<HiddenCrash> CaughtFaults::on_fault(Inspector& inspector, const FaultEvent& fault) {
    if (!fault.is_fatal) {
        by_thread_[fault.thread] = {view_thread(inspector.kernel(), fault.thread), fault.signal, fault};
        return std::nullopt;
    }
    const Caught* caught = find(fault.thread, fault.process);
    if (caught == nullptr || !caught->is_in_handler(inspector)) return std::nullopt;
    return caught->explain(inspector,
                           tr("The program's handler for {} caught it, and crashed too.", signal_name(caught->signal)));
}

std::optional<HiddenCrash> CaughtFaults::on_signal(Inspector& inspector, const SignalEvent& signal) {
    using Kind = SignalEvent::Kind;
    if (signal.kind == Kind::Sent && signal.sender == signal.process) note_own_signal(inspector, signal);
    if (signal.kind == Kind::Handled) note_handler(inspector, signal);
    return signal.kind == Kind::Killed ? explain_kill(inspector, signal) : std::nullopt;
}

// Only the thread that calls exit counts. Another may just happen to be mending a page.
std::optional<HiddenCrash> CaughtFaults::on_exit(Inspector& inspector, Pid process, ExitStatus status) {
    std::optional<HiddenCrash> crash;
    const Caught* caught = find(running_thread(inspector.kernel()), process);
    if (status.signal == 0 && caught != nullptr && caught->is_in_handler(inspector)) {
        crash = caught->explain(inspector, tr("The program's handler for {} caught it, and exited with status {}.",
                                              signal_name(caught->signal), status.code));
    }
    forget_process(process);
    return crash;
}

void CaughtFaults::forget_process(Pid process) {
    std::erase_if(by_thread_, [&](const auto& entry) { return entry.second.thread.process == process; });
}

CaughtFaults::Caught* CaughtFaults::find(std::optional<Pid> thread, Pid process) {
    const auto entry = thread ? by_thread_.find(*thread) : by_thread_.end();
    return entry != by_thread_.end() && entry->second.thread.process == process ? &entry->second : nullptr;
}

void CaughtFaults::note_handler(const Inspector& inspector, const SignalEvent& signal) {
    Caught* caught = find(signal.thread, signal.process);
    if (caught == nullptr) return;
    const CpuState cpu = view_thread(inspector.kernel(), signal.thread).registers;
    const VirtAddr stack(cpu[Rsp]);
    if (!caught->handler_stack && signal.signal == caught->signal) {
        caught->handler_stack = stack;
        caught->handler_return = inspector.read_word(signal.process, stack, word_size_of(cpu.mode)).value_or(0);
    } else if (stack == caught->handler_stack) {
        forget_thread(signal.thread);  // another handler has taken its place on the stack
    }
}

// A handler may end the process with a signal. Outside a handler, an abort is a crash that may itself be caught.
void CaughtFaults::note_own_signal(Inspector& inspector, const SignalEvent& signal) {
    const std::optional<Pid> sender = running_thread(inspector.kernel());
    Caught* caught = find(sender, signal.process);
    if (sender && signal.signal == SIGABRT && (caught == nullptr || !caught->is_in_handler(inspector))) {
        by_thread_[*sender] = {view_thread(inspector.kernel(), *sender), SIGABRT};
    } else if (caught != nullptr) {
        caught->raised = signal.signal;
    }
}

std::optional<HiddenCrash> CaughtFaults::explain_kill(Inspector& inspector, const SignalEvent& signal) const {
    for (const auto& [thread, caught] : by_thread_) {
        if (caught.thread.process != signal.process) continue;
        const std::string name = signal_name(caught.signal);
        if (caught.fault && !caught.handler_stack && thread == signal.thread && signal.signal == SIGSEGV) {
            return caught.explain(inspector,
                                  tr("The program has a handler for {}, but no stack was left to run it on.", name));
        }
        // A signal is blocked in its own handler, so one that is raised again arrives when the handler returns.
        if (caught.raised == signal.signal && (caught.is_in_handler(inspector) || caught.is_back_at_fault(inspector))) {
            return caught.explain(inspector,
                                  tr("The program's handler for {} caught it, and ended the process with {}.", name,
                                     signal_name(signal.signal)));
        }
    }
    return std::nullopt;
}

// The kernel never hears of siglongjmp, so only the stack can tell whether the handler's call is still in progress.
bool CaughtFaults::Caught::is_in_handler(Inspector& inspector) const {
    const unsigned word_size = word_size_of(thread.registers.mode);
    if (!handler_stack || inspector.read_word(thread.process, handler_stack, word_size) != handler_return) return false;
    const std::vector<Activation> calls = unwind_stack(inspector, view_thread(inspector.kernel(), thread.id));
    return std::ranges::count(calls, handler_stack + word_size, &Activation::frame_address) > 0;
}

bool CaughtFaults::Caught::is_back_at_fault(const Inspector& inspector) const {
    const CpuState now = view_thread(inspector.kernel(), thread.id).registers;
    return now.rip == thread.registers.rip && now[Rsp] == thread.registers[Rsp];
}

// The handler has run below the faulting call's frame, so that and its callers' frames are as they were.
HiddenCrash CaughtFaults::Caught::explain(Inspector& inspector, std::string ending) const {
    Diagnostic diagnostic = fault ? explain_fault(inspector, *fault, thread) : explain_abort(inspector, thread);
    diagnostic.notes.push_back(std::move(ending));
    return {fault, std::move(diagnostic)};
}

}  // namespace cutaway
