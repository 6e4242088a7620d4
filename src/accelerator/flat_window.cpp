#include "accelerator/flat_window.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/bits.h"
#include "base/error.h"

namespace cutaway::accelerator {

constexpr u64 window_size = u64{1} << 32;

// So many places may keep the host's memory after their frames have gone, since the guest is likely to use them again.
constexpr size_t most_spare_places = 8192;

bool FlatWindow::open() {
    if (!has_addresses_to_spare()) return false;
    try {
        pages_ = std::make_shared<HostPages>(window_size + huge_page_size, HostPages::Use::SparseData);
    } catch (const Error&) {
        return false;
    }
    start_ = reinterpret_cast<u8*>(align_up(reinterpret_cast<u64>(pages_->data()), huge_page_size));
    regions_.resize(window_size / huge_page_size);
    next_clean_up_ = most_spare_places;
    return true;
}

void FlatWindow::take_in(Ram& ram, Frame frame, VirtAddr page, bool writes,
                         const std::function<bool(Frame)>& is_pointed_at) {
    u8* const place = place_of(page);
    const size_t region_number = (place - start_) / huge_page_size;
    const size_t index = page.page_number() % places_per_region;
    if (ram.readable(frame) == place) {
        if (writes) note_written(region_number, index);
        return;
    }
    if (ram.is_shared(frame) || is_pointed_at(frame)) return;
    if (written_places_ >= next_clean_up_) give_back_free_places();

    if (!regions_[region_number]) regions_[region_number] = std::make_unique<Region>();
    Region& region = *regions_[region_number];
    Occupant& occupant = region.occupants[index];
    if (!occupant.bytes.expired()) {
        const bool is_ours = ram.readable(occupant.frame) == place && ram.is_unshared(occupant.frame);
        if (!is_ours || is_pointed_at(occupant.frame)) return;
        ram.rehouse(occupant.frame, std::make_shared<Ram::Page>(*occupant.bytes.lock()));
        waste_ += waste_of_eviction;
    }
    if (reinterpret_cast<u64>(ram.readable(frame)) - reinterpret_cast<u64>(start_) < window_size) {
        waste_ += waste_of_eviction;  // it has another address too
    }

    // A frame of zeros that is only read should take none of the host's memory.
    const bool must_copy = ram.takes_host_memory(frame) || region.used[index];
    if (must_copy || writes) note_written(region_number, index);
    if (must_copy) std::memcpy(place, ram.readable(frame), page_size);
    region.used[index] = true;
    std::shared_ptr<Ram::Page> home(reinterpret_cast<Ram::Page*>(place), [pages = pages_](Ram::Page*) {});
    occupant = {home, frame};
    ram.rehouse(frame, std::move(home));
}

// A region becomes one huge page once a third of it is written. Beside a full one it does so at once, since a heap or
// an array is probably growing into it.
void FlatWindow::note_written(size_t region_number, size_t index) {
    Region& region = *regions_[region_number];
    if (region.written[index]) return;
    region.written[index] = true;
    written_places_++;
    if (region.is_huge) return;

    const auto is_full = [this](size_t number) {
        return number < regions_.size() && regions_[number] && regions_[number]->written.all();
    };
    region.is_huge =
        region.written.count() > places_per_region / 3 || is_full(region_number - 1) || is_full(region_number + 1);
    if (region.is_huge) make_huge_page(start_ + region_number * huge_page_size);
}

// The next clean-up comes when the window has doubled, so they cost little for each place.
void FlatWindow::give_back_free_places() {
    for (size_t number = 0; number < regions_.size(); number++) {
        Region* const region = regions_[number].get();
        if (region == nullptr) continue;
        const auto is_free = [](const Occupant& occupant) { return occupant.bytes.expired(); };
        const size_t free_places = std::ranges::count_if(region->occupants, is_free);
        if (free_places <= places_per_region * 2 / 3) continue;

        u8* const first = start_ + number * huge_page_size;
        if (std::exchange(region->is_huge, false)) forbid_huge_page(first);
        for (size_t index = 0; index < places_per_region; index++) {
            const size_t start_of_run = index;
            for (; index < places_per_region && is_free(region->occupants[index]); index++) {
                written_places_ -= region->written[index] ? 1 : 0;
                region->used[index] = region->written[index] = false;
            }
            if (index > start_of_run) give_back(first + start_of_run * page_size, (index - start_of_run) * page_size);
        }
    }
    next_clean_up_ = 2 * written_places_ + most_spare_places;
}

}  // namespace cutaway::accelerator
