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
    plain_ = &plain;
    arrived_.clear();
    moved_.clear();
    last_uses_.emplace(block_count * sizeof(u64), HostPages::Use::SparseData);
    for (const u64 block : plain.held_blocks()) {
        last_use(block) = not_held + 1 + arrived_.size();
        arrived_.push_back({last_use(block), block});
    }
    held_ = arrived_.size();
}

void LazyClassifier::store() {
    arrived_.insert(arrived_.end(), moved_.begin(), moved_.end());
    moved_.clear();
    for (Held& held : arrived_) {
        held.known_use = true_last_use(held.block, cache_.find<Path::Scalar, 0>(held.block));
    }
    std::ranges::sort(arrived_, {}, &Held::known_use);
    for (const Held& held : arrived_) {
        plain_->observe(held.block);
    }
}

void LazyClassifier::push_moved(Held held) {
    moved_.push_back(held);
    std::ranges::push_heap(moved_, std::greater(), &Held::known_use);
}

// As std::pop_heap, but with no branch on which child is older, since the host cannot predict that.
LazyClassifier::Held LazyClassifier::pop_moved() {
    const Held oldest = moved_.front();
    size_t hole = 0;
    for (size_t child = 1; child + 1 < moved_.size(); child = 2 * hole + 1) {
        child += static_cast<size_t>(moved_[child + 1].known_use < moved_[child].known_use);
        moved_[hole] = moved_[child];
        hole = child;
    }
    moved_[hole] = moved_.back();
    moved_.pop_back();
    if (hole < moved_.size())
        std::ranges::push_heap(std::span(moved_).first(hole + 1), std::greater(), &Held::known_use);
    return oldest;
}

}  // namespace cutaway::accelerator
