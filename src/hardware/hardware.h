// All of the machine below the kernel, apart from the threads' registers. Like an int, it can be copied and
// compared. The simulated computer and its programs are the guest, and the real one that runs Cutaway is the host.
// "CS:APP" names a section of Bryant and O'Hallaron's Computer Systems: A Programmer's Perspective, third edition.
//
// This is the way from a virtual address to its byte (CS:APP 9.7.1), and the order in which to read the folder:
//
//     virtual address --> TLBs --------------> physical address --> L1 --> L2 --> L3 --> RAM
//                          |  tlb.h         ^                       cache.h, hierarchy.h   ram.h
//                          +-- page walk ---+
//                                |  page_table.h
//                                +-- page fault, for the kernel
//
// The CPU takes two steps for each fetch, load and store. First translate() finds the frame, or finds a page fault,
// and then nothing else happens. Then look_up() passes the access through the TLBs and the caches, which decide what it
// costs. The bytes themselves always come from the Ram.
//
// A machine may have several cores, each with TLBs, L1s and an L2 of its own, which a bus keeps coherent (bus.h). They
// take turns, and all that is said here of the CPU holds for the core that is running.
#pragma once

#include "hardware/bus.h"
#include "hardware/isa.h"
#include "hardware/page_table.h"
#include "hardware/ram.h"

namespace cutaway {

struct Hardware {
    Hardware(u64 ram_bytes, const HierarchyConfig& config, u32 cores = 1)
        : ram(ram_bytes), hierarchy(config, cores), bus(config, cores), saved_roots(cores) {}

    Isa isa = Isa::V3;
    bool has_alignment_flag = true;
    Ram ram;
    Hierarchy hierarchy;
    Bus bus;
    Frame page_table_root{};  // the CR3 register; change it through switch_address_space()
    u64 instructions = 0;     // completed so far, by all threads
    u64 idle_time = 0;        // skipped by the kernel, counted in instructions
    u64 overlap = 0;          // instructions that took none of this core's time, as they ran on others meanwhile
    bool has_switched_cores = false;
    std::vector<Frame> saved_roots;  // the CR3 of each core, as it was at the end of its last turn

    // It never goes back, whichever core runs, and so gives the order of all events.
    u64 counter() const { return instructions + idle_time; }

    // The running core's time, which rdtsc reads.
    u64 time_stamp() const { return counter() - overlap; }

    u32 core_count() const { return hierarchy.core_count(); }
    u32 running_core() const { return hierarchy.running_core(); }
    void switch_core(u32 core);

    // The cache sizes that cpuid reports. They are apart from the hierarchy so that a guest runs the same
    // instructions when the caches are not modelled.
    std::array<std::optional<CacheConfig>, cache_names.size()> advertised_caches;

    // The page's entry in the current address space, or nothing for a page fault.
    std::optional<PageTableEntry> translate(VirtAddr address, Access access) {
        return cutaway::translate(ram, page_table_root, address, access);
    }

    // Each line of a load or store comes here first, so that the core has the right to it.
    void use_bus(VirtAddr address, PhysAddr physical, u64 size, bool writes, Costs& costs) {
        if (bus.is_in_use()) bus.access(hierarchy, address, physical, size, writes, costs);
    }

    // For one line of an access. It adds to `costs` and `miss`, and says whether the first-level cache missed.
    bool look_up(VirtAddr address, PhysAddr physical, Access access, bool counts_miss, Costs& costs, Miss& miss);

    // The four reads of a walk go through the caches too, on a machine whose file says so.
    void cache_walk(VirtAddr address, Costs& costs);

    // As on a real CPU, the kernel must say when a translation may have gone stale: after it changes a present
    // entry in any way, clearing the accessed or dirty bit included. Making an absent page present needs nothing.
    void invalidate_page(VirtAddr page, CoreSet cores = only_core(0));
    void flush_translations();
    void switch_address_space(Frame root);

    // The kernel calls this after it changes the bytes of a frame that may be mapped executable and not writable.
    // The TLBs do not notice.
    void invalidate_code() { ram.invalidations.add_everything(); }

    Costs totals() const;
    CacheStatistics statistics(CacheLevel level) const { return hierarchy.statistics(level, instructions); }
    CacheStatistics statistics(TlbLevel level) const { return hierarchy.statistics(level, instructions); }
};

inline bool Hardware::look_up(VirtAddr address, PhysAddr physical, Access access, bool counts_miss, Costs& costs,
                              Miss& miss) {
    const TlbLevel tlb = access == Access::Execute ? Itlb : Dtlb;
    if (!hierarchy.tlbs.is_newest(tlb, address.page_number())) {
        const Miss::Translation translation = hierarchy.tlbs.look_up(tlb, address.page_number(), costs);
        if (translation == Miss::Translation::Walk) cache_walk(address, costs);
        miss.include(translation);
    }

    const CacheLevel cache = access == Access::Execute ? L1i : L1d;
    if (hierarchy.is_newest(cache, physical, access == Access::Write)) return false;
    const Miss::Data data = hierarchy.look_up(cache, physical, access == Access::Write, costs, counts_miss);
    miss.include(data, physical);
    return data != Miss::Data::FirstLevel;
}

}  // namespace cutaway
