// The bus that keeps the cores' caches coherent, by the protocol called MESI.
//
//       core 0        core 1        core 2
//     L1i   L1d     L1i   L1d     L1i   L1d
//        L2            L2            L2
//     ----+-------------+-------------+----  the bus
//                      L3
//                    memory
//
// Each core keeps copies of blocks in caches of its own. If one wrote to its copy while another kept the old bytes, the
// two would disagree about what memory holds. So a block may have many readers or one writer, but never both. In each
// core, a line is in one of four states:
//
//     Modified    this core has the only copy, and has written to it
//     Exclusive   it has the only copy, which is clean, so it may write without asking
//     Shared      others may have copies too, so it may only read
//     Invalid     it has no copy
//
// A core that lacks the right that it needs puts a request on the bus. The other cores snoop: they look for the block
// in their own caches. One that has it Modified first writes it back to the level below the bus.
//
//     the core wants to     it asks for                     and becomes            the others become
//     read, from Invalid    a read                          Exclusive or Shared    Shared
//     write, from Invalid   a read for ownership            Modified               Invalid
//     write, from Shared    an upgrade                      Modified               Invalid
//
// The access then goes through the core's caches as any other does (hierarchy.h). An access that has had to take a line
// from another core, or to fetch again one that another core took, is a coherence miss. Two cores that keep writing to
// one line pass it back and forth, and each pass costs more than a miss that the L3 serves.
//
// Only loads and stores take part. Instructions and page tables are only read, so their fetches ask nobody.
#pragma once

#include "hardware/hierarchy.h"
#include "hardware/sharing_monitor.h"
#include "hardware/snoop_filter.h"

namespace cutaway {

enum class LineState : u8 { Invalid, Shared, Exclusive, Modified };

struct BusStatistics {
    u64 misses = 0;         // coherence misses
    u64 transfers = 0;      // of a line that was Modified in another core
    u64 invalidations = 0;  // copies that were thrown away
    u64 stall_cycles = 0;   // for those misses, taking each line to come from the level just below the bus

    bool operator==(const BusStatistics&) const = default;
};

class Bus {
public:
    Bus(const HierarchyConfig& config, u32 cores);

    // The bus has nothing to do until a second core runs, or if the cores have no caches for data that it could keep
    // coherent.
    void start() { is_in_use_ = has_work_; }
    bool is_in_use() const { return is_in_use_; }

    u64 block_of(PhysAddr address) const { return address.value >> line_bits_; }

    // Whether access() would do anything.
    bool is_needed(u32 core, PhysAddr address, bool writes) const {
        const u64 block = block_of(address);
        return is_in_use_ && (!filter_.allows(core, block, writes) || monitor.is_watching(block));
    }

    // For each load or store of the running core, or each part of it that lies in one line, before the caches see it.
    void access(Hierarchy& hierarchy, VirtAddr address, PhysAddr physical, u64 size, bool writes, Costs& costs);

    // The cores that an access would make snoop.
    CoreSet snoopers(u32 core, PhysAddr address, bool writes) const;

    LineState state_in(const Hierarchy& hierarchy, u32 core, PhysAddr address) const;

    const SnoopFilter& filter() const { return filter_; }
    const BusStatistics& statistics() const { return statistics_; }

    SharingMonitor monitor;
    std::vector<u64> missed_blocks;  // of the coherence misses, until the kernel takes them

    bool operator==(const Bus&) const = default;

private:
    void request(Hierarchy& hierarchy, PhysAddr address, bool writes, Costs& costs);
    LineState snoop(Hierarchy& hierarchy, u32 core, PhysAddr address, bool invalidates);

    SnoopFilter filter_;
    BusStatistics statistics_;
    unsigned line_bits_;
    bool has_work_;
    bool is_in_use_ = false;
};

}  // namespace cutaway
