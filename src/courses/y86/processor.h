// A SEQ or PIPE datapath under a Design's control. It is a plain value: keep copies to go back in time.
//
// A cycle starts with the clock edge, which commits what the last cycle computed, and then lets the logic settle.
// So after step() the wires show that cycle, and the state does not yet hold its results.
#pragma once

#include "courses/y86/design.h"

namespace cutaway::y86 {

constexpr u64 unlimited = ~u64{0};

constexpr double cycles_per_instruction(u64 cycles, u64 instructions) {
    return instructions == 0 ? 1 : static_cast<double>(cycles) / static_cast<double>(instructions);
}

class Processor {
public:
    Processor(std::shared_ptr<const Design> design, const Memory& image) : design_(std::move(design)), state_{image} {}

    // Runs one cycle, adding each signal's value and reason to `explanation`. When a run is to end after `limit`
    // steps, PIPE holds back the writes of instructions that will not finish by then.
    void step(Explanation* explanation = nullptr, u64 limit = unlimited);

    bool has_stopped() const { return wires_.status != Ok && !(is_pipelined() && wires_.status == Bubble); }
    bool can_step(u64 limit) const { return !has_stopped() && steps_ < limit && clock_ / stage_count < limit; }
    void run(u64 limit);

    // Whether the next step(…, limit) would let a pending store through.
    bool commits_store(u64 limit) const { return instructions_ahead_of_store() < limit - steps_; }

    const Design& design() const { return *design_; }
    bool is_pipelined() const { return design_->datapath() == Datapath::Pipe; }
    const Wires& wires() const { return wires_; }
    const State& state() const { return state_; }
    Flags next_flags() const { return next_flags_; }

    u64 clock() const { return clock_; }                // cycles run
    u64 steps() const { return steps_; }                // those in which Stat was not BUB
    u64 instructions() const { return instructions_; }  // that reached write-back
    u64 cycles() const { return cycles_; }              // since the first did, which leaves out filling the pipeline

private:
    void evaluate(Step step) { design_->evaluate(step, wires_, explanation_); }
    u64 instructions_ahead_of_store() const { return is_pipelined() && wires_.W.status != Bubble ? 1 : 0; }

    // The hardware units
    void commit(bool stores, bool sets_flags);
    void fetch_instruction(u64 bytes_needed);
    i64 run_alu() { return alu(wires_.alu_function, wires_.alu_a, wires_.alu_b); }
    i64 read_memory();
    void check_store();

    void step_seq();

    void step_pipe(u64 limit);
    void clock_pipeline_registers();
    void fetch_stage();
    void memory_stage();
    void execute_stage();
    void decode_stage();

    std::shared_ptr<const Design> design_;
    Explanation* explanation_ = nullptr;  // only during step()
    Wires wires_;
    State state_;
    Flags next_flags_;
    u64 clock_ = 0;
    u64 steps_ = 0;
    u64 instructions_ = 0;
    u64 cycles_ = 0;
};

}  // namespace cutaway::y86
