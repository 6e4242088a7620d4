#include "explore/access_tracker.h"

#include "base/bits.h"
#include "program/binary.h"

namespace cutaway::explore {
namespace {

// A word's number must be the same in each process that shares it. So its high bits name an owner, and its low bits
// count words within that. An even owner is an address space, and an odd one is a mapped file.
constexpr unsigned owner_shift = 44;

}  // namespace

bool is_in_shared_mapping(const WordAccess& access) {
    return bit(access.word, owner_shift);
}

void AccessTracker::find_sharing(os::Sharing sharing, bool is_in_handler) {
    sharing_ = std::move(sharing);
    regions_.clear();
    const bool meets_handlers = sharing_.is_interruptible || is_in_handler;
    tracks_private_memory_ = sharing_.shares_all || meets_handlers;
    is_tracking_ = tracks_private_memory_ || shares_memory();
    if (!is_tracking_ || meets_handlers) is_in_library_call_ = false;
}

AccessTracker::Region AccessTracker::region_at(VirtAddr address) {
    for (const Region& region : regions_) {
        if (address >= region.start && address < region.end) return region;
    }
    const std::optional<RegionView> view = view_region_at(kernel_, process_, address);
    if (!view) return {};
    const bool is_constant = view->vnode != 0 && !view->writable && !view->shared;
    return regions_.emplace_back(Region{view->start, view->end, is_system_path(view->path), is_constant});
}

bool AccessTracker::is_harmless_read(VirtAddr address) {
    return region_at(address).is_constant || (is_at_library_site_ && knowledge_.library.is_in_detach(site_));
}

void AccessTracker::begin_step(u64 step, VirtAddr site, bool is_chosen) {
    step_ = step;
    counter_to_step_ = step - hardware_of(kernel_).counter();
    site_ = site;
    is_at_library_site_ = is_tracking() && is_library_code(site);
    is_chosen_ = is_chosen;
}

void AccessTracker::on_instruction(VirtAddr address, u64 counter) {
    if (address.page_start() != site_.page_start()) is_at_library_site_ = is_library_code(address);
    is_in_library_call_ = is_in_library_call_ && is_at_library_site_;
    site_ = address;
    step_ = counter + counter_to_step_;
}

void AccessTracker::record(VirtAddr address, u64 size, WordAccess access) {
    constexpr u64 word_size = WordAccess::word_size;
    u64 owner = u64{sharing_.address_space} * 2;
    u64 offset = address.value;
    const auto holds_it = [&](const RegionView& region) { return region.holds(address); };
    if (const auto region = std::ranges::find_if(sharing_.shared, holds_it); region != sharing_.shared.end()) {
        owner = u64{region->vnode} * 2 + 1;
        offset = region->offset_of(address);
    } else if (!tracks_private_memory_ || (!access.writes && is_harmless_read(address))) {
        return;
    }
    access.site = site_;
    access.is_librarys = is_at_library_site_;
    access.step = step_;
    access.was_chosen = is_chosen_ || is_in_library_call_;
    for (u64 done = 0; done < size;) {
        const u64 first = (offset + done) % word_size;
        const u64 count = std::min(size - done, word_size - first);
        access.word = owner << owner_shift | (offset + done) / word_size;
        access.address = address + done;
        access.bytes = low_mask(count) << first;
        log_.add(access);
        done += count;
    }
}

}  // namespace cutaway::explore
