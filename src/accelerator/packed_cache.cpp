#include "accelerator/packed_cache.h"

#include <bit>

namespace cutaway::accelerator {

// The tag of all ones stands for an empty line.
bool PackedCache::suits(const Cache& cache, u64 block_count) {
    const u32 ways = cache.ways();
    return (ways == 4 || ways == 8 || ways == 16) && cache.replacement() == Replacement::Lru &&
           std::has_single_bit(cache.sets()) && block_count / cache.sets() < ~u32{0} / (2 * ways);
}

void PackedCache::attach(Cache& cache) {
    if (is_loaded_.size() != cache.sets() || ways_ != cache.ways()) {
        lines_ = std::make_unique_for_overwrite<u32[]>(cache.sets() * cache.ways());
    }
    cache_ = &cache;
    ways_ = cache.ways();
    tag_shift_ = std::bit_width(ways_);
    set_bits_ = std::countr_zero(cache.sets());
    set_mask_ = cache.sets() - 1;
    is_loaded_.assign(cache.sets(), {});
    loaded_sets_.clear();
}

void PackedCache::load(u32 set) {
    is_loaded_[set].value = true;
    loaded_sets_.push_back(set);
    u32* word = &lines_[set * ways_];
    for (const Cache::Line& line : cache_->lines(set)) {
        const bool is_empty = line.state == Cache::State::Empty;
        *word++ = (is_empty ? empty_word() : probe(line.block, line.state == Cache::State::Dirty).word) | line.way;
    }
}

void PackedCache::store() {
    for (const u32 set : loaded_sets_) {
        is_loaded_[set].value = false;
        const u32* word = &lines_[set * ways_];
        for (Cache::Line& line : cache_->lines(set)) {
            line = {.way = *word & (ways_ - 1)};
            if (*word < empty_word()) {
                line.block = block_of(*word, set);
                line.state = is_dirty(*word) ? Cache::State::Dirty : Cache::State::Clean;
            }
            word++;
        }
    }
    loaded_sets_.clear();
}

}  // namespace cutaway::accelerator
