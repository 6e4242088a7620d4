#include "accelerator/flat_window.h"

#include "base/bits.h"
#include "base/error.h"

namespace cutaway::accelerator {

constexpr u64 window_size = u64{1} << 32;

constexpr size_t places_per_huge_page = huge_page_size / page_size;

// A place is never given back to the host, so only this many may take its memory. A program with more pages waits for
// the host's caches anyway.
constexpr size_t most_places = 32768;

bool FlatWindow::open() {
    if (!has_addresses_to_spare()) return false;
    try {
        pages_ = std::make_shared<HostPages>(soft_tlb_bytes + window_size, HostPages::Use::SparseData);
        return true;
    } catch (const Error&) {
        return false;
    }
}

// Once a quarter of a huge page's places are in use, it is made one, and all the others are paid for too.
bool FlatWindow::pay_for(u8* place) {
    constexpr size_t dense = places_per_huge_page / 4;
    auto* const huge_page = reinterpret_cast<u8*>(align_down(reinterpret_cast<u64>(place), huge_page_size));
    size_t& paid_here = paid_by_huge_page_[huge_page];
    if (paid_here == places_per_huge_page) return true;
    const size_t price = paid_here + 1 == dense ? places_per_huge_page - paid_here : 1;
    if (paid_places_ + price > most_places) return false;
    paid_places_ += price;
    paid_here += price;
    if (paid_here == places_per_huge_page) make_huge_page(huge_page);
    return true;
}

void FlatWindow::take_in(Ram& ram, Frame frame, VirtAddr page) {
    u8* const place = place_of(page);
    const bool is_inside = reinterpret_cast<u64>(ram.readable(frame)) - reinterpret_cast<u64>(start()) < window_size;
    if (is_inside || ram.is_shared(frame) || !(occupants_.contains(place) || pay_for(place))) return;
    std::weak_ptr<Ram::Page>& occupant = occupants_[place];
    if (!occupant.expired()) return;

    const std::shared_ptr<Ram::Page> home(reinterpret_cast<Ram::Page*>(place), [pages = pages_](Ram::Page*) {});
    occupant = home;
    ram.move(frame, home);
}

}  // namespace cutaway::accelerator
