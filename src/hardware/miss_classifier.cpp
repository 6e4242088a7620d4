#include "hardware/miss_classifier.h"

#include <bit>
#include <utility>

namespace cutaway {

inline void MissClassifier::unlink(u32 node) {
    ring_[ring_[node].older].newer = ring_[node].newer;
    ring_[ring_[node].newer].older = ring_[node].older;
}

inline void MissClassifier::link_as_newest(u32 node) {
    ring_[node].older = ring_[0].older;
    ring_[node].newer = 0;
    ring_[ring_[0].older].newer = node;
    ring_[0].older = node;
}

// Neighbouring blocks are used together, so each run of eight hashes as one and lies together in the table.
inline MissClassifier::Seen& MissClassifier::place_for(u64 block) {
    constexpr u64 run = 8;
    constexpr u64 golden_ratio = 0x9e37'79b9'7f4a'7c15;
    const u64 mask = seen_.size() - 1;
    u64 index = (block / run * golden_ratio >> std::countl_zero(mask)) + block % run;
    while (seen_[index & mask].is_used && seen_[index & mask].block != block) {
        index += run + 1;
    }
    return seen_[index & mask];
}

void MissClassifier::grow() {
    for (const Seen& seen : std::exchange(seen_, std::vector<Seen>(2 * seen_.size()))) {
        if (seen.is_used) place_for(seen.block) = seen;
    }
}

bool MissClassifier::note_seen(u64 block) {
    Seen& seen = place_for(block);
    if (seen.is_used) return false;
    seen = {block, 0, true};
    if (2 * ++seen_count_ > seen_.size()) grow();
    return true;
}

std::vector<u64> MissClassifier::held_blocks() const {
    std::vector<u64> blocks;
    for (u32 node = ring_[0].newer; node != 0; node = ring_[node].newer) {
        blocks.push_back(ring_[node].block);
    }
    return blocks;
}

MissKind MissClassifier::observe(u64 block) {
    const u32 newest = ring_[0].older;
    if (newest != 0 && ring_[newest].block == block) return MissKind::Conflict;

    Seen* seen = &place_for(block);
    const bool is_new = !seen->is_used && note_seen(block);
    if (is_new) seen = &place_for(block);  // the table may have grown
    u32& node = seen->last_node;
    const bool is_held = node != 0 && ring_[node].block == block;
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
