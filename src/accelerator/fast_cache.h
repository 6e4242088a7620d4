// A working copy of a first-level cache or TLB, in a form that makes a hit one store.
//
// hardware/cache.h keeps each set in order of use, so a hit must move lines about. Here each line stays in its way, and
// has a timestamp of its last use instead; the victim is the line with the oldest. The copy is made when the
// accelerator meets a machine. Before anything else looks at the plain cache, the sets that changed are sorted by
// timestamp and put back.
#pragma once

#include <bit>

#include "accelerator/x64/set_vectors.h"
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

    // Eight ways make a group, which has all their timestamps, then all their blocks, and so on. So a vector can hold
    // one field of a whole set. A Way points at its timestamp.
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

    // `unused` stands in for the timestamps that hits must not change.
    void load(Cache& cache, u64& unused);
    void store(u64 now);

    // Set after set. They stay where they are until a cache of another size is loaded.
    u64 way_count() const { return way_count_; }
    Way way(u64 index) { return {&groups_.data()->words[0] + index / group * 4 * group + index % group}; }

    // With `Ways` other than 0, these are for an LRU cache with that many ways and a power of two of sets.
    bool is_lru_with(u32 ways) const {
        return is_lru_ && cache_->ways() == ways && std::has_single_bit(cache_->sets());
    }
    template <u32 Ways = 0>
    Way find(u64 block);  // or one that points nowhere
    template <u32 Ways = 0>
    Way choose_victim(u64 block);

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
    struct alignas(64) Group {
        std::array<u64, 4 * group> words;
    };

    Way way_in(u64 set, u32 number) { return way(set * cache_->ways() + number); }
    void store_set(u64 set);

    Cache* cache_ = nullptr;
    u64 set_mask_ = 0;
    bool is_lru_ = false;
    u64* unused_ = nullptr;
    u64 way_count_ = 0;
    std::vector<Group> groups_;
    u64 stored_at_ = first_time;
    bool has_untimed_change_ = false;  // one that no timestamp shows
};

template <u32 Ways>
FastCache::Way FastCache::find(u64 block) {
    if constexpr (Ways != 0) {
        const Way first = way((block & set_mask_) * Ways);
        const u32 found = find_word<Ways>(&first.block(), block);
        if (found == 0) return {};
        if (first.at == nullptr) __builtin_unreachable();
        return {first.at + std::countr_zero(found)};
    }
    const u64 set = cache_->set_of(block);
    for (u32 number = 0; number < cache_->ways(); number++) {
        if (way_in(set, number).block() == block) return way_in(set, number);
    }
    return {};
}

template <u32 Ways>
FastCache::Way FastCache::choose_victim(u64 block) {
    if constexpr (Ways != 0) {
        const Way first = way((block & set_mask_) * Ways);
        return {first.at + find_oldest<Ways>(first.at)};
    }
    const u64 set = cache_->set_of(block);
    Way oldest = way_in(set, 0);
    for (u32 number = 1; number < cache_->ways(); number++) {
        if (way_in(set, number).timestamp() < oldest.timestamp()) oldest = way_in(set, number);
    }
    const bool draws = cache_->replacement() == Replacement::Random && oldest.timestamp() != 0;
    return draws ? way_in(set, cache_->draw_way()) : oldest;
}

}  // namespace cutaway::accelerator
