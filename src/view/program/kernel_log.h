// Writes the rows of the kernel's log, as the survey runs the program.
#pragma once

#include <deque>
#include <map>

#include "history/history.h"
#include "inspect/inspector.h"
#include "lenses/logs/call_arguments.h"
#include "view/program/answers/kernel.h"

namespace cutaway::view {

using answers::Happening;

struct KernelNotes {
    static constexpr size_t most_rows = 200'000;  // of each list

    // Faults and interrupts can come in floods, so they are kept apart, where they cannot crowd out the rest.
    std::deque<Happening> happenings;
    std::deque<Happening> interruptions;
    std::map<Pid, answers::Lane> lanes;  // by thread
};

class KernelLogger : public Observer {
public:
    KernelLogger(const History& history, Inspector& inspector, KernelNotes& notes);

    // The history is about to take some steps.
    void before_steps();

private:
    struct PendingSystemCall {
        ShownCall shown;
        Happening* row = nullptr;
    };

    // One from which its thread has not yet returned.
    struct OpenException {
        answers::Exception* exception = nullptr;
        u64 switches_before = 0;
    };

    void on_system_call(const SystemCallEvent& call) override;
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override;
    void on_exception(const ExceptionEvent& event) override;
    void on_timer_interrupt(TimerCause cause) override;
    void on_fault(const FaultEvent& fault) override;
    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override;
    void on_thread_exit(Pid process, Pid thread) override;
    void on_exit(Pid process, ExitStatus status) override;
    void on_context_switch(Pid process, Pid thread) override;
    void on_signal(const SignalEvent& signal) override;
    void on_signal_return(Pid thread) override;

    Moment now() const;
    bool is_in_loader(Pid thread, VirtAddr code) const;
    Happening* note(Happening::Kind kind, Pid thread, std::string text, Pid other = {});
    void attach(Happening* row, answers::Exception exception);
    void set_work(Pid thread, std::string work);
    void divert(Pid thread, answers::Exception::Return how);
    void resume(Pid thread);
    void end(Pid thread);

    const History& history_;
    Inspector& inspector_;
    KernelNotes& notes_;
    std::map<Pid, PendingSystemCall> pending_calls_;
    std::map<Pid, std::vector<OpenException>> open_;
    u64 switches_ = 0;
    Moment moment_before_steps_ = 0;
    u64 instructions_before_steps_ = 0;
};

}  // namespace cutaway::view
