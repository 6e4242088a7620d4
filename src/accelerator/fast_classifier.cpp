#include "accelerator/fast_classifier.h"

namespace cutaway::accelerator {

void FastClassifier::load(MissClassifier& plain, u64 block_count) {
    plain_ = &plain;
    order_.clear();
    last_uses_.emplace(block_count * sizeof(u64), HostPages::Use::SparseData);
    for (const u64 block : plain.held_blocks()) {
        last_use(block) = order_.size() + 1;
        order_.push_back({last_use(block), block});
    }
}

// To observe all the held blocks, in order, leaves the plain classifier with just those.
void FastClassifier::store() {
    for (Held& held : order_) {
        held.known_use = true_last_use(held.block, cache_.find<Path::Scalar, 0>(held.block));
    }
    std::ranges::sort(order_, {}, &Held::known_use);
    for (const Held& held : order_) {
        plain_->observe(held.block);
    }
}

void FastClassifier::put_in_place(Held held) {
    if (held.known_use > order_.back().known_use) return order_.push_back(held);
    order_.insert(std::ranges::upper_bound(order_, held.known_use, {}, &Held::known_use), held);
}

}  // namespace cutaway::accelerator
