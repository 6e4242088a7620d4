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

// The look-ups are compiled three times over: for the usual machine, with its shape and policies as constants; for any
// machine; and for a host without vectors.
enum class Path : u8 { Usual, General, Scalar };

class FastCache {
public:
    // store() looks over all the timestamps, so a larger cache is better left to the plain model.
    static constexpr u64 most_lines = 1 << 14;
    static constexpr u64 most_lines_of_all_cores = 1 << 16;
    static u64 lines_for(u64 sets, u32 ways) { return sets * align_up(ways, group); }

    // The lines that load() finds get the earliest timestamps, and the blocks that a classifier finds get the next. The
    // clocks start after both.
    static constexpr u64 end_of_loaded_times = most_lines + 2;
    static constexpr u64 first_time = end_of_loaded_times + most_lines;
    static constexpr u64 no_block = Cache::Line().block;

    // Eight ways of a set make a group, which has all their timestamps, then all their blocks, and so on. So a vector
    // can hold one field of a whole set. A Way points at its timestamp.
    static constexpr u64 group = 8;
    static constexpr u64 words_per_group = 4 * group;
    struct Way {
        static constexpr u64 dirty = u64{1} << 63;
        static constexpr size_t timestamp_field = 0;
        static constexpr size_t block_field = group;
        static constexpr size_t state_field = 2 * group;
        static constexpr size_t arrival_field = 3 * group;

        u64& timestamp() const { return at[timestamp_field]; }  // 0 while it is empty
        u64& block() const { return at[block_field]; }
        u64& arrival() const { return at[arrival_field]; }  // when it was filled, unless the cache is LRU

        // It names the entries of the soft TLB that rest on the way. In a cache, it also has the dirty bit.
        u64& state() const { return at[state_field]; }
        u32 entry() const { return state(); }
        void set_entry(u32 index) const { state() = (state() & dirty) | index; }
        u64 is_dirty() const { return state() / dirty; }

        template <Path P>
        void fill(u64 now, u64 new_block) const {
            timestamp() = now;
            block() = new_block;
            state() = 0;
            if (P != Path::Usual) arrival() = now;
        }

        u64* at = nullptr;
    };

    // Timestamps fill only every fourth of the host's lines. The group of words to spare shifts the next copy by one
    // line, so that the four copies' timestamps do not compete for the same sets of the host's cache.
    // Each core's copy is so many bytes into the storage.
    static constexpr u64 bytes_per_line = 4 * sizeof(u64);
    using Storage = std::array<u64, 4 * most_lines_of_all_cores + group>;
    FastCache(Storage& storage, u64 offset, bool has_dirty_bits)
        : storage_(storage.data() + offset / sizeof(u64)), has_dirty_bits_(has_dirty_bits) {}

    void load(Cache& cache);
    void store(u64 now);

    // For a snoop, which works on the plain cache. The block's set is stored before it and loaded after it, unless
    // neither the copy nor the plain cache has the block.
    bool may_hold(u64 block) const;
    void store_set_of(u64 block) { store_set(cache_->set_of(block)); }
    void load_set_of(u64 block) { load_set(cache_->set_of(block)); }

    // Set after set, each filled up to whole groups.
    u64 way_count() const { return way_count_; }
    Way way(u64 index) const { return {storage_ + index / group * words_per_group + index % group}; }

    bool is_lru_with(u32 ways) const {
        return is_lru_ && cache_->ways() == ways && std::has_single_bit(cache_->sets());
    }

    // On the usual path, the cache has `Ways` ways. The first gives a null way if the block is not there.
    template <Path P, u32 Ways>
    Way find(u64 block) const;
    template <Path P, u32 Ways>
    Way victim_for(u64 block);

    // As find(), but where the block is missing it gives some other way. On the usual path, that saves a branch.
    template <Path P, u32 Ways>
    Way find_or_other(u64 block) const {
        u64* const words = set_of<P>(block);
        if constexpr (P == Path::Usual) {
            return {words + std::countr_zero(find_word<Ways>(&Way{words}.block(), block)) % Ways};
        }
        const Way way = find<P, Ways>(block);
        return way.at != nullptr ? way : Way{words};
    }

    // For these two, the kernel has already done the same to the plain cache.
    void invalidate(u64 block);
    void invalidate_all();

private:
    template <Path P>
    u64* set_of(u64 block) const {
        if (P == Path::Usual) return storage_ + (block & set_mask_) * words_per_group;
        return storage_ + cache_->set_of(block) * groups_ * words_per_group;
    }
    Way way_in(u64 set, u32 number) const { return way(set * groups_ * group + number); }
    u64 age_of(Way way) const { return is_lru_ ? way.timestamp() : way.arrival(); }
    void load_set(u64 set);
    void store_set(u64 set);

    u64* storage_;
    bool has_dirty_bits_;
    u64 set_mask_ = 0;
    Cache* cache_ = nullptr;
    u64 groups_ = 0;     // in each set
    u64 way_count_ = 0;  // it is asked for after the plain cache has gone
    bool is_lru_ = false;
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

template <Path P, u32 Ways>
FastCache::Way FastCache::find(u64 block) const {
    u64* words = set_of<P>(block);
    for (u64 left = P == Path::Usual ? 1 : groups_; left > 0; left--, words += words_per_group) {
        const u64* blocks = &Way{words}.block();
        if constexpr (P == Path::Scalar) {
            const u64* found = std::find(blocks, blocks + group, block);
            if (found != blocks + group) return {words + (found - blocks)};
        } else {
            constexpr u32 lanes = P == Path::Usual ? Ways : group;
            const u32 found = find_word<lanes>(blocks, block);
            if (found != 0) return {words + std::countr_zero(found)};
        }
    }
    return {};
}

// The ways that only fill up a group have the latest of all timestamps.
template <Path P, u32 Ways>
FastCache::Way FastCache::victim_for(u64 block) {
    u64* words = set_of<P>(block);
    if constexpr (P == Path::Usual) return {words + (least_key<0, Ways>(words) & (group - 1))};

    const size_t ages = is_lru_ ? Way::timestamp_field : Way::arrival_field;
    Way oldest{words};
    for (u64 left = groups_; left > 0; left--, words += words_per_group) {
        const Way candidate{words + (least_key<0, group>(words + ages) & (group - 1))};
        oldest = candidate.at[ages] < oldest.at[ages] ? candidate : oldest;
    }
    const bool draws = cache_->replacement() == Replacement::Random && oldest.timestamp() != 0;
    return draws ? way_in(cache_->set_of(block), cache_->draw_way()) : oldest;
}

}  // namespace cutaway::accelerator
