// Chooses the instructions of a trace, from what the interpreter has seen its blocks do.
#pragma once

#include "accelerator/trace.h"

namespace cutaway::accelerator {

struct BlockProfile {
    u32 runs = 0;
    u32 jumps = 0;                       // runs that ended by taking a direct jump
    std::array<Block*, 2> successors{};  // after falling through, and after jumping
    Trace* trace = nullptr;              // that starts here
};

// The path most often taken from `head`, through direct jumps and round loops. The other side of each branch is a side
// exit. The profiles are indexed by the blocks' numbers.
LiftedRegion lift_trace(const Block& head, std::span<const BlockProfile> profiles,
                        std::span<Rewriter* const> rewriters);

}  // namespace cutaway::accelerator
