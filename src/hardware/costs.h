// What the memory system reports: of one access, of some instructions, and of one cache.
#pragma once

#include <algorithm>
#include <bit>

#include "hardware/config.h"

namespace cutaway {

// How far a fetch or an access had to go. It is all zeros for a hit.
struct Miss {
    enum class Data : u16 { FirstLevel, L2, L3, Memory };
    enum class Translation : u16 { FirstLevel, L2Tlb, Walk };

    Data data = Data::FirstLevel;
    Translation translation = Translation::FirstLevel;
    Frame frame{};  // of the line, if it came from memory

    explicit operator bool() const { return std::bit_cast<u64>(*this) != 0; }

    // An access that spans two lines goes as far as the further of them.
    void include(Translation other) { translation = std::max(translation, other); }
    void include(Data other, PhysAddr line) {
        data = std::max(data, other);
        if (other == Data::Memory && frame == Frame{}) frame = frame_of(line);
    }
};

// What some instructions cost: those at one address, in one function, or in a whole run.
struct Costs {
    u64 instructions = 0;
    u64 data_accesses = 0;
    u64 stall_cycles = 0;
    std::array<u64, cache_names.size()> cache_misses{};
    std::array<u64, tlb_names.size()> tlb_misses{};
    u64 coherence_misses = 0;  // see bus.h

    u64 cycles() const { return instructions + stall_cycles; }

    Costs& operator+=(const Costs& other);
    Costs& operator-=(const Costs& other);
    bool operator==(const Costs&) const = default;
};

struct CacheStatistics {
    u64 accesses = 0;
    u64 misses = 0;
    u64 writebacks = 0;
    u64 cold = 0;  // these four only when misses are classified
    u64 conflict = 0;
    u64 capacity = 0;
    u64 coherence = 0;

    bool operator==(const CacheStatistics&) const = default;
};

}  // namespace cutaway
