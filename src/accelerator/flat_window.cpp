#include "accelerator/flat_window.h"

#include "base/error.h"

namespace cutaway::accelerator {

// A place is never given back to the host. A program with more pages than this waits for the host's caches anyway.
constexpr size_t most_places = 32768;

bool FlatWindow::open() {
    try {
        pages_ = std::make_shared<HostPages>(u64{1} << 32, HostPages::Use::SparseData);
        return true;
    } catch (const Error&) {
        return false;
    }
}

void FlatWindow::take_in(Ram& ram, Frame frame, VirtAddr page) {
    u8* const place = place_of(page);
    const bool is_inside = reinterpret_cast<u64>(ram.readable(frame)) - reinterpret_cast<u64>(start()) < pages_->size();
    if (is_inside || ram.is_shared(frame) || (occupants_.size() >= most_places && !occupants_.contains(place))) return;
    std::weak_ptr<Ram::Page>& occupant = occupants_[place];
    if (!occupant.expired()) return;

    const std::shared_ptr<Ram::Page> home(reinterpret_cast<Ram::Page*>(place), [pages = pages_](Ram::Page*) {});
    occupant = home;
    ram.move(frame, home);
}

}  // namespace cutaway::accelerator
