#include "cpu/cpu.h"

#include <map>
#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "cpu/accelerator.h"
#include "cpu/interpreter/interpreter.h"
#include "cpu/rewriter.h"
#include "cpu/x86/flags.h"

namespace cutaway {

using interpreter::Block;
using interpreter::RegionExit;
using ir::ExitKind;

class Cpu::Loop {
public:
    // An accelerator brings its own.
    struct PlainParts {
        interpreter::RunState state{};
        interpreter::MemoryPort memory{state};
    };

    explicit Loop(std::unique_ptr<Accelerator> plugged_in) : accelerator(std::move(plugged_in)) {}

    Stop run(Hardware& hardware, CpuState& thread, u64 budget, CpuObserver& observer);
    void publish_contents();
    void take_costs(const std::function<void(const InstructionCosts&)>& take);

    const std::unique_ptr<Accelerator> accelerator;
    const std::unique_ptr<PlainParts> plain = accelerator ? nullptr : std::make_unique<PlainParts>();
    interpreter::RunState& state = accelerator ? accelerator->state() : plain->state;
    interpreter::MemoryPort& memory = accelerator ? accelerator->memory() : plain->memory;
    interpreter::BlockCache blocks{state, accelerator.get()};

    std::map<const void*, std::vector<VirtAddr>> breakpoints;  // by owner
    bool has_had_watchpoints = false;                          // it stays set, so that code is dropped only once
    bool is_stop_requested = false;
    unsigned streaks = 0;

private:
    void attach(Hardware& hardware, CpuMode mode);
    void load_state(const CpuState& thread, u64 budget);
    void publish_state(CpuState& thread);
    Stop run_blocks(CpuState& thread);
    RegionExit step_for_observer(Block& block);
    void report_call(const RegionExit& exit, CpuState& thread);
    void drain_costs(const std::function<void(const InstructionCosts&)>& take);
    void drop_code();

    interpreter::Interpreter interpreter_{state, memory, blocks.arena()};
    Hardware* hardware_ = nullptr;
    std::shared_ptr<Invalidations> invalidations_;
    std::optional<CodeAssumptions> assumptions_;
    CpuObserver* observer_ = nullptr;
    CpuInterests interests_;
    u64 published_time_ = 0;
    bool has_unpublished_contents_ = false;
    bool has_met_cores_ = false;  // it stays set, so that code is dropped only once
    std::vector<CpuObserver::DataAccess> accesses_;
    std::map<std::pair<CodeOrigin, VirtAddr>, InstructionCosts> dropped_costs_;
};

Stop Cpu::Loop::run(Hardware& hardware, CpuState& thread, u64 budget, CpuObserver& observer) {
    observer_ = &observer;
    interests_ = observer.interests();
    is_stop_requested = false;
    memory.watched_accesses.clear();
    blocks.set_observer(observer);
    interpreter_.log_accesses(interests_.accesses ? &accesses_ : nullptr);

    attach(hardware, thread.mode);
    load_state(thread, budget);
    const Stop stop = run_blocks(thread);
    publish_state(thread);
    has_unpublished_contents_ = true;
    if (streaks == 0) publish_contents();

    if (stop.reason == StopReason::Requested && blocks.is_breakpoint(thread.rip)) observer.on_breakpoint(thread.rip);
    return stop;
}

Stop Cpu::Loop::run_blocks(CpuState& thread) {
    constexpr size_t most_block_bytes = 192 << 20;
    const bool is_watched_closely = interests_.instructions || interests_.accesses;
    Block* previous = nullptr;  // if it was interpreted and left by one of its exits
    while (state.time < state.deadline) {
        if (blocks.is_mostly_replaced() ||
            (accelerator ? accelerator->is_full() : blocks.arena().size() > most_block_bytes)) {
            drop_code();
            previous = nullptr;
        }
        const VirtAddr rip = state.registers.cpu.rip;
        Block* const block = previous != nullptr ? blocks.find_after(*previous, rip) : blocks.find(rip);
        if (block == nullptr) return state.stop;

        RegionExit exit;
        const bool is_accelerated = accelerator && !is_watched_closely && accelerator->run(*block, exit);
        if (!is_accelerated) exit = is_watched_closely ? step_for_observer(*block) : interpreter_.run(*block);
        previous = !is_accelerated && exit.kind == RegionExit::Kind::Exited ? block : nullptr;
        if (exit.kind == RegionExit::Kind::Faulted) {
            memory.watched_accesses.clear();
            return state.stop;
        }
        switch (exit.by) {
        case ExitKind::SystemCall: return {StopReason::SystemCall};
        case ExitKind::SystemCall32: return {StopReason::SystemCall32};
        case ExitKind::Breakpoint: return {StopReason::Breakpoint};
        case ExitKind::Call:
        case ExitKind::Return: report_call(exit, thread); break;
        default: break;
        }
        if (is_stop_requested || !memory.watched_accesses.empty() || blocks.is_breakpoint(state.registers.cpu.rip)) {
            return {StopReason::Requested};
        }
    }
    return {StopReason::Budget};
}

RegionExit Cpu::Loop::step_for_observer(Block& block) {
    accesses_.clear();
    const u64 deadline = std::exchange(state.deadline, state.time + 1);
    const RegionExit exit = interpreter_.run(block);
    state.deadline = deadline;
    if (exit.kind == RegionExit::Kind::Faulted) return exit;

    memory.publish_counts();
    if (interests_.instructions) observer_->on_instruction(block.address, block.offsets[1]);
    for (CpuObserver::DataAccess& access : accesses_) {
        access.physical = memory.physical_address(access.address);
        observer_->on_access(access);
    }
    return exit;
}

void Cpu::Loop::report_call(const RegionExit& exit, CpuState& thread) {
    if (!interests_.calls) return;
    publish_state(thread);
    const VirtAddr stack(thread[Rsp]);
    if (exit.by == ExitKind::Call) {
        observer_->on_call(exit.instruction, thread.rip, stack);
    } else {
        observer_->on_return(thread.rip, stack - exit.popped);
    }
}

static bool have_own_slots(std::vector<Rewriter*> rewriters) {
    std::erase_if(rewriters, [](const Rewriter* one) { return one->slots().count == 0; });
    std::ranges::sort(rewriters, {}, [](const Rewriter* one) { return one->slots().first; });
    const auto overlap = [](const Rewriter* lower, const Rewriter* upper) {
        return lower->slots().first + lower->slots().count > upper->slots().first;
    };
    return std::ranges::adjacent_find(rewriters, overlap) == rewriters.end();
}

// Forgets whatever has gone stale since the last run. On meeting another machine, that is everything.
void Cpu::Loop::attach(Hardware& hardware, CpuMode mode) {
    const bool is_same_machine = hardware.ram.invalidations.goes_to(invalidations_);
    const bool has_new_cores =
        !has_met_cores_ && hardware.has_switched_cores && hardware.hierarchy.config().is_modelled();
    has_met_cores_ |= has_new_cores;
    const bool is_same_code = is_same_machine && !has_new_cores && interests_.calls == assumptions_->reports_calls &&
                              interests_.rewriters == assumptions_->rewriters &&
                              has_had_watchpoints == assumptions_->has_watchpoints;
    if (!is_same_code) {
        if (is_same_machine) publish_contents();
        const CodeAssumptions now{
            hardware.hierarchy.config(), interests_.rewriters, interests_.calls,
            has_had_watchpoints,         hardware.isa,         has_met_cores_ ? hardware.core_count() : 1};
        if (now != assumptions_) {
            if (assumptions_) drop_code();
            invariant(have_own_slots(now.rewriters), "two lenses claimed the same slot");
            assumptions_ = now;
            if (accelerator) accelerator->reset(blocks, *assumptions_);
        }
        hardware_ = &hardware;
        invalidations_ = hardware.ram.invalidations.subscribe();
        memory.attach(hardware, *invalidations_);
    }

    memory.forget(*invalidations_);
    if (!is_same_code || invalidations_->everything || mode != state.registers.cpu.mode) {
        blocks.attach(hardware, interests_.rewriters);
    }
    for (const VirtAddr page : invalidations_->pages) {
        blocks.forget_page(page);
    }
    invalidations_->clear();
}

void Cpu::Loop::load_state(const CpuState& thread, u64 budget) {
    ir::Registers& registers = state.registers;
    registers.cpu = thread;
    registers.cpu.rflags &= ~flag::arithmetic;
    registers.flags = {.a = thread.rflags & flag::arithmetic};
    registers.settable_flags =
        flag::direction | flag::has_cpuid | (hardware_->has_alignment_flag ? flag::alignment_check : 0);
    registers.advertised_caches = &hardware_->advertised_caches;

    // An instruction that faulted was fetched but not counted, so the time moves on to keep the next fetch later.
    constexpr u64 longest_budget = u64{1} << 56;
    published_time_ = ++state.time;
    state.deadline = state.time + std::min(budget, longest_budget);
    state.time_to_counter = hardware_->counter() - state.time;
    state.overlap = hardware_->overlap;
}

void Cpu::Loop::publish_state(CpuState& thread) {
    thread = state.registers.cpu;
    thread.rflags |= x86::evaluate(state.registers.flags);
    hardware_->instructions += state.time - std::exchange(published_time_, state.time);
    memory.publish_counts();
}

void Cpu::Loop::publish_contents() {
    if (!std::exchange(has_unpublished_contents_, false)) return;
    memory.forget(*invalidations_);
    memory.publish_contents();
}

void Cpu::Loop::drain_costs(const std::function<void(const InstructionCosts&)>& take) {
    if (accelerator) accelerator->update_costs();
    const bool is_modelled = assumptions_ && assumptions_->hierarchy.is_modelled();
    blocks.for_each_block([&](Block& block) {
        for (size_t index = 0; index < block.size(); index++) {
            const interpreter::BlockInstruction instruction{&block, index};
            InstructionCosts taken{instruction.origin(), instruction.address()};
            if (block.costs != nullptr) taken.costs = std::exchange(instruction.costs(), {});
            taken.costs.instructions += block.runs;
            if (is_modelled) {
                if (taken.costs == Costs{}) continue;
                add_first_level_stalls(assumptions_->hierarchy, taken.costs);
            } else {
                if (taken.costs.instructions == 0) continue;
                taken.costs.data_accesses = 0;
            }
            if (index + 1 == block.size() && block.target) {
                taken.target = block.target;
                taken.jumps = block.jumps;
            }
            take(taken);
        }
        block.runs = block.jumps = 0;
    });
}

// The blocks' costs would go with them, so those are put by first.
void Cpu::Loop::drop_code() {
    drain_costs([this](const InstructionCosts& instruction) {
        const auto [kept, is_new] = dropped_costs_.try_emplace({instruction.origin, instruction.address}, instruction);
        if (is_new) return;
        kept->second.costs += instruction.costs;
        kept->second.jumps += instruction.jumps;
    });
    blocks.clear();
    if (accelerator) accelerator->reset(blocks, *assumptions_);
}

void Cpu::Loop::take_costs(const std::function<void(const InstructionCosts&)>& take) {
    for (const auto& [key, instruction] : std::exchange(dropped_costs_, {})) {
        take(instruction);
    }
    drain_costs(take);
}

Cpu::Cpu(std::unique_ptr<Accelerator> accelerator) : loop_(std::make_unique<Loop>(std::move(accelerator))) {}
Cpu::~Cpu() = default;

Stop Cpu::run(Hardware& hardware, CpuState& thread, u64 budget, CpuObserver& observer) {
    return loop_->run(hardware, thread, budget, observer);
}

Cpu::Streak::Streak(Cpu& cpu) : cpu_(cpu) {
    cpu_.loop_->streaks++;
}

Cpu::Streak::~Streak() {
    if (--cpu_.loop_->streaks == 0) cpu_.loop_->publish_contents();
}

void Cpu::request_stop() {
    loop_->is_stop_requested = true;
}

void Cpu::set_breakpoints(const void* owner, std::vector<VirtAddr> addresses) {
    if (loop_->breakpoints[owner] == addresses) return;
    loop_->breakpoints[owner] = std::move(addresses);
    std::vector<VirtAddr> all;
    for (const auto& [each, owned] : loop_->breakpoints) {
        extend(all, owned);
    }
    if (loop_->blocks.set_breakpoints(std::move(all)) && loop_->accelerator) loop_->accelerator->note_new_breakpoints();
}

void Cpu::set_watchpoints(std::vector<Watchpoint> watchpoints) {
    loop_->has_had_watchpoints |= !watchpoints.empty();
    loop_->memory.set_watchpoints(std::move(watchpoints));
}

std::span<const CpuObserver::DataAccess> Cpu::watched_accesses() const {
    return loop_->memory.watched_accesses;
}

std::span<u64> Cpu::slots_of(const Rewriter& rewriter) {
    return std::span(loop_->state.registers.lens).subspan(rewriter.slots().first, rewriter.slots().count);
}

void Cpu::take_costs(const std::function<void(const InstructionCosts&)>& take) {
    loop_->take_costs(take);
}

}  // namespace cutaway
