// A set-associative cache of numbered blocks: memory lines, or pages for a TLB. It tracks which blocks are present
// and holds no data. Block b belongs to set b mod sets. Ways are numbered across the whole cache, set after set.
//
// Each way has a time stamp, and the victim is the way with the oldest. A hit is therefore a single store, which
// compiled code does for itself through stamp_to_refresh(). Only the order of the stamps matters.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "base/bits.h"
#include "base/random.h"
#include "hardware/aligned_vector.h"
#include "hardware/config.h"

namespace cutaway {

class Cache {
public:
    static constexpr u32 absent = ~u32{0};
    enum class State : u8 { Empty, Clean, Dirty };

    struct Line {
        u64 block = 0;
        State state = State::Empty;

        bool operator==(const Line&) const = default;
    };

    Cache(u64 sets, u32 ways, Replacement replacement);

    u64 sets() const { return sets_; }
    u32 ways() const { return ways_; }
    u64 set_of(u64 block) const { return is_indexed_by_bits_ ? block & (sets_ - 1) : block % sets_; }
    Line line(u32 way) const { return {blocks_[way], states_[way]}; }

    // The way that holds the block, or `absent`.
    u32 find(u64 block) const;

    // Asks the host for the part of the tables that the block will need.
    void prefetch(u64 block) const;

    // `now` is at least 1, and grows from one use to the next.
    void refresh(u32 way, u64 now) {
        if (replacement_ == Replacement::Lru) stamps_[way] = now;
    }

    // Where refresh() would store, or `unused` if hits do not affect replacement.
    u64* stamp_to_refresh(u32 way, u64& unused) { return replacement_ == Replacement::Lru ? &stamps_[way] : &unused; }

    // The way that the block would replace: an empty one if its set has any.
    u32 choose_victim(u64 block);

    void fill(u32 way, u64 block, u64 now);
    void mark_dirty(u32 way) { states_[way] = State::Dirty; }
    void invalidate(u32 way);
    void invalidate_all();

    // The ways of a set that hold a block, the next victim first.
    std::vector<u32> by_age(u64 set) const;

    bool operator==(const Cache& other) const;

    // A byte of each block's hash, so that one 64-bit comparison rules out eight ways.
    enum class Fingerprint : u8 {};
    static constexpr u64 fingerprint_multiplier = 0x9e3779b97f4a7c15;

    // For compiled code that does the work of this class. Each is indexed by way.
    struct Arrays {
        u64* blocks;  // all ones in an empty way
        u64* stamps;
        State* states;
        Fingerprint* fingerprints;
    };
    Arrays arrays() { return {blocks_.data(), stamps_.data(), states_.data(), fingerprints_.data()}; }

private:
    static u64 fingerprint(u64 block) { return (block * fingerprint_multiplier) >> 56; }

    template <unsigned Ways>
    static u32 oldest_of(const u64* stamps);
    u32 choose_victim_slowly(u64 first);

    u64 sets_;
    u32 ways_;
    bool is_indexed_by_bits_;
    Replacement replacement_;
    AlignedVector<u64> blocks_;
    AlignedVector<u64> stamps_;  // 0 in an empty way
    std::vector<State> states_;
    AlignedVector<Fingerprint> fingerprints_;
    Random random_;
};

[[gnu::always_inline]] inline u32 Cache::find(u64 block) const {
    constexpr u64 each_byte = 0x0101010101010101;
    const u64 wanted = fingerprint(block) * each_byte;
    const u64 first = set_of(block) * ways_;
    for (u64 group = first; group < first + ways_; group += 8) {
        // A matching byte becomes zero, and subtracting one from a zero byte sets its top bit.
        const u64 difference = load<u64>(&fingerprints_[group]) ^ wanted;
        for (u64 matches = (difference - each_byte) & ~difference & (each_byte << 7); matches != 0;
             matches &= matches - 1) {
            const u64 way = group + static_cast<unsigned>(std::countr_zero(matches)) / 8;
            if (blocks_[way] == block && states_[way] != State::Empty) return way;
        }
    }
    return absent;
}

// Finds the least stamp without a branch to mispredict. Each stamp gets its way number appended, so that the least
// one names its way. Positive doubles sort as their bits do, and hosts have a vector minimum for doubles.
template <unsigned Ways>
[[gnu::always_inline]] inline u32 Cache::oldest_of(const u64* stamps) {
    using Words [[gnu::vector_size(16)]] = u64;
    using Doubles [[gnu::vector_size(16)]] = double;
    constexpr u64 exponent = u64{1} << 62;
    const auto keys = [stamps](u64 way) {
        return std::bit_cast<Doubles>(load<Words>(stamps + way) << 4 | Words{exponent | way, exponent | (way + 1)});
    };
    Doubles least = keys(0);
#pragma GCC unroll 8
    for (unsigned way = 2; way < Ways; way += 2) {
        const Doubles next = keys(way);
        least = next < least ? next : least;
    }
    const auto pair = std::bit_cast<Words>(least);
    return std::min<u64>(pair[0], pair[1]) % 16;
}

[[gnu::always_inline]] inline u32 Cache::choose_victim(u64 block) {
    const u64 first = set_of(block) * ways_;
    if (replacement_ != Replacement::Random) [[likely]] {
        if (ways_ == 4) return first + oldest_of<4>(&stamps_[first]);
        if (ways_ == 8) return first + oldest_of<8>(&stamps_[first]);
        if (ways_ == 16) return first + oldest_of<16>(&stamps_[first]);
    }
    return choose_victim_slowly(first);
}

[[gnu::always_inline]] inline void Cache::fill(u32 way, u64 block, u64 now) {
    blocks_[way] = block;
    stamps_[way] = now;
    states_[way] = State::Clean;
    fingerprints_[way] = static_cast<Fingerprint>(fingerprint(block));
}

}  // namespace cutaway
