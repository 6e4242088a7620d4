// Remembers which cores may hold each block, so that the bus need ask only those (bus.h).
//
// A core that may read a block can have a copy of it. A core that may write it has the only copy, if there is one. A
// cache evicts a line without telling the filter, so a right says only that the core might still have the block.
#pragma once

#include "hardware/per_core.h"

namespace cutaway {

class SnoopFilter {
public:
    // A core's rights to 64 neighbouring blocks, with a bit for each.
    struct Rights {
        static constexpr u64 blocks = 64;

        u64 reads = 0;
        u64 writes = 0;

        bool operator==(const Rights&) const = default;
    };

    explicit SnoopFilter(u32 cores) : rights_(cores) {}

    bool allows(u32 core, u64 block, bool writes) const {
        const u64 index = block / Rights::blocks;
        if (index >= rights_[core].size()) return core == 0;
        const Rights& rights = rights_[core][index];
        return ((writes ? rights.writes : rights.reads) >> block % Rights::blocks & 1) != 0;
    }

    // The cores, apart from this one, that may read the block, or that may write it.
    CoreSet others_that_may(u32 core, u64 block, bool write) const;

    void set_rights(u32 core, u64 block, bool reads, bool writes);

    // Until another core asks for a block, core 0 has every right to it. So each list ends where that still holds.
    const std::vector<Rights>& rights_of(u32 core) const { return rights_[core]; }

    bool operator==(const SnoopFilter&) const = default;

private:
    std::vector<std::vector<Rights>> rights_;  // by core
};

}  // namespace cutaway
