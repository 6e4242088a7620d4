#include "hardware/miss_classifier.h"

namespace cutaway {

void MissClassifier::unlink(u32 node) {
    ring_[ring_[node].older].newer = ring_[node].newer;
    ring_[ring_[node].newer].older = ring_[node].older;
}

void MissClassifier::link_as_newest(u32 node) {
    ring_[node].older = ring_[0].older;
    ring_[node].newer = 0;
    ring_[ring_[0].older].newer = node;
    ring_[0].older = node;
}

MissKind MissClassifier::observe(u64 block) {
    const u32 newest = ring_[0].older;
    if (newest != 0 && ring_[newest].block == block) return MissKind::Conflict;

    const auto [place, is_new] = last_node_.try_emplace(block, 0);
    u32& node = place->second;
    const bool is_held = !is_new && ring_[node].block == block;
    if (is_held) {
        unlink(node);
    } else if (ring_.size() > capacity_) {
        node = ring_[0].newer;
        unlink(node);
    } else {
        node = ring_.size();
        ring_.emplace_back();
    }
    ring_[node].block = block;
    link_as_newest(node);

    if (is_new) return MissKind::Cold;
    return is_held ? MissKind::Conflict : MissKind::Capacity;
}

}  // namespace cutaway
