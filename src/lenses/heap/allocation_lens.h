// Sees each call that a program makes to its allocator, by stopping at the start of malloc and its kin and again where
// they return. So it works on any allocator that has the usual names, linked statically or not.
#pragma once

#include <functional>
#include <set>

#include "inspect/backtrace.h"

namespace cutaway {

// One call. Either address may be null: malloc has no old block, and free no new one.
struct Allocation {
    VirtAddr old_block;
    VirtAddr new_block;
    u64 size = 0;
    CodeOrigin site;  // the innermost call in the user's own code, or else the allocator's caller
};

class AllocationSink {
public:
    virtual ~AllocationSink() = default;
    virtual void on_allocation(const Allocation& allocation) = 0;
    virtual void start_afresh() = 0;  // the process has become another program
};

// It follows the first process, with all its threads.
class AllocationLens : public Observer {
public:
    AllocationLens(Inspector& inspector, Engine& engine, AllocationSink& sink)
        : inspector_(inspector), engine_(engine), sink_(sink) {}

    // To be called whenever a run ends with Outcome::Requested.
    void on_stop();

    bool has_found_allocator() const { return !entries_.empty(); }
    bool has_seen_children() const { return has_seen_children_; }

    bool wants_stop() const override { return has_new_code_; }
    void on_exec(Pid process) override;
    void on_map(const MappingEvent& mapping) override;
    void on_fork(const ForkEvent& fork) override { has_seen_children_ |= fork.child != fork.parent; }

    struct Function;

private:
    struct OpenCall {
        const Function* function = nullptr;
        VirtAddr return_address;
        u64 stack_pointer = 0;
        VirtAddr first_argument;
        Allocation allocation;
    };

    void find_entries();
    void update_breakpoints();
    void enter(const Function& function, const ThreadView& thread);
    void leave(const OpenCall& call, const ThreadView& thread);
    CodeOrigin find_site(const ThreadView& thread, VirtAddr return_address);
    bool is_users(CodeOrigin origin);

    Inspector& inspector_;
    Engine& engine_;
    AllocationSink& sink_;
    std::map<VirtAddr, const Function*> entries_;
    std::set<VirtAddr> returns_;
    std::set<std::pair<u64, VirtAddr>> searched_;  // files, and where they are mapped
    std::map<Pid, OpenCall> open_calls_;           // by thread
    std::map<CodeOrigin, bool> is_users_;
    bool has_users_code_ = false;
    bool has_new_code_ = false;
    bool has_seen_children_ = false;
};

}  // namespace cutaway
