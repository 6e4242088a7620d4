#pragma once

#include "hardware/config.h"

namespace cutaway {

// What some instructions cost: those at one address, in one function, or in a whole run.
struct Costs {
    u64 instructions = 0;
    u64 data_accesses = 0;
    u64 stall_cycles = 0;
    std::array<u64, cache_names.size()> cache_misses{};
    std::array<u64, tlb_names.size()> tlb_misses{};

    u64 cycles() const { return instructions + stall_cycles; }

    Costs& operator+=(const Costs& other);
    Costs& operator-=(const Costs& other);
    bool operator==(const Costs&) const = default;
};

}  // namespace cutaway
