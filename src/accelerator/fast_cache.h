// A working copy of a first-level cache or TLB, in a form that makes a hit one store.
//
// hardware/cache.h keeps each set in order of use, so a hit must move lines about. Here each line stays in its way, and
// has a timestamp of its last use instead; the victim is the line with the oldest. The copy is made when the
// accelerator meets a machine. Before anything else looks at the plain cache, the sets that changed are sorted by
// timestamp and put back.
#pragma once

#include <bit>

#include "hardware/cache.h"

namespace cutaway::accelerator {

class FastCache {
public:
    // store() looks over all the timestamps, so a larger cache is better left to the plain model.
    static constexpr u64 most_lines = 1 << 16;
    static bool suits(const Cache* cache) { return cache != nullptr && cache->sets() * cache->ways() <= most_lines; }

    // The clocks start later than this, which leaves the earlier timestamps for the lines that load() finds.
    static constexpr u64 first_time = most_lines + 1;
    static constexpr u64 no_block = Cache::Line().block;

    struct Way {
        u64 timestamp = 0;  // 0 while it is empty
        u64 block = no_block;
        u64 entries = 0;  // those of the soft TLB that rest on this way, in whatever form its user likes
        bool is_dirty = false;
    };

    // `unused` stands in for the timestamps that hits must not change.
    void load(Cache& cache, u64& unused);
    void store(u64 now);

    // They stay where they are until a cache of another size is loaded.
    std::span<Way> ways() { return ways_; }

    // With `Ways` other than 0, these are for an LRU cache with that many ways and a power of two of sets.
    bool is_lru_with(u32 ways) const {
        return is_lru_ && cache_->ways() == ways && std::has_single_bit(cache_->sets());
    }
    template <u32 Ways = 0>
    std::span<Way> set_of(u64 block);
    template <u32 Ways = 0>
    Way* find(u64 block);
    template <u32 Ways = 0>
    Way& choose_victim(u64 block);

    // Where a hit stores the time.
    template <bool IsLru>
    u64* timestamp(Way& way) {
        return IsLru || is_lru_ ? &way.timestamp : unused_;
    }

    template <bool IsLru>
    void mark_dirty(Way& way) {
        way.is_dirty = true;
        if (!IsLru && !is_lru_) has_untimed_change_ = true;
    }

    // For these two, the kernel has already done the same to the plain cache.
    void invalidate(u64 block);
    void invalidate_all();

private:
    void store_set(u64 set);

    Cache* cache_ = nullptr;
    u64 set_mask_ = 0;
    bool is_lru_ = false;
    u64* unused_ = nullptr;
    std::vector<Way> ways_;  // set after set
    u64 stored_at_ = first_time;
    bool has_untimed_change_ = false;  // one that no timestamp shows
};

template <u32 Ways>
[[gnu::always_inline]] inline std::span<FastCache::Way> FastCache::set_of(u64 block) {
    if (Ways != 0) return {&ways_[(block & set_mask_) * Ways], Ways};
    return {&ways_[cache_->set_of(block) * cache_->ways()], cache_->ways()};
}

template <u32 Ways>
[[gnu::always_inline]] inline FastCache::Way* FastCache::find(u64 block) {
    const std::span<Way> set = set_of<Ways>(block);
    const size_t size = set.size();
#pragma GCC unroll 8
    for (size_t way = 0; way < size; way++) {
        if (set[way].block == block) return &set[way];
    }
    return nullptr;
}

// A key is a timestamp with its way appended, so the least of them names its way. They meet in pairs, as in a
// tournament, which the host can play several matches of at once.
template <u32 Ways, u32 First, u32 Count>
[[gnu::always_inline]] inline u64 least_key(const FastCache::Way* set) {
    if constexpr (Count == 1) {
        return set[First].timestamp * Ways + First;
    } else {
        const u64 left = least_key<Ways, First, Count / 2>(set);
        const u64 right = least_key<Ways, First + Count / 2, Count / 2>(set);
        return static_cast<i64>(left) < static_cast<i64>(right) ? left : right;
    }
}

template <u32 Ways>
[[gnu::always_inline]] inline FastCache::Way& FastCache::choose_victim(u64 block) {
    const std::span<Way> set = set_of<Ways>(block);
    if constexpr (Ways == 0) {
        Way& oldest = *std::ranges::min_element(set, {}, &Way::timestamp);
        const bool draws = cache_->replacement() == Replacement::Random && oldest.timestamp != 0;
        return draws ? set[cache_->draw_way()] : oldest;
    } else {
        return set[least_key<Ways, 0, Ways>(set.data()) % Ways];
    }
}

}  // namespace cutaway::accelerator
