// Where an address is in the hardware now: in which set of each cache and TLB. Looking changes nothing.
#pragma once

#include <optional>

#include "hardware/hardware.h"
#include "kernel/inspect.h"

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

// The set that an address belongs to.
SetView view_set(const Hierarchy& hierarchy, CacheLevel level, PhysAddr address);

// Nothing if the machine has no such TLB. While another address space is loaded, no way holds the page.
std::optional<SetView> view_tlb_set(const Kernel& kernel, Pid process, TlbLevel level, VirtAddr address);

}  // namespace cutaway
