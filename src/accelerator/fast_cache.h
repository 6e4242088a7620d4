// A working copy of a first-level cache or TLB, in a form that makes a hit one store.
//
// hardware/cache.h keeps each set in order of use, so a hit must move lines about. Here each line stays in its way, and
// has a timestamp of its last use instead; the victim is the line with the oldest. The copy is made when the
// accelerator meets a machine. Before anything else looks at the plain cache, the sets that changed are sorted by
// timestamp and put back.
#pragma once

#include <bit>

#include "accelerator/x64/set_vectors.h"
#include "base/bits.h"
#include "hardware/cache.h"

namespace cutaway::accelerator {

class FastCache {
public:
    // store() looks over all the timestamps, so a larger cache is better left to the plain model.
    static constexpr u64 most_lines = 1 << 14;
    static bool suits(const HierarchyConfig& config, TlbLevel first_tlb, CacheLevel first_cache) {
        const std::optional<TlbConfig>& tlb = config.tlbs[first_tlb];
        const std::optional<CacheConfig>& cache = config.caches[first_cache];
        const auto fits = [](u64 sets, u32 ways) { return sets * align_up(ways, group) <= most_lines; };
        return tlb && cache && fits(tlb->entries / tlb->ways, tlb->ways) && fits(cache->sets(), cache->ways) &&
               !config.classify_misses;
    }

    // The clocks start later than this, which leaves the earlier timestamps for the lines that load() finds.
    static constexpr u64 first_time = most_lines + 1;
    static constexpr u64 no_block = Cache::Line().block;

    // Up to eight ways of a set make a group, which has all their timestamps, then all their blocks, and so on. So a
    // vector can hold one field of a whole set. A Way points at its timestamp.
    static constexpr u64 group = 8;
    struct Way {
        u64& timestamp() const { return at[0]; }  // 0 while it is empty
        u64& block() const { return at[group]; }
        u64& entries() const { return at[2 * group]; }  // those of the soft TLB that rest on it, in any form
        u64& is_dirty() const { return at[3 * group]; }

        void fill(u64 now, u64 new_block) const {
            timestamp() = now;
            block() = new_block;
            entries() = is_dirty() = 0;
        }

        u64* at = nullptr;
    };

    // The copy is kept in the `storage`. `unused` stands in for the timestamps that hits must not change.
    using Storage = std::array<u64, 4 * most_lines>;
    FastCache(Storage& storage, u64& unused) : storage_(storage), unused_(&unused) {}

    void load(Cache& cache);
    void store(u64 now);

    // Set after set, each filled up to whole groups.
    u64 way_count() const { return way_count_; }
    Way way(u64 index) { return {storage_.data() + index / group * 4 * group + index % group}; }

    // With `Ways` other than 0, these are for an LRU cache with that many ways and a power of two of sets.
    bool is_lru_with(u32 ways) const {
        return is_lru_ && cache_->ways() == ways && std::has_single_bit(cache_->sets());
    }
    struct Search {
        u64 block;
        Way way;  // that holds the block; or else the victim, if one was asked for
        bool hits;
    };
    template <u32 Ways = 0>
    Search search(u64 block, bool wants_victim = true);

    // Where a hit stores the time.
    template <bool IsLru>
    u64* timestamp(Way way) {
        return IsLru || is_lru_ ? way.at : unused_;
    }

    template <bool IsLru>
    void mark_dirty(Way way) {
        way.is_dirty() = 1;
        if (!IsLru && !is_lru_) has_untimed_change_ = true;
    }

    // For these two, the kernel has already done the same to the plain cache.
    void invalidate(u64 block);
    void invalidate_all();

private:
    Way way_in(u64 set, u32 number) { return way(set * align_up(cache_->ways(), group) + number); }
    void store_set(u64 set);

    Storage& storage_;
    u64* unused_;
    Cache* cache_ = nullptr;
    u64 set_mask_ = 0;
    bool is_lru_ = false;
    u64 way_count_ = 0;
    u64 stored_at_ = first_time;
    bool has_untimed_change_ = false;  // one that no timestamp shows
};

// A key is a timestamp with its way appended, so the least of them names its way. They meet in pairs, as in a
// tournament, which the host can play several matches of at once.
template <u32 First, u32 Count>
i64 least_key(const u64* timestamps) {
    if constexpr (Count == 1) {
        return timestamps[First] * FastCache::group + First;
    } else {
        const i64 left = least_key<First, Count / 2>(timestamps);
        const i64 right = least_key<First + Count / 2, Count / 2>(timestamps);
        return left < right ? left : right;
    }
}

template <u32 Ways>
FastCache::Search FastCache::search(u64 block, bool wants_victim) {
    if constexpr (Ways != 0) {
        const Way first = way((block & set_mask_) * group);
        const u32 found = find_word<Ways>(&first.block(), block);
        const u32 number = found != 0 ? std::countr_zero(found) : least_key<0, Ways>(first.at) & (group - 1);
        return {block, {first.at + number}, found != 0};
    }
    const u64 set = cache_->set_of(block);
    Way oldest = way_in(set, 0);
    for (u32 number = 0; number < cache_->ways(); number++) {
        const Way way = way_in(set, number);
        if (way.block() == block) return {block, way, true};
        if (way.timestamp() < oldest.timestamp()) oldest = way;
    }
    if (!wants_victim) return {block, {}, false};
    const bool draws = cache_->replacement() == Replacement::Random && oldest.timestamp() != 0;
    return {block, draws ? way_in(set, cache_->draw_way()) : oldest, false};
}

}  // namespace cutaway::accelerator
