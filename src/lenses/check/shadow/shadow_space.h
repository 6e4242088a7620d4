// What the checker knows of one address space.
#pragma once

#include <map>
#include <string>

#include "lenses/check/shadow/objects.h"
#include "lenses/check/shadow/origin.h"
#include "lenses/check/shadow/shadow_memory.h"

namespace cutaway::check {

// How far a program has come since it was exec'd.
enum class Progress : u8 { Loading, BeforeMain, Started };

struct ShadowSpace {
    std::string program;
    Progress progress = Progress::Loading;
    ShadowMemory shadow;
    Objects objects;
    u16 fork_depth = 0;
    bool replaces_operators = false;
    bool switches_stacks = false;
    std::optional<UndefinedOutput> undefined_output;
    std::map<VirtAddr, VirtAddr> dead_threads_memory;  // from start to end

    std::map<VirtAddr, VirtAddr> allocators_memory;  // from start to end
    VirtAddr program_break;
    VirtAddr heap_start;  // the part below the break that is the allocator's alone
    bool shares_break = false;

    bool is_allocators(VirtAddr address) const { return holds(allocators_memory, address); }
    bool is_dead_threads(VirtAddr address) const { return holds(dead_threads_memory, address); }

    static bool holds(const std::map<VirtAddr, VirtAddr>& ranges, VirtAddr address) {
        const auto after = ranges.upper_bound(address);
        return after != ranges.begin() && address < std::prev(after)->second;
    }
};

}  // namespace cutaway::check
