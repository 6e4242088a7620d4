// Watches a move as it is made, and writes down what finished_move.h asks for.
#pragma once

#include "explore/finished_move.h"
#include "explore/knowledge.h"

namespace cutaway::explore {

class Outliner : public Observer {
public:
    Outliner(const Kernel& kernel, const Knowledge& knowledge, FinishedMove& outline)
        : kernel_(kernel), knowledge_(knowledge), outline_(outline) {}

    // Each is called just before the thread's step.
    void note_instruction(VirtAddr address);
    void note_call(const os::CallEffects& call, const os::StreamEffects& streams);

    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override;
    void on_signal(const SignalEvent& event) override;
    void on_fork(const ForkEvent& fork) override { outline_.started.push_back(fork.child_thread); }
    void on_exec(Pid process) override { outline_.disturbed.push_back(process); }
    void on_exit(Pid process, ExitStatus status) override;
    void on_reap(Pid parent, Pid child) override;

private:
    const Kernel& kernel_;
    const Knowledge& knowledge_;
    FinishedMove& outline_;
    bool is_opening_stream_ = false;
};

}  // namespace cutaway::explore
