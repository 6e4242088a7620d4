#include "hardware/cache.h"

namespace cutaway {

// A search reads many ways at a time, so it may look past the end of a set. It cannot match there, since a block is
// only ever in its own set.
constexpr u32 overrun = 16;

constexpr u64 no_block = ~u64{0};

Cache::Cache(u64 sets, u32 ways, Replacement replacement)
    : sets_(sets),
      ways_(ways),
      is_indexed_by_bits_(std::has_single_bit(sets)),
      replacement_(replacement),
      blocks_(sets * ways + overrun, no_block),
      stamps_(sets * ways),
      states_(sets * ways + overrun),
      fingerprints_(sets * ways + overrun) {}

void Cache::prefetch(u64 block) const {
    const u64 first = set_of(block) * ways_;
    __builtin_prefetch(&fingerprints_[first]);
    for (const u64 way : {first, first + ways_ / 2}) {
        __builtin_prefetch(&blocks_[way]);
        __builtin_prefetch(&stamps_[way]);
    }
}

u32 Cache::choose_victim_slowly(u64 first) {
    const u64* stamps = &stamps_[first];
    const u64 oldest = first + (std::min_element(stamps, stamps + ways_) - stamps);
    if (replacement_ != Replacement::Random || states_[oldest] == State::Empty) return oldest;
    return first + random_.below(ways_);
}

void Cache::invalidate(u32 way) {
    states_[way] = State::Empty;
    blocks_[way] = no_block;
    stamps_[way] = 0;
}

void Cache::invalidate_all() {
    std::ranges::fill(states_, State::Empty);
    std::ranges::fill(blocks_, no_block);
    std::ranges::fill(stamps_, 0);
}

std::vector<u32> Cache::by_age(u64 set) const {
    std::vector<u32> ways;
    for (u64 way = set * ways_; way < (set + 1) * ways_; way++) {
        if (states_[way] != State::Empty) ways.push_back(way);
    }
    std::ranges::sort(ways, {}, [this](u32 way) { return stamps_[way]; });
    return ways;
}

bool Cache::operator==(const Cache& other) const {
    if (sets_ != other.sets_ || ways_ != other.ways_ || random_ != other.random_) return false;
    for (u64 set = 0; set < sets_; set++) {
        const std::vector<u32> order = by_age(set);
        if (order != other.by_age(set)) return false;
        if (std::ranges::any_of(order, [&](u32 way) { return line(way) != other.line(way); })) return false;
    }
    return true;
}

}  // namespace cutaway
