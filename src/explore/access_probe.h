// Makes the guest's code report each of its loads and stores, so that a move is logged while it runs compiled.
#pragma once

#include "cpu/rewriter.h"

namespace cutaway::explore {

class AccessTracker;

class AccessProbe : public Rewriter {
public:
    ir::Region rewrite(const ir::Region& region, std::span<const CodeOrigin> origins, CpuMode mode) override;
    Slots slots() const override { return {0, 1}; }

    // To be called before the CPU runs.
    void report_to(AccessTracker& tracker, Cpu& cpu) const { cpu.slots_of(*this)[0] = reinterpret_cast<u64>(&tracker); }
};

}  // namespace cutaway::explore
