// The translation lookaside buffers (CS:APP 9.6.2).
//
// Every fetch, load and store names a virtual address, and the page tables say which frame of RAM its page is in. To
// read them is a page walk: four more reads of memory (page_table.h). That is too slow to do each time, so the CPU
// remembers the pages that it has lately translated. A TLB is a small cache for that purpose. It has sets and ways as
// any other does (cache.h), but its blocks are virtual pages.
//
//     instructions:  iTLB --+
//                           +-- L2 TLB -- page walk
//     data:          dTLB --+
//
// A page that is not in the first TLB is a TLB miss. The CPU stalls while it tries the larger L2 TLB, and if that
// misses too, it stalls again for the walk. Each TLB that missed then takes the page in, and forgets another if the set
// is full. The hardware does all of this, and the program runs on. A page fault is a different thing: there the page
// tables themselves do not allow the access, so the kernel is called, and no TLB is touched.
//
// The rules of use: a TLB does not notice when the page tables change. So the kernel must invalidate a page whose entry
// it has changed, and flush every TLB when it switches to another address space, where the same page numbers mean
// other frames. That is why a process starts with a burst of TLB misses after each context switch.
// Each core has TLBs of its own, so a page must be invalidated in every core that uses its address space. That is
// called a TLB shootdown.
//
// A real TLB holds each page's frame and rights. Under those rules they are always what the page tables say, so these
// hold only the page's number, and decide only what a translation costs.
#pragma once

#include "hardware/cache.h"
#include "hardware/costs.h"
#include "hardware/per_core.h"

namespace cutaway {

class Tlbs {
public:
    explicit Tlbs(const HierarchyConfig& config, u32 cores = 1);

    void switch_core(u32 core);

    // Null for a level that the machine lacks, and for a core that has never run. The default is the running core.
    Cache* level(TlbLevel level, u32 core);
    Cache* level(TlbLevel which) { return level(which, cores_.running_core()); }
    const Cache* level(TlbLevel which, u32 core) const { return const_cast<Tlbs*>(this)->level(which, core); }
    const Cache* level(TlbLevel which) const { return level(which, cores_.running_core()); }

    // Starts at the iTLB or the dTLB, and says how far it had to go. Misses and stalls are added to `costs`.
    Miss::Translation look_up(TlbLevel first, u64 page, Costs& costs);

    // Whether look_up() would change nothing, since the page is the newest of its set already.
    bool is_newest(TlbLevel first, u64 page) const {
        const std::optional<Cache>& tlb = cores_.running()[first];
        return tlb && tlb->newest(page).block == page;
    }

    // The steps of look_up(), and its counting.
    void count_l2_accesses(u64 count) {
        statistics_[L2Tlb].accesses += count;
        stall_cycles_ += count * l2_latency_;
    }
    void count_walk(Costs& costs, u64 times = 1) { stall(times * walk_latency_, costs); }
    void count_miss(TlbLevel level, Costs& costs, u64 times = 1) {
        statistics_[level].misses += times;
        costs.tlb_misses[level] += times;
    }
    Miss::Translation ask_below(u64 page, Costs& costs);

    void invalidate(u64 page, u32 core = 0);
    void flush();  // those of the running core

    // Of all cores together.
    const CacheStatistics& statistics(TlbLevel level) const { return statistics_[level]; }
    u64 stall_cycles() const { return stall_cycles_; }

    bool operator==(const Tlbs&) const = default;

private:
    using Levels = std::array<std::optional<Cache>, tlb_names.size()>;

    Levels make_levels() const;
    bool hits(TlbLevel level, u64 page, Costs& costs);
    void stall(u64 cycles, Costs& costs) {
        stall_cycles_ += cycles;
        costs.stall_cycles += cycles;
    }

    std::array<std::optional<TlbConfig>, tlb_names.size()> shapes_;
    PerCore<Levels> cores_;
    std::array<CacheStatistics, tlb_names.size()> statistics_;
    u32 l2_latency_;
    u32 walk_latency_;
    u64 stall_cycles_ = 0;
};

}  // namespace cutaway
