// A fault that has a handler is no crash yet. A garbage collector mends the page and returns, and a probe jumps out of
// its handler. But a handler that only apologises and exits, as the Attack Lab's does, hides a crash. So each thread's
// latest fault is remembered, and is told only if the process ends before the thread has got past it.
#pragma once

#include <map>

#include "inspect/diagnose.h"

namespace cutaway {

struct HiddenCrash {
    std::optional<FaultEvent> fault;  // none for an abort
    Diagnostic diagnostic;
};

// It is a value, so a lens that rewinds can keep it with the rest of its state.
class CaughtFaults {
public:
    // Give it each of these events. When one ends a process, it returns the crash that a handler was hiding, if any.
    std::optional<HiddenCrash> on_fault(Inspector& inspector, const FaultEvent& fault);
    std::optional<HiddenCrash> on_signal(Inspector& inspector, const SignalEvent& signal);
    std::optional<HiddenCrash> on_exit(Inspector& inspector, Pid process, ExitStatus status);

    void forget_thread(Pid thread) { by_thread_.erase(thread); }
    void forget_process(Pid process);

private:
    // It is cheap to keep, since some programs take millions of faults.
    struct Caught {
        ThreadView thread;  // as it was at the fault
        int signal = 0;
        std::optional<FaultEvent> fault;  // none for an abort
        VirtAddr handler_stack;           // the stack pointer at the handler's start; 0 until then
        u64 handler_return = 0;           // the return address that the kernel gave it
        int raised = 0;                   // the last signal that the thread has since sent to its own process

        bool is_in_handler(Inspector& inspector) const;
        bool is_back_at_fault(const Inspector& inspector) const;
        HiddenCrash explain(Inspector& inspector, std::string ending) const;
    };

    Caught* find(std::optional<Pid> thread, Pid process);
    void note_handler(const Inspector& inspector, const SignalEvent& signal);
    void note_own_signal(Inspector& inspector, const SignalEvent& signal);
    std::optional<HiddenCrash> explain_kill(Inspector& inspector, const SignalEvent& signal) const;

    std::map<Pid, Caught> by_thread_;
};

}  // namespace cutaway
