// Runs IR one operation at a time. It is the reference: an accelerator must do exactly what it does. With one, it still
// runs cold code, the last few instructions of a budget, and everything that an observer watches closely.
#pragma once

#include "cpu/interpreter/memory_port.h"
#include "cpu/ir/vector_ops.h"

namespace cutaway::interpreter {

class Interpreter {
public:
    Interpreter(RunState& state, MemoryPort& memory) : state_(state), memory_(memory) {}

    // Runs until the region exits or faults, or the deadline comes.
    RegionExit run(const LiftedRegion& region);

    // The accesses made by run() are added to this list, without their physical addresses. It may be null.
    void log_accesses(std::vector<CpuObserver::DataAccess>* log) { log_ = log; }

private:
    bool access(const ir::Op& op, Vector& result, Costs& costs);
    bool compute_float(const ir::Op& op, Vector& result);
    RegionExit exit(InstructionRecord& last, ir::ExitKind kind, u64 target, u64 popped);
    RegionExit fault(const InstructionRecord& instruction);

    const Vector& value(ir::Value name) const { return values_[ir::index(name)]; }

    RunState& state_;
    MemoryPort& memory_;
    std::vector<Vector> values_;  // an integer is the low half
    std::vector<CpuObserver::DataAccess>* log_ = nullptr;
};

// What the Lanes and SignMask operations compute.
Vector compute_lanes(const ir::Op& op, Vector a, Vector b);
u64 sign_mask(ir::Type lane, Vector vector);

}  // namespace cutaway::interpreter
