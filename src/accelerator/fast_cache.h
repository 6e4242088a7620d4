// A working copy of a first-level cache or TLB, in a form that makes a hit one store.
//
// hardware/cache.h keeps each set in order of use, so a hit must move lines about. Here each line stays in its way, and
// has a timestamp of its last use instead; the victim is the line with the oldest. The copy is made when the
// accelerator meets a machine. At the end of each run the sets that changed are sorted by timestamp and put back, so
// nothing outside a run can tell. Ways are numbered across the whole cache, set after set.
#pragma once

#include "hardware/cache.h"

namespace cutaway::accelerator {

class FastCache {
public:
    static constexpr u32 absent = ~u32{0};

    // Every run looks over all the timestamps, so a larger cache is better left to the plain model.
    static constexpr u64 most_lines = 1 << 16;
    static bool suits(const Cache* cache) { return cache != nullptr && cache->sets() * cache->ways() <= most_lines; }

    // The clocks start later than this, which leaves the earlier timestamps for the lines that load() finds.
    static constexpr u64 first_time = most_lines + 1;

    // `unused` stands in for the timestamps that hits must not change.
    void load(Cache& cache, u64& unused);
    void store(u64 now);

    u32 size() const { return blocks_.size(); }
    u64 block(u32 way) const { return blocks_[way]; }
    bool is_dirty(u32 way) const { return states_[way] == Cache::State::Dirty; }

    // Where a hit stores the time. It stays where it is until a cache of another size is loaded.
    u64* timestamp(u32 way) { return is_lru_ ? &timestamps_[way] : unused_; }

    // With `Ways` other than 0, these are for an LRU cache with that many ways and a power of two of sets.
    template <u32 Ways = 0>
    u32 find(u64 block) const;
    template <u32 Ways = 0>
    u32 choose_victim(u64 block);
    bool is_lru_with(u32 ways) const { return is_lru_ && ways_ == ways && std::has_single_bit(cache_->sets()); }

    void fill(u32 way, u64 block, u64 now) {
        blocks_[way] = block;
        timestamps_[way] = now;
        states_[way] = Cache::State::Clean;
    }
    void mark_dirty(u32 way) {
        states_[way] = Cache::State::Dirty;
        has_untimed_change_ |= !is_lru_;
    }
    void invalidate(u64 block);

private:
    static constexpr u64 no_block = ~u64{0};

    template <u32 Ways>
    u32 first_way(u64 block) const {
        return Ways != 0 ? (block & set_mask_) * Ways : cache_->set_of(block) * ways_;
    }
    void store_set(u64 set);

    Cache* cache_ = nullptr;
    u32 ways_ = 0;
    u64 set_mask_ = 0;
    bool is_lru_ = false;
    u64* unused_ = nullptr;
    std::vector<u64> blocks_;
    std::vector<u64> timestamps_;  // 0 in an empty way
    std::vector<Cache::State> states_;
    u64 stored_at_ = first_time;
    bool has_untimed_change_ = false;  // one that no timestamp shows
};

// Which way it is cannot be predicted, so every way is tried, without a branch.
template <u32 Ways>
[[gnu::always_inline]] inline u32 FastCache::find(u64 block) const {
    const u32 first = first_way<Ways>(block);
    const u64* blocks = &blocks_[first];
    u32 found = absent;
#pragma GCC unroll 8
    for (u32 way = 0; way < (Ways != 0 ? Ways : ways_); way++) {
        found = blocks[way] == block ? way : found;
    }
    return found == absent ? absent : first + found;
}

template <u32 Ways>
[[gnu::always_inline]] inline u32 FastCache::choose_victim(u64 block) {
    const u32 first = first_way<Ways>(block);
    const u64* timestamps = &timestamps_[first];
    if constexpr (Ways == 0) {
        const u32 oldest = std::min_element(timestamps, timestamps + ways_) - timestamps;
        const bool draws = cache_->replacement() == Replacement::Random && timestamps[oldest] != 0;
        return first + (draws ? cache_->draw_way() : oldest);
    } else {
        // Each timestamp gets its way appended, so that the least of them names its way.
        u64 least = timestamps[0] * Ways;
#pragma GCC unroll 8
        for (u32 way = 1; way < Ways; way++) {
            least = std::min(least, timestamps[way] * Ways + way);
        }
        return first + least % Ways;
    }
}

}  // namespace cutaway::accelerator
