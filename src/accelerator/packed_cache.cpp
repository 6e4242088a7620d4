#include "accelerator/packed_cache.h"

#include <utility>

namespace cutaway::accelerator {

// It stands for an empty line, and is in the lanes that a set does not need.
constexpr u32 no_tag = ~u32{0};

void PackedCache::attach(Cache& cache, u64 block_count) {
    for (const u64 set : std::exchange(loaded_sets_, {})) {
        std::fill_n(lines_of(set), lanes_, 0);
    }
    cache_ = &cache;
    lanes_ = std::max(std::bit_ceil(cache.ways()), 4U);
    is_usual_ = lanes_ == cache.ways() && cache.replacement() == Replacement::Lru && std::has_single_bit(cache.sets());
    const bool do_tags_fit = block_count / cache.sets() < no_tag / (2 * lanes_);
    if (!host_has_vectors() || lanes_ > 16 || !do_tags_fit || cache.replacement() == Replacement::Random) lanes_ = 0;

    const size_t size = cache.sets() * lanes_ * sizeof(u32);
    if (size != 0 && (!pages_ || pages_->size() != size)) pages_.emplace(size, HostPages::Use::DenseData);
}

void PackedCache::load(u64 set) {
    loaded_sets_.push_back(set);
    load_set(set);
}

void PackedCache::load_set(u64 set) {
    u32* word = lines_of(set);
    for (const Cache::Line& line : cache_->lines(set)) {
        const u32 tag = line.state == Cache::State::Empty ? no_tag : line.block / cache_->sets();
        *word++ = tag * 2 * lanes_ | (line.state == Cache::State::Dirty ? lanes_ : 0) | line.way;
    }
    for (u32 lane = cache_->ways(); lane < lanes_; lane++) {
        *word++ = no_tag * 2 * lanes_ | lane;
    }
}

void PackedCache::store_set(u64 set) {
    const unsigned tag_shift = std::bit_width(lanes_);
    const u32* next = lines_of(set);
    for (Cache::Line& line : cache_->lines(set)) {
        const u32 word = *next++;
        line = {.way = word & (lanes_ - 1)};
        if (word >> tag_shift == no_tag >> tag_shift) continue;
        line.block = (word >> tag_shift) * cache_->sets() + set;
        line.state = (word & lanes_) != 0 ? Cache::State::Dirty : Cache::State::Clean;
    }
}

void PackedCache::store() {
    for (const u64 set : loaded_sets_) {
        store_set(set);
        std::fill_n(lines_of(set), lanes_, 0);
    }
    loaded_sets_.clear();
}

bool PackedCache::may_hold(u64 block) const {
    const u64 set = cache_->set_of(block);
    if (!is_loaded(set)) return cache_->find(block) != nullptr;
    const u64 tag = block / cache_->sets();
    const auto has_tag = [&](u32 word) { return word >> std::bit_width(lanes_) == tag; };
    return std::any_of(lines_of(set), lines_of(set) + lanes_, has_tag) || cache_->find(block) != nullptr;
}

void PackedCache::store_set_of(u64 block) {
    if (is_loaded(cache_->set_of(block))) store_set(cache_->set_of(block));
}

void PackedCache::load_set_of(u64 block) {
    if (is_loaded(cache_->set_of(block))) load_set(cache_->set_of(block));
}

PackedCache::Outcome PackedCache::PlainPort::use_block(u64 block, bool dirties, bool allocates) const {
    Cache::Line* line = cache.use(block);
    Outcome outcome{line == nullptr ? 1U : 0U};
    if (line == nullptr && allocates) {
        const auto [inserted, victim] = cache.insert(block);
        line = &inserted;
        outcome = {1, victim.state == Cache::State::Dirty ? 1U : 0U, victim.block};
    }
    if (line != nullptr && dirties) line->state = Cache::State::Dirty;
    return outcome;
}

}  // namespace cutaway::accelerator
