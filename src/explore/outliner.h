// Watches a move as it is made, and writes down what finished_move.h asks for.
#pragma once

#include "explore/finished_move.h"
#include "explore/knowledge.h"

namespace cutaway::explore {

class Outliner : public Observer {
public:
    Outliner(const Kernel& kernel, Host& host, const Knowledge& knowledge, FinishedMove& outline)
        : kernel_(kernel), host_(host), knowledge_(knowledge), outline_(outline) {}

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
    // Where the thread's own pthread_t lies: in how many of the registers that a call preserves, and where in its
    // stack.
    struct Copies {
        size_t in_registers = 0;
        std::vector<VirtAddr> in_stack;
        VirtAddr stack_pointer;
    };

    Copies find_copies_of_id() const;
    bool has_kept_id(const Copies& before) const;

    const Kernel& kernel_;
    Host& host_;
    const Knowledge& knowledge_;
    FinishedMove& outline_;
    bool is_opening_stream_ = false;
    std::optional<Copies> before_asking_;  // for its id, if that is all that it knows of itself
};

}  // namespace cutaway::explore
