#include "history/snapshots.h"

namespace cutaway {
namespace {

// Within this many steps of the present, snapshots are thinned about evenly.
constexpr double horizon = 5e8;

constexpr size_t most_snapshots = 1000;

// What each copy of a machine has to itself, roughly.
u64 unshared_bytes(const Kernel& kernel) {
    constexpr u64 per_cache_line = sizeof(Cache::Line), per_thread = 4096, per_frame = 1, per_vnode = 16,
                  fixed = 64 << 10;
    const ResourceUse use = resource_use(kernel);
    u64 bytes = fixed + thread_count(kernel) * per_thread + use.frames * per_frame + use.vnodes * per_vnode;
    for (const std::optional<CacheConfig>& cache : hardware_of(kernel).hierarchy.config().caches) {
        if (cache) bytes += cache->size / cache->line * per_cache_line;
    }
    return bytes;
}

u64 pages_apart(const Kernel& later, const Kernel& earlier) {
    const u64 swapped =
        std::min(counters(later).swap_out - counters(earlier).swap_out, resource_use(later).swapped_pages);
    return hardware_of(later).ram.frames_apart_from(hardware_of(earlier).ram) + swapped;
}

}  // namespace

u64 Snapshots::budget_for(const Kernel& kernel) const {
    constexpr u64 least = 32 << 20;
    constexpr u64 copies_of_guest = 4;
    const u64 thrifty = least + copies_of_guest * (unshared_bytes(kernel) + counters(kernel).peak_frames * page_size);
    return options_.is_thrifty ? std::min(thrifty, options_.snapshot_bytes) : options_.snapshot_bytes;
}

u64 Snapshots::measure(Place place) {
    if (place == kept_.end()) return 0;
    const Kernel& kernel = place->second.snapshot.machine.kernel();
    const u64 pages = place == kept_.begin() ? resource_use(kernel).frames
                                             : pages_apart(kernel, std::prev(place)->second.snapshot.machine.kernel());
    bytes_used_ -= place->second.bytes;
    place->second.bytes = unshared_bytes(kernel) + pages * page_size;
    bytes_used_ += place->second.bytes;
    return pages;
}

void Snapshots::remove(Place place) {
    bytes_used_ -= place->second.bytes;
    measure(kept_.erase(place));
}

Snapshots::Place Snapshots::least_useful(Moment now, Moment frontier) {
    Place least = kept_.end();
    double least_use = 0;
    for (auto place = std::next(kept_.begin()); place != kept_.end(); ++place) {
        if (place->first == now) continue;
        const Moment next = std::next(place) == kept_.end() ? frontier : std::next(place)->first;
        const Moment distance = std::max(place->first, now) - std::min(place->first, now);
        const double use = static_cast<double>(next - std::prev(place)->first) / (distance + horizon);
        if (least == kept_.end() || use < least_use) std::tie(least, least_use) = std::pair(place, use);
    }
    return least;
}

u64 Snapshots::add(Snapshot snapshot, Moment frontier) {
    const Moment now = snapshot.moment;
    if (const auto same = kept_.find(now); same != kept_.end()) remove(same);
    const Place place = kept_.emplace(now, Kept{std::move(snapshot)}).first;
    const u64 pages = measure(place);
    measure(std::next(place));
    const u64 budget = budget_for(kept_.rbegin()->second.snapshot.machine.kernel());
    while ((bytes_used_ > budget || kept_.size() > most_snapshots) && kept_.size() > 2) {
        remove(least_useful(now, frontier));
    }
    return pages;
}

void Snapshots::drop_after(Moment moment) {
    while (kept_.rbegin()->first > moment) {
        remove(std::prev(kept_.end()));
    }
}

}  // namespace cutaway
