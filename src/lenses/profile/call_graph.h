// Who calls whom, and what each call costs with all that it calls in turn.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "inspect/call_stack.h"
#include "inspect/inspector.h"
#include "lenses/profile/profile.h"

namespace cutaway {

struct CallEdge {
    CodeOrigin site;
    CodeOrigin target;  // beyond the PLT, if the call went through it
    u64 calls = 0;
    Costs inclusive;  // a recursive call adds nothing, since the outermost one covers it
};

class CallGraphLens : public Observer {
public:
    explicit CallGraphLens(Inspector& inspector) : inspector_(inspector) {}

    // Ends the calls that are still open.
    std::vector<CallEdge> finish();

    CpuInterests interests() const override { return {.calls = true}; }
    void on_call(VirtAddr site, VirtAddr target, VirtAddr stack) override;
    void on_return(VirtAddr target, VirtAddr stack) override;

    void on_switch(Pid process, Pid thread) override;
    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override { end_threads(process); }
    void on_thread_exit(Pid process, Pid thread) override;
    void on_exit(Pid process, ExitStatus /*status*/) override { end_threads(process); }
    void on_map(const MappingEvent& /*mapping*/) override { recent_edges_.clear(); }
    void on_unmap(const MappingEvent& /*mapping*/) override { recent_edges_.clear(); }

private:
    struct Edge {
        CallEdge totals;
        size_t callee = 0;  // an index into Thread::activations
        bool is_resolved = false;
    };

    struct CallFrame : ShadowFrame {
        Edge* edge = nullptr;
        VirtAddr target;
        Costs spent_before;
    };

    struct Thread {
        Pid process{};
        Costs spent;  // until it last lost the CPU
        ShadowCallStack<CallFrame> calls;
        std::vector<u32> activations;  // how many open calls each function has
    };

    struct AddressPairHash {
        size_t operator()(const std::pair<u64, u64>& pair) const { return pair.first * 0x9e3779b1 + pair.second; }
    };

    Edge& find_edge(VirtAddr site, VirtAddr target);
    void look_past_stub(const CallFrame& call, Pid process);
    void charge_running_thread();
    void close_calls(Thread& thread, VirtAddr below);
    void end_threads(Pid process);

    Inspector& inspector_;
    std::map<std::pair<CodeOrigin, CodeOrigin>, Edge> edges_;
    std::map<CodeOrigin, size_t> callees_;
    std::unordered_map<std::pair<u64, u64>, Edge*, AddressPairHash> recent_edges_;  // in the current address space
    std::map<Pid, Thread> threads_;
    Pid process_ = first_pid;
    Pid thread_ = first_pid;
    Costs charged_;  // the machine's totals when they were last shared out
};

// The profile in the format of valgrind's callgrind, which callgrind_annotate and KCachegrind read.
std::string to_callgrind(const Profile& profile, const std::vector<CallEdge>& edges, const std::string& command,
                         Inspector& inspector);

}  // namespace cutaway
