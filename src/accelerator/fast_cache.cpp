#include "accelerator/fast_cache.h"

#include <utility>

namespace cutaway::accelerator {

void FastCache::load(Cache& cache) {
    cache_ = &cache;
    set_mask_ = cache.sets() - 1;
    is_lru_ = cache.replacement() == Replacement::Lru;
    way_count_ = cache.sets() * align_up(cache.ways(), group);
    for (u64 set = 0; set < cache.sets(); set++) {
        u64 timestamp = cache.ways();
        for (const Cache::Line& line : cache.lines(set)) {
            way_in(set, line.way).fill(line.state == Cache::State::Empty ? 0 : timestamp--, line.block);
            way_in(set, line.way).is_dirty() = line.state == Cache::State::Dirty ? 1 : 0;
        }
    }
}

void FastCache::store(u64 now) {
    for (u64 set = 0; set < cache_->sets(); set++) {
        const auto is_newer = [&](const Cache::Line& line) { return way_in(set, line.way).timestamp() > stored_at_; };
        if (has_untimed_change_ || std::ranges::any_of(cache_->lines(set), is_newer)) store_set(set);
    }
    has_untimed_change_ = false;
    stored_at_ = now;
}

void FastCache::store_set(u64 set) {
    for (Cache::Line& line : cache_->lines(set)) {
        const Way way = way_in(set, line.way);
        const Cache::State held = way.is_dirty() != 0 ? Cache::State::Dirty : Cache::State::Clean;
        line = {way.block(), line.way, way.timestamp() == 0 ? Cache::State::Empty : held};
    }
    const auto age = [&](const Cache::Line& line) { return std::pair(way_in(set, line.way).timestamp(), line.way); };
    std::ranges::sort(cache_->lines(set), std::greater(), age);
}

// The plain cache may have been stale, and so may not have held the block.
void FastCache::invalidate(u64 block) {
    const Search found = search(block, false);
    if (!found.hits) return;
    found.way.fill(0, no_block);
    has_untimed_change_ = true;
}

void FastCache::invalidate_all() {
    for (u64 index = 0; index < way_count_; index++) {
        way(index).fill(0, no_block);
    }
}

}  // namespace cutaway::accelerator
