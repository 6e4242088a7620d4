#include "hardware/hardware.h"

#include "base/bits.h"

namespace cutaway {

// The reads of a page walk skip the first-level caches, and start at the L2.
void Hardware::cache_walk(VirtAddr address, Costs& costs) {
    if (!hierarchy.config().walks_use_caches) return;
    for (const PhysAddr entry : walk_page_tables(ram, page_table_root, address).entries) {
        hierarchy.ask_below(L1d, entry, false, costs);
    }
}

void Hardware::switch_core(u32 core) {
    if (core == running_core()) return;
    saved_roots[running_core()] = page_table_root;
    hierarchy.switch_core(core);
    has_switched_cores = true;
    bus.start();
    if (saved_roots[core] != page_table_root) ram.invalidations.add_everything();
    page_table_root = saved_roots[core];
}

void Hardware::invalidate_page(VirtAddr page, CoreSet cores) {
    for (const u32 core : set_bits(cores)) {
        hierarchy.tlbs.invalidate(page.page_number(), core);
    }
    ram.invalidations.add(Shootdown{page.page_start(), cores});
    if (bit(cores, running_core())) ram.invalidations.add(page.page_start());
}

void Hardware::flush_translations() {
    hierarchy.tlbs.flush();
    ram.invalidations.add_flush(running_core());
}

Costs Hardware::totals() const {
    Costs costs = hierarchy.totals(instructions);
    costs.coherence_misses = bus.statistics().misses;
    return costs;
}

void Hardware::switch_address_space(Frame root) {
    page_table_root = root;
    flush_translations();
}

}  // namespace cutaway
