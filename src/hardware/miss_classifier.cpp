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

bool MissClassifier::note_seen(u64 block) {
    const u64 bit = u64{1} << block % 64;
    u64& word = seen_[block / 64];
    const bool is_new = (word & bit) == 0;
    word |= bit;
    return is_new;
}

std::vector<u64> MissClassifier::held_blocks() const {
    std::vector<u64> blocks;
    for (u32 node = ring_[0].newer; node != 0; node = ring_[node].newer) {
        blocks.push_back(ring_[node].block);
    }
    return blocks;
}

MissKind MissClassifier::observe(u64 block) {
    const MissKind kind = use(block);
    return !invalidated_.empty() && invalidated_.erase(block) > 0 ? MissKind::Coherence : kind;
}

MissKind MissClassifier::use(u64 block) {
    const u32 newest = ring_[0].older;
    if (newest != 0 && ring_[newest].block == block) return MissKind::Conflict;
    if (const auto held = node_of_.find(block); held != node_of_.end()) {
        unlink(held->second);
        link_as_newest(held->second);
        return MissKind::Conflict;
    }

    // The block takes a new node, or else that of the oldest block.
    u32 node = ring_.size();
    if (node > capacity_) {
        node = ring_[0].newer;
        unlink(node);
        node_of_.erase(ring_[node].block);
    } else {
        ring_.emplace_back();
    }
    ring_[node].block = block;
    node_of_.emplace(block, node);
    link_as_newest(node);
    return note_seen(block) ? MissKind::Cold : MissKind::Capacity;
}

}  // namespace cutaway
