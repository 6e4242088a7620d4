#include "accelerator/fast_cache.h"

#include <utility>

namespace cutaway::accelerator {

void FastCache::load(Cache& cache, u64& unused) {
    cache_ = &cache;
    ways_ = cache.ways();
    set_mask_ = cache.sets() - 1;
    is_lru_ = cache.replacement() == Replacement::Lru;
    unused_ = &unused;
    blocks_.resize(cache.sets() * ways_);
    timestamps_.resize(size());
    states_.resize(size());
    for (u64 set = 0; set < cache.sets(); set++) {
        u64 timestamp = ways_;
        for (const Cache::Line& line : cache.lines(set)) {
            const u32 way = set * ways_ + line.way;
            const bool is_empty = line.state == Cache::State::Empty;
            blocks_[way] = is_empty ? no_block : line.block;
            timestamps_[way] = is_empty ? 0 : timestamp--;
            states_[way] = line.state;
        }
    }
}

void FastCache::store(u64 now) {
    const u64 since = std::exchange(has_untimed_change_, false) ? 0 : stored_at_;
    for (u64 set = 0; set < cache_->sets(); set++) {
        u64 newest = 0;
        for (const u64 timestamp : std::span(timestamps_).subspan(set * ways_, ways_)) {
            newest = std::max(newest, timestamp);
        }
        if (newest > since) store_set(set);
    }
    stored_at_ = now;
}

void FastCache::store_set(u64 set) {
    const std::span<Cache::Line> lines = cache_->lines(set);
    const u64 first = set * ways_;
    for (Cache::Line& line : lines) {
        line.state = states_[first + line.way];
        line.block = line.state == Cache::State::Empty ? 0 : blocks_[first + line.way];
    }
    const auto age = [&](const Cache::Line& line) { return std::pair(timestamps_[first + line.way], line.way); };
    if (!std::ranges::is_sorted(lines, std::greater(), age)) std::ranges::sort(lines, std::greater(), age);
}

// The kernel has already done the same to the plain cache.
void FastCache::invalidate(u64 block) {
    const u32 way = find(block);
    if (way == absent) return;
    blocks_[way] = no_block;
    timestamps_[way] = 0;
    states_[way] = Cache::State::Empty;
}

}  // namespace cutaway::accelerator
