// A working copy of a cache below the first level, packed so that a whole set fits in one or two of the host's vectors.
// A set is still in order of use, but each line is one 32-bit word:
//
//     |         tag         | dirty | way |
//
// A look-up is then one comparison of vectors, and one shuffle. A set is copied when it is first used, and store() puts
// those sets back. A cache that cannot be packed is used as it is.
#pragma once

#include <optional>

#include "accelerator/host_pages.h"
#include "accelerator/x64/set_vectors.h"
#include "hardware/cache.h"

namespace cutaway::accelerator {

class PackedCache {
public:
    // Blocks are numbered below `block_count`.
    void attach(Cache& cache, u64 block_count);
    void store();

    // For a snoop, as in FastCache.
    bool may_hold(u64 block) const;
    void store_set_of(u64 block);
    void load_set_of(u64 block);

    struct Outcome {
        u64 has_missed;  // 1 or 0
        u64 evicts_dirty_line = 0;
        u64 evicted = 0;
    };

    // A way into the cache for one batch. It is a value, so that its fields can stay in the host's registers. A set
    // takes so many lanes of a vector. The usual cache fills them all, is LRU, and has a power of two of sets.
    template <u32 Lanes, bool IsUsual>
    struct Port {
        static constexpr bool is_usual = IsUsual;
        static constexpr u32 dirty_bit = Lanes;
        static constexpr unsigned tag_shift = std::bit_width(Lanes);

        // For the block at this address, whose set is loaded. The host is quicker if it knows the size of a block.
        template <unsigned BlockBits = 0>
        Outcome use(u64 address, bool dirties, bool allocates = true) const {
            const u64 set = set_of(address >> BlockBits);
            u32* const first = IsUsual ? first_by_bits<BlockBits>(address) : lines + set * Lanes;
            const u64 tag = has_set_bits() ? address >> (BlockBits + set_bits) : (address >> BlockBits) / sets;
            const u32 word = static_cast<u32>(tag) << tag_shift | (dirties ? dirty_bit : 0);
            const bool is_newest_and_dirty = dirties && (first[0] ^ word) < dirty_bit;
            if (is_newest_and_dirty) return {0};  // so a stream of stores is quick
            if (!IsUsual && (!is_lru || !allocates)) {
                const u32 matches = find_in_packed_set<Lanes>(first, word);
                if (matches == 0 && !allocates) return {1};
                if (matches != 0 && !is_lru) {
                    first[std::countr_zero(matches)] |= word & dirty_bit;
                    return {0};
                }
            }
            if constexpr (IsUsual) {
                const u32 last = first[Lanes - 1];
                const SetChange& change = use_full_set<Lanes>(first, word);
                return {change.has_missed, last & change.evicted_dirty_bit, (last >> tag_shift) * sets + set};
            }
            const u32 old = use_packed_set<Lanes>(first, word, ways);
            const u64 has_missed = (old ^ word) >> tag_shift != 0;
            return {has_missed, has_missed & old / dirty_bit, (old >> tag_shift) * sets + set};
        }

        bool is_all_loaded() const { return cache.loaded_sets_.size() == sets; }
        void load(u64 block) const {
            const u32* const first = lines + set_of(block) * Lanes;
            if (first[0] == first[1]) cache.load(set_of(block));
        }
        void prefetch(u64 block) const { __builtin_prefetch(lines + set_of(block) * Lanes); }

        bool has_set_bits() const { return IsUsual || (sets & (sets - 1)) == 0; }
        u64 set_of(u64 block) const { return has_set_bits() ? block & (sets - 1) : block % sets; }
        template <unsigned BlockBits>
        u32* first_by_bits(u64 address) const {
            constexpr unsigned set_size = Lanes * sizeof(u32);
            const u64 offset = std::rotr(address, int{BlockBits} - std::countr_zero(set_size)) & (sets - 1) * set_size;
            return reinterpret_cast<u32*>(reinterpret_cast<u8*>(lines) + offset);
        }

        PackedCache& cache;
        u32* lines = cache.lines_of(0);
        u64 sets = cache.cache_->sets();
        unsigned set_bits = std::countr_zero(sets);
        u32 ways = cache.cache_->ways();
        bool is_lru = cache.cache_->replacement() == Replacement::Lru;
    };

    struct PlainPort {
        static constexpr bool is_usual = false;

        template <unsigned BlockBits = 0>
        Outcome use(u64 address, bool dirties, bool allocates = true) const {
            return use_block(address >> BlockBits, dirties, allocates);
        }
        Outcome use_block(u64 block, bool dirties, bool allocates) const;
        static bool is_all_loaded() { return true; }
        void load(u64 /*block*/) const {}
        void prefetch(u64 /*block*/) const {}

        Cache& cache;
    };

    // Calls `serve` with a port. It is a usual one only if the caller allows that.
    void open(bool may_be_usual, auto serve) {
        if (lanes_ == 0) return serve(PlainPort{*cache_});
        if (lanes_ == 4) return open_with<4>(may_be_usual, serve);
        if (lanes_ == 8) return open_with<8>(may_be_usual, serve);
        open_with<16>(may_be_usual, serve);
    }

private:
    template <u32 Lanes>
    WITH_HOST_VECTORS void open_with(bool may_be_usual, auto serve) {
        if (may_be_usual && is_usual_) return serve(Port<Lanes, true>{*this});
        serve(Port<Lanes, false>{*this});
    }
    [[gnu::noinline]] void load(u64 set);
    void load_set(u64 set);
    void store_set(u64 set);
    bool is_loaded(u64 set) const { return lanes_ != 0 && lines_of(set)[0] != lines_of(set)[1]; }
    u32* lines_of(u64 set) const { return reinterpret_cast<u32*>(pages_->data()) + set * lanes_; }

    Cache* cache_ = nullptr;
    u32 lanes_ = 0;  // zero if it is not packed
    bool is_usual_ = false;
    std::optional<HostPages> pages_;  // a set that is not loaded is all zeros, where otherwise its lanes would differ
    std::vector<u64> loaded_sets_;
};

}  // namespace cutaway::accelerator
