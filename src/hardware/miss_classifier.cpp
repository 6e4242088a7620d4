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

inline MissClassifier::Run& MissClassifier::place_for(u64 run_number) {
    constexpr u64 golden_ratio = 0x9e37'79b9'7f4a'7c15;
    const u64 mask = runs_.size() - 1;
    u64 index = run_number * golden_ratio >> std::countl_zero(mask);
    while (runs_[index].number != run_number && runs_[index].number != no_run) {
        index = (index + 1) & mask;
    }
    return runs_[index];
}

u32& MissClassifier::last_node_of(u64 block) {
    if (2 * run_count_ >= runs_.size()) {
        for (const Run& run : std::exchange(runs_, std::vector<Run>(2 * runs_.size()))) {
            if (run.number != no_run) place_for(run.number) = run;
        }
    }
    Run& run = place_for(block / run_length);
    if (std::exchange(run.number, block / run_length) == no_run) {
        run.last_nodes.fill(never_seen);
        run_count_++;
    }
    return run.last_nodes[block % run_length];
}

bool MissClassifier::note_seen(u64 block) {
    u32& node = last_node_of(block);
    if (node != never_seen) return false;
    node = 0;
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

    u32& node = last_node_of(block);
    const bool is_new = node == never_seen;
    const bool is_held = !is_new && node != 0 && ring_[node].block == block;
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
