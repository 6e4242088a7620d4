#include "accelerator/packed_cache.h"

#include <utility>

namespace cutaway::accelerator {

// The tag of all ones stands for an empty line.
bool PackedCache::suits(const Cache& cache, u64 block_count) {
    const u32 ways = cache.ways();
    return (ways == 4 || ways == 8 || ways == 16) && cache.replacement() == Replacement::Lru &&
           std::has_single_bit(cache.sets()) && block_count / cache.sets() < ~u32{0} / (2 * ways);
}

void PackedCache::attach(Cache& cache) {
    for (const auto& [set, words] : std::exchange(loaded_sets_, {})) {
        std::ranges::fill(words, 0);
    }
    cache_ = &cache;
    if (std::exchange(line_count_, cache.all_lines().size()) != cache.all_lines().size()) {
        pages_.emplace(line_count_ * sizeof(u32), HostPages::Use::DenseData);
    }
}

void PackedCache::load(u64 set) {
    const u32 ways = cache_->ways();
    u32* word = lines_of(set);
    loaded_sets_.emplace_back(set, std::span(word, ways));
    for (const Cache::Line& line : cache_->lines(set)) {
        const u32 tag = line.state == Cache::State::Empty ? ~u32{0} : line.block >> std::countr_zero(cache_->sets());
        *word++ = tag * 2 * ways | (line.state == Cache::State::Dirty ? ways : 0) | line.way;
    }
}

void PackedCache::store() {
    const u32 ways = cache_->ways();
    const unsigned tag_shift = std::bit_width(ways);
    for (const auto& [set, words] : loaded_sets_) {
        u32* next = words.data();
        for (Cache::Line& line : cache_->lines(set)) {
            const u32 word = std::exchange(*next++, 0);
            line = {.way = word & (ways - 1)};
            if (word >> tag_shift == ~u32{0} >> tag_shift) continue;
            line.block = (word >> tag_shift) * cache_->sets() + set;
            line.state = (word & ways) != 0 ? Cache::State::Dirty : Cache::State::Clean;
        }
    }
    loaded_sets_.clear();
}

}  // namespace cutaway::accelerator
