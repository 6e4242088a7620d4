#include "accelerator/fast_cache.h"

#include <utility>

namespace cutaway::accelerator {

constexpr u64 latest_time = (u64{1} << 60) - 1;  // whose key still fits

void FastCache::load(Cache& cache) {
    cache_ = &cache;
    set_mask_ = cache.sets() - 1;
    is_lru_ = cache.replacement() == Replacement::Lru;
    groups_ = align_up(cache.ways(), group) / group;
    way_count_ = cache.sets() * groups_ * group;
    for (u64 set = 0; set < cache.sets(); set++) {
        load_set(set);
        for (u32 number = cache.ways(); number < groups_ * group; number++) {
            way_in(set, number).fill<Path::General>(latest_time, no_block);
        }
    }
}

void FastCache::load_set(u64 set) {
    u64 timestamp = end_of_loaded_times;
    for (const Cache::Line& line : cache_->lines(set)) {
        const Way way = way_in(set, line.way);
        way.fill<Path::General>(line.state == Cache::State::Empty ? 0 : --timestamp, line.block);
        way.state() = line.state == Cache::State::Dirty ? Way::dirty : 0;
    }
}

bool FastCache::may_hold(u64 block) const {
    return find<Path::Scalar, 0>(block).at != nullptr || cache_->find(block) != nullptr;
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
        const Cache::State held = way.is_dirty() != 0 && has_dirty_bits_ ? Cache::State::Dirty : Cache::State::Clean;
        line = {way.block(), line.way, way.timestamp() == 0 ? Cache::State::Empty : held};
    }
    const auto age = [&](const Cache::Line& line) { return std::pair(age_of(way_in(set, line.way)), line.way); };
    std::ranges::sort(cache_->lines(set), std::greater(), age);
}

// The plain cache may have been stale, and so may not have held the block.
void FastCache::invalidate(u64 block) {
    const Way found = find<Path::Scalar, 0>(block);
    if (found.at == nullptr) return;
    found.fill<Path::General>(0, no_block);
    has_untimed_change_ = true;
}

void FastCache::invalidate_all() {
    for (u64 index = 0; index < way_count(); index++) {
        if (way(index).block() != no_block) way(index).fill<Path::General>(0, no_block);
    }
}

}  // namespace cutaway::accelerator
