// The search must find just what a plain one finds, which tries every thread before every access and every call.

#include <unordered_map>

#include "explore/in_process.h"
#include "explore/random_programs.h"
#include "kernel/kernel.h"
#include "support/project.h"

namespace cutaway::explore {
namespace {

struct Outcomes {
    std::set<std::string> outputs;
    std::set<int> exits;
    bool can_hang = false;
    bool can_crash = false;
};

class PlainSearch : public Observer, public os::StepPolicy {
public:
    PlainSearch(const Setup& setup, bool clock_waits) : runner_(setup), clock_waits_(clock_waits) {}

    Outcomes run() {
        visit({runner_.boot()});
        while (!waiting_.empty()) {
            const auto [node, id] = std::move(waiting_.back());
            waiting_.pop_back();
            expand(node, id);
        }
        // A run hangs if it gets to a state from which none ends.
        std::set<size_t> can_end(ends_.begin(), ends_.end());
        for (size_t next = 0; next < ends_.size(); next++) {
            for (const size_t source : sources_[ends_[next]]) {
                if (can_end.insert(source).second) ends_.push_back(source);
            }
        }
        outcomes_.can_hang = can_end.size() < ids_.size();
        return outcomes_;
    }

    std::optional<os::Choice> choose() const override { return choice_; }
    u64 allow(const NextStep& /*next*/) override { return 1; }

    CpuInterests interests() const override { return {.accesses = true}; }
    void on_access(const DataAccess& /*access*/) override { has_accessed_ = true; }
    void on_signal(const SignalEvent& event) override {
        outcomes_.can_crash |= event.kind == SignalEvent::Kind::Killed && event.signal == SIGILL;
    }

private:
    struct Node {
        Machine machine;
        std::string printed;
    };

    void expand(const Node& node, size_t id) {
        const Kernel& kernel = node.machine.kernel();
        if (kernel.threads.empty()) {
            outcomes_.outputs.insert(node.printed);
            outcomes_.exits.insert(kernel.first_exit->as_shell_reports());
            ends_.push_back(id);
        }
        if (os::can_clock_step(kernel) && (!clock_waits_ || kernel.scheduler.ready.empty()))
            sources_[visit(step(node, {}, {}))].push_back(id);
        for (const Pid thread : kernel.scheduler.ready) {
            std::vector<Pid> children = kernel.process_of(kernel.threads.at(thread)).children;
            std::erase_if(children, [&](Pid child) { return !kernel.processes.at(child).exit; });
            for (const Pid child : children.empty() ? std::vector<Pid>(1) : children) {
                sources_[visit(step(node, thread, child))].push_back(id);
            }
        }
    }

    Node step(Node node, Pid id, Pid child) {
        Kernel& kernel = node.machine.kernel();
        runner_.on_print = [&](std::string_view bytes) { node.printed += bytes; };
        const os::Attachment attachment(kernel, runner_.host(), *this);
        choice_ = {id, child};
        has_accessed_ = false;
        for (bool goes_on = true; goes_on && !has_accessed_;) {
            goes_on = os::step(kernel, runner_.engine(), *this).step.kind == NextStep::Kind::Instruction;
        }
        return Node(node);
    }

    std::string describe(const Node& node) {
        const Kernel& kernel = node.machine.kernel();
        std::string text =
            node.printed + '|' + std::to_string(kernel.first_exit ? kernel.first_exit->as_shell_reports() : -1);
        const auto add = [&](const auto&... values) {
            (text.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
        };
        const auto add_memory = [&](Pid process, u64 address, u64 size) {
            std::string bytes(size, '\0');
            peek(kernel, runner_.host(), process, VirtAddr(address), {reinterpret_cast<u8*>(bytes.data()), size});
            text += bytes;
        };
        for (const auto& [id, process] : kernel.processes) {
            add(id, process.parent, process.is_stopped, process.pending.set,
                process.exit ? process.exit->as_shell_reports() : -1);
        }
        for (const auto& [id, thread] : kernel.threads) {
            const Nanoseconds deadline = thread.call ? thread.call->deadline.value_or(0) : 0;
            add(id, thread.cpu.registers, thread.cpu.rip, thread.cpu.rflags, thread.blocked, thread.pending.set);
            add(thread.call.has_value(), thread.wait.has_value(),
                std::max<i64>(deadline - kernel.scheduler.standing_time, 0));
            add_memory(thread.process, thread.cpu[R15], variables_size);
            add_memory(thread.process, thread.cpu[Rsp], -thread.cpu[Rsp] % page_size);
        }
        for (const os::VnodeId id : kernel.files.vnodes.ids()) {
            const os::Vnode& vnode = kernel.files.vnodes.view(id);
            if (vnode.is<os::Pipe>()) text += vnode.as<os::Pipe>().bytes.front(page_size);
        }
        return text;
    }

    size_t visit(Node node) {
        const auto [known, is_new] = ids_.emplace(describe(node), ids_.size());
        if (is_new) waiting_.emplace_back(std::move(node), known->second);
        return known->second;
    }

    Runner runner_;
    bool clock_waits_;
    os::Choice choice_;
    bool has_accessed_ = false;
    std::unordered_map<std::string, size_t> ids_;
    std::unordered_map<size_t, std::vector<size_t>> sources_;
    std::vector<std::pair<Node, size_t>> waiting_;
    std::vector<size_t> ends_;
    Outcomes outcomes_;
};

class Reduction : public testing::TestWithParam<u64> {};

TEST_P(Reduction, LosesAndInventsNothing) {
    constexpr u64 programs = 18;
    const Workspace workspace;
    for (u64 seed = GetParam() * programs; seed < (GetParam() + 1) * programs; seed++) {
        const std::string source = random_program(seed);
        SCOPED_TRACE("seed " + std::to_string(seed) + source);
        const explore::Setup setup =
            setup_for(workspace.build(workspace.write("random.s", source), {"-nostdlib", "-static"}));
        const bool clock_waits = needs_waiting_clock(seed);
        const Outcomes wanted = PlainSearch(setup, clock_waits).run();
        const Exploration result = explore(setup, {.bounds = {.seconds = 0},
                                                   .jobs = 1,
                                                   .clock_waits = clock_waits,
                                                   .memory_model = MemoryModel::SequentialConsistency});

        Outcomes found = {outputs_in(result)};
        for (const Ending& ending : result.exits) {
            found.exits.insert(ending.exit.as_shell_reports());
        }
        EXPECT_TRUE(result.is_complete());
        EXPECT_EQ(found.outputs, wanted.outputs);
        EXPECT_EQ(found.exits, wanted.exits);
        EXPECT_EQ(!result.hangs.empty(), wanted.can_hang);
        EXPECT_EQ(!result.crashes.empty(), wanted.can_crash);
        for (size_t index = 0; index < result.outputs.size(); index += 1 + result.outputs.size() / 4) {
            const Witness& witness = result.outputs[index].witness;
            EXPECT_EQ(replay(setup, witness.schedule), witness.printed) << witness.schedule;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Reduction, testing::Range<u64>(0, 4));

}  // namespace
}  // namespace cutaway::explore
