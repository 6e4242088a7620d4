// A working copy of a first-level cache's MissClassifier, which is not told of hits.
//
// The classifier keeps the blocks of a fully associative cache in order of use. Here they are in order of the last use
// that it knows of. Only the oldest ever matters, so when one must go, the first is asked for its timestamp in the
// FastCache. If that is later, it takes its true place and the next is asked. A block that goes loses its entry in the
// soft TLB, so that its next use is seen.
#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "accelerator/fast_cache.h"
#include "accelerator/host_pages.h"
#include "hardware/miss_classifier.h"

namespace cutaway::accelerator {

class FastClassifier {
public:
    explicit FastClassifier(const FastCache& cache) : cache_(cache) {}

    // Blocks are numbered below `block_count`.
    void load(MissClassifier& plain, u64 block_count);
    void store();

    struct Observation {
        MissKind kind;
        FastCache::Way dropped;  // whose entry must be cleared, or null
    };
    template <Path P>
    Observation observe(u64 block, u64 now);

    // The FastCache is about to forget the way's timestamp.
    void note_eviction(FastCache::Way way) {
        if (way.timestamp() >= FastCache::first_time && last_use(way.block()) != 0) last_use(way.block()) = way.timestamp();
    }

private:
    struct Held {
        u64 known_use;
        u64 block;
    };

    // Zero for a block that is not held.
    u64& last_use(u64 block) { return reinterpret_cast<u64*>(last_uses_->data())[block]; }
    u64 true_last_use(u64 block, FastCache::Way way) {
        return way.at != nullptr && way.timestamp() >= FastCache::first_time ? way.timestamp() : last_use(block);
    }
    void put_in_place(Held held);

    const FastCache& cache_;
    MissClassifier* plain_ = nullptr;
    std::optional<HostPages> last_uses_;
    std::deque<Held> order_;  // oldest first
};

template <Path P>
FastClassifier::Observation FastClassifier::observe(u64 block, u64 now) {
    if (std::exchange(last_use(block), now) != 0) return {MissKind::Conflict};
    Observation observation{plain_->note_seen(block) ? MissKind::Cold : MissKind::Capacity};
    while (order_.size() == plain_->capacity()) {
        const Held first = order_.front();
        order_.pop_front();
        const FastCache::Way way = cache_.find<P, 0>(first.block);
        const u64 used = true_last_use(first.block, way);
        if (!order_.empty() && used > order_.front().known_use) {
            put_in_place({used, first.block});
        } else {
            last_use(first.block) = 0;
            observation.dropped = way;
        }
    }
    order_.push_back({now, block});
    return observation;
}

}  // namespace cutaway::accelerator
