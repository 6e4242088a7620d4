// Where an address is in the hardware now: in which set of each cache and TLB. Looking changes nothing.
#pragma once

#include <optional>

#include "hardware/hardware.h"

namespace cutaway {

struct SetView {
    struct Line {
        u64 tag = 0;
        bool is_dirty = false;
        u32 age = 0;  // 1 for the newest
    };

    u64 set = 0;
    u64 tag = 0;                            // of the block that was asked about
    std::optional<u32> way;                 // that holds it
    std::vector<std::optional<Line>> ways;  // nothing for an empty one
    u32 ways_in_use = 0;
};

// The set that a block belongs to. For a TLB, the block is a page's number.
SetView view_set(const Cache& cache, u64 block);
SetView view_set(const Hierarchy& hierarchy, CacheLevel level, PhysAddr address);

}  // namespace cutaway
