// Runs an AllocationTracker on the first process, with all its threads, and passes on what it sees.
#pragma once

#include "inspect/allocation_tracker.h"

namespace cutaway {

class AllocationSink {
public:
    virtual ~AllocationSink() = default;
    virtual void on_allocation(const Allocation& allocation) = 0;
    virtual void start_afresh() = 0;  // the process has become another program
};

// A run ends with Outcome::Requested at each of its breakpoints, and should then simply go on.
class AllocationLens : public Observer {
public:
    AllocationLens(Inspector& inspector, Engine& engine, AllocationSink& sink)
        : inspector_(inspector), engine_(engine), sink_(sink) {}

    bool has_found_allocator() const { return tracker_.hooks().has_found_function(); }
    bool has_seen_children() const { return has_seen_children_; }

    void on_breakpoint(VirtAddr address) override;
    void on_exec(Pid process) override;
    void on_map(const MappingEvent& mapping) override;
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override;
    void on_fork(const ForkEvent& fork) override { has_seen_children_ |= fork.child != fork.parent; }
    void on_switch(Pid /*process*/, Pid thread) override { thread_ = thread; }

private:
    void hook_new_code();
    void update_breakpoints();

    Inspector& inspector_;
    Engine& engine_;
    AllocationSink& sink_;
    AllocationTracker tracker_{inspector_};
    Pid thread_ = first_pid;
    bool has_new_code_ = false;
    bool has_seen_children_ = false;
};

}  // namespace cutaway
