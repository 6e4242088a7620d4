#include "hardware/hardware.h"

namespace cutaway {

// The reads of a page walk skip the first-level caches, and start at the L2.
void Hardware::cache_walk(VirtAddr address, Costs& costs) {
    if (!hierarchy.config().walks_use_caches) return;
    for (const PhysAddr entry : walk_page_tables(ram, page_table_root, address).entries) {
        hierarchy.ask_below(L1d, entry, false, costs);
    }
}

void Hardware::invalidate_page(VirtAddr page) {
    hierarchy.tlbs.invalidate(page.page_number());
    ram.invalidations.add(page.page_start());
}

void Hardware::flush_translations() {
    hierarchy.tlbs.flush();
    ram.invalidations.add_flush();
}

void Hardware::switch_address_space(Frame root) {
    page_table_root = root;
    flush_translations();
}

}  // namespace cutaway
