// All of the machine below the kernel, apart from the threads' registers. It is a value.
#pragma once

#include "hardware/hierarchy.h"
#include "hardware/page_table.h"
#include "hardware/ram.h"

namespace cutaway {

struct Hardware {
    Hardware(u64 ram_bytes, const HierarchyConfig& config) : ram(ram_bytes), hierarchy(config) {}

    Ram ram;
    Hierarchy hierarchy;
    Frame page_table_root{};  // the CR3 register; change it through switch_address_space()
    u64 instructions = 0;     // retired so far, by all threads
    u64 idle_time = 0;        // skipped by the kernel, counted in instructions; rdtsc reads the sum of the two

    // The cache sizes that cpuid reports. They are apart from the hierarchy so that a guest runs the same
    // instructions when the caches are not modelled.
    std::array<std::optional<CacheConfig>, cache_names.size()> advertised_caches;

    // As on a real CPU, the kernel must say when a translation may have gone stale: after it changes a present
    // entry in any way, clearing the accessed or dirty bit included. Making an absent page present needs nothing.
    void invalidate_page(VirtAddr page);
    void flush_translations();
    void switch_address_space(Frame root);

    // The kernel calls this after it changes the bytes of a frame that may be mapped executable and not writable.
    // The TLBs do not notice.
    void invalidate_code() { ram.revoke_lease(); }

    // The pages invalidated since the engine last ran. It takes them from here.
    std::vector<VirtAddr> stale_pages;

    Costs totals() const;
    CacheStatistics statistics(CacheLevel level) const { return hierarchy.statistics(level, instructions); }
    CacheStatistics statistics(TlbLevel level) const { return hierarchy.statistics(level, instructions); }
};

}  // namespace cutaway
