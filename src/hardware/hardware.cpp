#include "hardware/hardware.h"

namespace cutaway {

// Past this many stale pages, the engine is quicker to forget everything.
constexpr size_t most_stale_pages = 64;

void Hardware::invalidate_page(VirtAddr page) {
    hierarchy.invalidate_page(page.page_number());
    if (stale_pages.size() == most_stale_pages) {
        stale_pages.clear();
        ram.revoke_lease();
    }
    stale_pages.push_back(page.page_start());
}

void Hardware::flush_translations() {
    hierarchy.flush_tlbs();
    ram.revoke_lease();
}

void Hardware::switch_address_space(Frame root) {
    page_table_root = root;
    flush_translations();
}

Costs Hardware::totals() const {
    return hierarchy.totals(instructions);
}

}  // namespace cutaway
