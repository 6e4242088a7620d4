// Chooses the blocks of a trace, and lifts them as one region. The other side of each branch is a side exit.
//
// There are two tiers. Most code is only warm, and must above all be cheap to compile, so a baseline trace is short and
// seldom repeats a block of another. Its exits are counted anyway, which tells how the code really goes. The little
// that proves hot gets an optimized trace, which follows those counts through calls and returns, and round loops.
#pragma once

#include "accelerator/trace.h"

namespace cutaway::accelerator {

// The traces that start at one block.
struct BlockTraces {
    Trace* baseline = nullptr;
    Trace* optimized = nullptr;
};

class TraceSelector {
public:
    // The traces are indexed by the blocks' numbers.
    TraceSelector(const CodeShape& shape, const std::vector<BlockTraces>& traces) : shape_(shape), traces_(traces) {}

    // The result lasts until the next call.
    LiftedTrace& lift_baseline(Block& head, BlockCache& blocks);
    LiftedTrace& lift_optimized(Block& head, BlockCache& blocks);

private:
    BlockTraces traces_of(const Block& block) const;
    const SideExit& follow(const Trace& baseline, double& likelihood);
    Block* predict(const SideExit& exit, BlockCache& blocks);
    bool should_go_into(const Block& next, size_t pass_start) const;
    void begin(bool is_optimized);
    void add(Block& block);
    LiftedTrace& lift(bool ends_by_jumping, interpreter::RegionLifter& lifter);

    const CodeShape& shape_;
    const std::vector<BlockTraces>& traces_;
    LiftedTrace trace_;
    size_t length_ = 0;            // in instructions
    std::vector<VirtAddr> calls_;  // where those that are under way will return to
};

}  // namespace cutaway::accelerator
