#include "accelerator/fast_classifier.h"

namespace cutaway::accelerator {

void BatchClassifier::load(MissClassifier& plain, u64 block_count) {
    plain_ = &plain;
    ring_size_ = std::bit_ceil(4 * u64{plain.capacity()} + 128);
    last_uses_.emplace(block_count * sizeof(u64), HostPages::Use::SparseData);
    ring_.emplace(ring_size_ * sizeof(u64), HostPages::Use::SparseData);
    is_last_.assign(ring_size_ / 64, 0);
    oldest_ = next_;
    for (const u64 block : plain.held_blocks()) {
        append(block);
    }
    held_ = next_ - oldest_;
}

std::vector<u64> BatchClassifier::held_blocks() {
    std::vector<u64> blocks;
    for (u64 first = align_down(oldest_, 64); first < next_; first += 64) {
        for (const unsigned place : set_bits(word_of(first))) {
            blocks.push_back(block_of(first + place));
        }
    }
    return blocks;
}

// The ring is full of uses that no longer matter, so the rest close ranks.
void BatchClassifier::renumber() {
    const std::vector<u64> blocks = held_blocks();
    std::ranges::fill(is_last_, 0);
    oldest_ = next_;
    for (const u64 block : blocks) {
        append(block);
    }
}

// To observe all the held blocks, in order, leaves the plain classifier with just those.
void BatchClassifier::store() {
    for (const u64 block : held_blocks()) {
        plain_->observe(block);
    }
}

void LazyClassifier::load(MissClassifier& plain, u64 block_count) {
    constexpr u64 ticks_per_block = 64;  // a program that misses less often than that can afford the wheel's heap
    plain_ = &plain;
    held_ = TimingWheel(ticks_per_block * plain.capacity());
    last_uses_.emplace(block_count * sizeof(u64), HostPages::Use::SparseData);
    state_.last_uses = reinterpret_cast<u64*>(last_uses_->data());
    state_.oldest_use = 1;
    state_.arrival_count = 0;
    std::vector<Use> uses;
    for (const u64 block : plain.held_blocks()) {
        last_use(block) = FastCache::end_of_loaded_times + uses.size();
        uses.push_back({last_use(block), block});
    }
    held_.add(uses);
}

void LazyClassifier::store() {
    std::vector<Use> uses = held_.entries();
    std::ranges::copy(arrivals(), std::back_inserter(uses));
    for (Use& use : uses) {
        use.time = true_last_use(use.block, cache_.find_or_other<Path::Scalar, 0>(use.block));
    }
    std::ranges::sort(uses);
    for (const Use& use : uses) {
        plain_->observe(use.block);
    }
}

}  // namespace cutaway::accelerator
