#include "accelerator/fast_cache.h"

#include <utility>

namespace cutaway::accelerator {

void FastCache::load(Cache& cache, u64& unused) {
    cache_ = &cache;
    set_mask_ = cache.sets() - 1;
    is_lru_ = cache.replacement() == Replacement::Lru;
    unused_ = &unused;
    ways_.resize(cache.sets() * cache.ways());
    for (u64 set = 0; set < cache.sets(); set++) {
        u64 timestamp = cache.ways();
        for (const Cache::Line& line : cache.lines(set)) {
            ways_[set * cache.ways() + line.way] = {.timestamp = line.state == Cache::State::Empty ? 0 : timestamp--,
                                                    .block = line.block,
                                                    .is_dirty = line.state == Cache::State::Dirty};
        }
    }
}

void FastCache::store(u64 now) {
    const auto is_newer = [this](const Way& way) { return way.timestamp > stored_at_; };
    for (u64 set = 0; set < cache_->sets(); set++) {
        const Way* first = &ways_[set * cache_->ways()];
        if (has_untimed_change_ || std::any_of(first, first + cache_->ways(), is_newer)) store_set(set);
    }
    has_untimed_change_ = false;
    stored_at_ = now;
}

void FastCache::store_set(u64 set) {
    const std::span<Cache::Line> lines = cache_->lines(set);
    const Way* ways = &ways_[set * cache_->ways()];
    for (Cache::Line& line : lines) {
        const Way& way = ways[line.way];
        const Cache::State held = way.is_dirty ? Cache::State::Dirty : Cache::State::Clean;
        line = {way.block, line.way, way.timestamp == 0 ? Cache::State::Empty : held};
    }
    const auto is_newer = [ways](const Cache::Line& a, const Cache::Line& b) {
        return std::pair(ways[a.way].timestamp, a.way) > std::pair(ways[b.way].timestamp, b.way);
    };
    std::sort(lines.begin(), lines.end(), is_newer);
}

// The plain cache may have been stale, and so may not have held the block.
void FastCache::invalidate(u64 block) {
    Way* way = find(block);
    if (way == nullptr) return;
    *way = {};
    has_untimed_change_ = true;
}

void FastCache::invalidate_all() {
    std::ranges::fill(ways_, Way{});
}

}  // namespace cutaway::accelerator
