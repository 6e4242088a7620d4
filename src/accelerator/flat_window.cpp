#include "accelerator/flat_window.h"

#include "base/bits.h"
#include "base/error.h"

namespace cutaway::accelerator {

constexpr u64 window_size = u64{1} << 32;

// A place is never given back to the host. A program with more pages than this waits for the host's caches anyway.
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

void FlatWindow::take_in(Ram& ram, Frame frame, VirtAddr page) {
    u8* const place = place_of(page);
    const bool is_inside = reinterpret_cast<u64>(ram.readable(frame)) - reinterpret_cast<u64>(start()) < window_size;
    if (is_inside || ram.is_shared(frame) || (occupants_.size() >= most_places && !occupants_.contains(place))) return;
    const auto [found, is_new] = occupants_.try_emplace(place);
    std::weak_ptr<Ram::Page>& occupant = found->second;
    if (!occupant.expired()) return;

    // Where the guest's pages are dense, a huge page wastes little.
    auto* const huge_page = reinterpret_cast<u8*>(align_down(reinterpret_cast<u64>(place), huge_page_size));
    if (is_new && ++places_in_use_[huge_page] == huge_page_size / page_size / 4) make_huge_page(huge_page);

    const std::shared_ptr<Ram::Page> home(reinterpret_cast<Ram::Page*>(place), [pages = pages_](Ram::Page*) {});
    occupant = home;
    ram.move(frame, home);
}

}  // namespace cutaway::accelerator
