// The dispatcher. It finds the block at rip, and interprets it until it is hot, when it compiles a trace from there.
// Compiled traces jump straight to one another, and come back here only when they cannot go on.
#include "cpu/engine.h"

#include <utility>

#include "cpu/engine/code_cache.h"
#include "cpu/engine/host_pages.h"
#include "cpu/engine/regions.h"
#include "cpu/interpreter/interpreter.h"
#include "cpu/jit/host_x87.h"
#include "cpu/jit/jit.h"
#include "cpu/x86/flags.h"

namespace cutaway {

using engine::Block;
using engine::Outcome;
using ir::ExitKind;

// IR, records and trace descriptions may take this many times the size of the compiled code.
constexpr u64 bookkeeping_ratio = 3;

class Engine::Core {
public:
    explicit Core(const EngineOptions& options);

    Stop run(Hardware& hardware, CpuState& cpu, u64 budget, CpuObserver& observer);
    void request_stop() { is_stop_requested_ = true; }
    void take_costs(const std::function<void(const InstructionCosts&)>& take);
    void set_breakpoints(const void* owner, std::vector<VirtAddr> addresses);
    void set_watchpoints(std::vector<Watchpoint> watchpoints);
    std::span<const CpuObserver::DataAccess> watched_accesses() const { return data_.watched_accesses; }
    std::span<u64> lens_slots() { return context_.registers.lens; }

private:
    void attach(Hardware& hardware, const CpuState& cpu);
    void load_state(const CpuState& cpu, u64 budget);
    void publish_state(CpuState& cpu);
    void drain_records(const std::function<void(const InstructionCosts&)>& take);
    void drop_code();

    Stop dispatch(CpuState& cpu);
    Outcome run_block(Block& block);
    Outcome interpret(Block& block);
    Outcome step_for_observer(Block& block);
    void report_call(const Outcome& outcome, CpuState& cpu);

    EngineOptions options_;
    engine::HostPages context_pages_{sizeof(engine::Context), engine::HostPages::Use::Data};
    engine::Context& context_ = *reinterpret_cast<engine::Context*>(context_pages_.data());
    engine::CodeCache code_{context_};
    engine::DataPort data_{context_, options_.uses_shortcuts};
    engine::FetchPort fetches_{context_, options_.uses_shortcuts};
    interpreter::Interpreter interpreter_{context_, data_, fetches_};
    jit::Jit jit_{context_, {code_, data_, fetches_}, options_};

    Hardware* hardware_ = nullptr;
    Ram::Lease lease_;
    HierarchyConfig config_;
    engine::CodeShape shape_;
    CpuObserver* observer_ = nullptr;
    CpuInterests interests_;
    u64 published_time_ = 0;
    bool is_stop_requested_ = false;
    bool has_had_watchpoints_ = false;  // it stays set, so that code is compiled anew only once
    std::map<const void*, std::vector<VirtAddr>> breakpoints_;
    Block** awaited_successor_ = nullptr;
    std::vector<CpuObserver::DataAccess> accesses_;
    std::map<std::pair<CodeOrigin, VirtAddr>, InstructionCosts> dropped_costs_;
};

Engine::Core::Core(const EngineOptions& options) : options_(options) {}

void Engine::Core::attach(Hardware& hardware, const CpuState& cpu) {
    const bool is_same_machine = hardware.ram.is_leased_to(lease_) && cpu.mode == context_.registers.cpu.mode &&
                                 interests_.calls == shape_.reports_calls && interests_.rewriter == shape_.rewriter &&
                                 has_had_watchpoints_ == shape_.has_watchpoints;
    if (is_same_machine) {
        for (const VirtAddr page : hardware.stale_pages) {
            data_.forget_page(page);
            code_.forget_page(page);
        }
    } else {
        const auto shape = engine::CodeShape::of(hardware.hierarchy, interests_, has_had_watchpoints_);
        if (shape != shape_ || hardware.hierarchy.config() != config_) drop_code();
        shape_ = shape;
        config_ = hardware.hierarchy.config();
        hardware_ = &hardware;
        lease_ = hardware.ram.lease();
        data_.attach(hardware, shape);
        fetches_.attach(hardware, shape);
        code_.attach(hardware, shape);
    }
    hardware.stale_pages.clear();
}

void Engine::Core::load_state(const CpuState& cpu, u64 budget) {
    ir::Registers& registers = context_.registers;
    registers.cpu = cpu;
    registers.cpu.rflags &= ~flag::arithmetic;
    registers.flags = {.a = cpu.rflags & flag::arithmetic};
    registers.advertised_caches = &hardware_->advertised_caches;

    constexpr u64 longest_budget = u64{1} << 56;
    context_.time = published_time_ = hardware_->hierarchy.fetch_clock;
    context_.deadline = context_.time + std::min(budget, longest_budget);
    context_.time_to_counter = hardware_->instructions + hardware_->idle_time - context_.time;
    context_.data_clock = hardware_->hierarchy.data_clock;
}

void Engine::Core::publish_state(CpuState& cpu) {
    cpu = context_.registers.cpu;
    cpu.rflags |= x86::evaluate(context_.registers.flags);
    hardware_->instructions += context_.time - std::exchange(published_time_, context_.time);
    // One more, because an instruction that faulted has been fetched, and stamped, but not counted.
    hardware_->hierarchy.fetch_clock = context_.time + 1;
    hardware_->hierarchy.data_clock = context_.data_clock;
    if (shape_.is_modelled) hardware_->hierarchy.add(std::exchange(context_.tally, {}));
}

Stop Engine::Core::run(Hardware& hardware, CpuState& cpu, u64 budget, CpuObserver& observer) {
    observer_ = &observer;
    interests_ = observer.interests();
    is_stop_requested_ = false;
    awaited_successor_ = nullptr;
    data_.watched_accesses.clear();
    code_.set_observer(observer);
    interpreter_.log_accesses(interests_.accesses ? &accesses_ : nullptr);
    attach(hardware, cpu);
    load_state(cpu, budget);
    const Stop stop = dispatch(cpu);
    publish_state(cpu);
    if (stop.reason == StopReason::Requested && code_.is_breakpoint(cpu.rip)) observer.on_breakpoint(cpu.rip);
    return stop;
}

Stop Engine::Core::dispatch(CpuState& cpu) {
    while (context_.time < context_.deadline) {
        if (jit_.is_full() || code_.is_full(bookkeeping_ratio * options_.code_cache_size)) drop_code();
        Block* block = code_.find(context_.registers.cpu.rip);
        if (block == nullptr) return context_.stop;
        if (awaited_successor_ != nullptr) *std::exchange(awaited_successor_, nullptr) = block;

        const Outcome outcome = run_block(*block);
        jit::take_back_x87(context_.registers);
        if (outcome.kind == Outcome::Kind::Faulted) {
            data_.watched_accesses.clear();
            return context_.stop;
        }
        switch (outcome.exit) {
        case ExitKind::SystemCall: return {StopReason::SystemCall};
        case ExitKind::SystemCall32: return {StopReason::SystemCall32};
        case ExitKind::Breakpoint: return {StopReason::Breakpoint};
        case ExitKind::Call:
        case ExitKind::Return: report_call(outcome, cpu); break;
        default: break;
        }
        if (is_stop_requested_ || !data_.watched_accesses.empty() || code_.is_breakpoint(context_.registers.cpu.rip)) {
            return {StopReason::Requested};
        }
    }
    return {StopReason::Budget};
}

Outcome Engine::Core::run_block(Block& block) {
    if (interests_.instructions || interests_.accesses) return step_for_observer(block);
    // Compiled code runs with the guest's mxcsr, where an unmasked exception would trap on the host.
    const bool masks_exceptions = (~context_.registers.cpu.mxcsr & ir::mxcsr::masks) == 0;
    if (!options_.compiles || !masks_exceptions) return interpret(block);

    if (block.trace == nullptr || block.trace->is_withdrawn) {
        if (block.runs < options_.compile_threshold || block.first().is_volatile() || block.has_breakpoint()) {
            return interpret(block);
        }
        engine::LiftedRegion region = engine::lift_trace(block, shape_.rewriter);
        jit::use_host_floats(region.ops);
        block.trace = jit_.compile(region, shape_, config_, block.trace);
    }
    return jit_.fits_budget(*block.trace) ? jit_.run(*block.trace) : interpret(block);
}

void Engine::Core::set_breakpoints(const void* owner, std::vector<VirtAddr> addresses) {
    if (std::exchange(breakpoints_[owner], addresses) == addresses) return;
    std::vector<VirtAddr> all;
    for (const auto& [each, owned] : breakpoints_) {
        all.insert(all.end(), owned.begin(), owned.end());
    }
    if (code_.set_breakpoints(std::move(all))) jit_.withdraw_traces_with_breakpoints();
}

void Engine::Core::set_watchpoints(std::vector<Watchpoint> watchpoints) {
    has_had_watchpoints_ |= !watchpoints.empty();
    data_.set_watchpoints(std::move(watchpoints));
}

Outcome Engine::Core::interpret(Block& block) {
    const Outcome outcome = interpreter_.run(block.region);
    if (outcome.kind == Outcome::Kind::Exited && block.trace == nullptr) {
        const bool jumped = context_.registers.cpu.rip != block.last().last_byte() + 1;
        block.runs++;
        block.jumps += jumped ? 1 : 0;
        awaited_successor_ = &block.successors[jumped ? 1 : 0];
    }
    return outcome;
}

Outcome Engine::Core::step_for_observer(Block& block) {
    accesses_.clear();
    const u64 deadline = std::exchange(context_.deadline, context_.time + 1);
    const Outcome outcome = interpreter_.run(block.region);
    context_.deadline = deadline;
    if (outcome.kind == Outcome::Kind::Faulted) return outcome;

    if (interests_.instructions) observer_->on_instruction(block.first().address, block.first().length);
    for (CpuObserver::DataAccess& access : accesses_) {
        access.physical = data_.physical_address(access.address);
        observer_->on_access(access);
    }
    return outcome;
}

void Engine::Core::report_call(const Outcome& outcome, CpuState& cpu) {
    if (!interests_.calls) return;
    publish_state(cpu);
    const VirtAddr stack(cpu[Rsp]);
    if (outcome.exit == ExitKind::Call) {
        observer_->on_call(outcome.site, cpu.rip, stack);
    } else {
        observer_->on_return(cpu.rip, stack - outcome.popped);
    }
}

void Engine::Core::drain_records(const std::function<void(const InstructionCosts&)>& take) {
    jit_.credit_instructions();
    code_.for_each_page([&](engine::CodePage& page) {
        for (auto& [offset, record] : page.instructions) {
            Costs costs = std::exchange(record.costs, {});
            if (!shape_.is_modelled) costs.data_accesses = 0;
            if (costs == Costs{}) continue;
            add_first_level_stalls(config_, costs);
            take({record.origin(), record.address, costs, record.target, std::exchange(record.jumps, 0)});
        }
    });
}

void Engine::Core::drop_code() {
    drain_records([this](const InstructionCosts& instruction) {
        const auto [kept, is_new] = dropped_costs_.try_emplace({instruction.origin, instruction.address}, instruction);
        if (is_new) return;
        kept->second.costs += instruction.costs;
        kept->second.jumps += instruction.jumps;
    });
    awaited_successor_ = nullptr;
    fetches_.forget_cells();
    jit_.clear();
    code_.clear();
}

void Engine::Core::take_costs(const std::function<void(const InstructionCosts&)>& take) {
    for (const auto& [key, instruction] : std::exchange(dropped_costs_, {})) {
        take(instruction);
    }
    drain_records(take);
}

Engine::Engine(const EngineOptions& options) : core_(std::make_unique<Core>(options)) {}

Engine::~Engine() = default;

Stop Engine::run(Hardware& hardware, CpuState& cpu, u64 budget, CpuObserver& observer) {
    return core_->run(hardware, cpu, budget, observer);
}

void Engine::request_stop() {
    core_->request_stop();
}

void Engine::set_breakpoints(const void* owner, std::vector<VirtAddr> addresses) {
    core_->set_breakpoints(owner, std::move(addresses));
}

void Engine::set_watchpoints(std::vector<Watchpoint> watchpoints) {
    core_->set_watchpoints(std::move(watchpoints));
}

std::span<const CpuObserver::DataAccess> Engine::watched_accesses() const {
    return core_->watched_accesses();
}

std::span<u64> Engine::lens_slots() {
    return core_->lens_slots();
}

void Engine::take_costs(const std::function<void(const InstructionCosts&)>& take) {
    core_->take_costs(take);
}

}  // namespace cutaway
