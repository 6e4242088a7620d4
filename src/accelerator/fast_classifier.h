// Working copies of a MissClassifier. Both keep each block's last use in a flat table, where the plain one searches a
// hash table and moves the nodes of a list.
#pragma once

#include <optional>
#include <utility>

#include "accelerator/context.h"
#include "accelerator/host_pages.h"
#include "hardware/miss_classifier.h"

namespace cutaway::accelerator {

// For a level below the first, which sees every access. Each use gets a serial number, and a bitmap marks the uses that
// are still their block's last. The fully associative cache holds a block if its last use is at least `oldest_`, and to
// drop the oldest block is to scan for the first mark.
class BatchClassifier {
public:
    // Blocks are numbered below `block_count`.
    void load(MissClassifier& plain, u64 block_count);
    void store();

    void prefetch(u64 block) { __builtin_prefetch(&last_use(block)); }

    MissKind observe(u64 block) {
        if (next_ - oldest_ == ring_size_ - 64) renumber();
        const u64 before = last_use(block);
        append(block);
        if (before >= oldest_) {
            word_of(before) &= ~(u64{1} << before % 64);
            return MissKind::Conflict;
        }
        if (held_ == plain_->capacity()) {
            drop_oldest();
        } else {
            held_++;
        }
        return before == 0 && plain_->note_seen(block) ? MissKind::Cold : MissKind::Capacity;
    }

private:
    u64& last_use(u64 block) { return reinterpret_cast<u64*>(last_uses_->data())[block]; }
    u64& block_of(u64 use) { return reinterpret_cast<u64*>(ring_->data())[use & (ring_size_ - 1)]; }
    u64& word_of(u64 use) { return is_last_[(use & (ring_size_ - 1)) / 64]; }

    void append(u64 block) {
        last_use(block) = next_;
        block_of(next_) = block;
        word_of(next_) |= u64{1} << next_ % 64;
        next_++;
    }

    void drop_oldest() {
        while (word_of(oldest_) == 0) {
            oldest_ = align_up(oldest_ + 1, 64);
        }
        u64& word = word_of(oldest_);
        oldest_ = align_down(oldest_, 64) + std::countr_zero(word) + 1;
        word &= word - 1;
    }

    std::vector<u64> held_blocks();
    [[gnu::noinline]] void renumber();

    MissClassifier* plain_ = nullptr;
    std::optional<HostPages> last_uses_;
    std::optional<HostPages> ring_;  // the block of each use from the oldest on
    std::vector<u64> is_last_;
    u64 ring_size_ = 0;
    u64 oldest_ = 1;
    u64 next_ = 1;
    u64 held_ = 0;
};

// For a first level, which is not told of hits, so its order of the blocks may be stale. Before it drops the oldest
// block, it reads that block's real timestamp in the FastCache, and puts it back if it has been used since. A dropped
// block loses its entry in the soft TLB, so that its next use is seen.
//
// An LRU cache holds the blocks that were used last, no matter when it drops the others. So new blocks are only put on
// a list, and room is made for them all at once: when a miss asks about a block that is held, or the list is full.
class LazyClassifier {
public:
    LazyClassifier(const FastCache& cache, ClassifierState& state) : cache_(cache), state_(state) {}

    void load(MissClassifier& plain, u64 block_count);
    void store();

    // It calls `evict` with each way whose entry must be cleared. The kind is right only for an access that missed.
    template <Path P, u32 Ways>
    MissKind observe(u64 block, u64 now, bool has_missed, auto evict);

    // The FastCache is about to forget the way's timestamp.
    void note_eviction(FastCache::Way way) {
        if (way.timestamp() >= FastCache::first_time) last_use(way.block()) = way.timestamp();
    }

private:
    using Use = TimingWheel::Entry;

    u64& last_use(u64 block) { return state_.last_uses[block]; }
    u64 true_last_use(u64 block, FastCache::Way way) {
        return std::max(last_use(block), way.timestamp() & mask_if(way.block() == block));
    }
    static u64 mask_if(bool condition) { return -u64{condition}; }

    std::span<const Use> arrivals() const { return std::span(state_.arrivals).first(state_.arrival_count); }
    template <Path P, u32 Ways>
    void make_room(auto evict);

    const FastCache& cache_;
    ClassifierState& state_;
    MissClassifier* plain_ = nullptr;
    std::optional<HostPages> last_uses_;
    TimingWheel held_;  // all but the arrivals
};

template <Path P, u32 Ways>
MissKind LazyClassifier::observe(u64 block, u64 now, bool has_missed, auto evict) {
    const bool is_in_doubt = has_missed && last_use(block) >= state_.oldest_use && state_.arrival_count > 0;
    if (is_in_doubt || state_.arrival_count == ClassifierState::most_arrivals) make_room<P, Ways>(evict);
    const u64 before = std::exchange(last_use(block), now);
    if (before >= state_.oldest_use) return MissKind::Conflict;
    state_.arrivals[state_.arrival_count++] = {now, block};
    return before == 0 && plain_->note_seen(block) ? MissKind::Cold : MissKind::Capacity;
}

// Each round takes as many blocks as must go, and puts back those that turn out to have been used since. The host
// cannot predict which those are, so the loop has no branch on it.
template <Path P, u32 Ways>
void LazyClassifier::make_room(auto evict) {
    held_.add(arrivals());
    state_.arrival_count = 0;
    std::array<Use, ClassifierState::most_arrivals> taken;
    std::array<u64*, ClassifierState::most_arrivals + 1> dropped_ways;
    size_t drop_count = 0;
    const FastCache cache = cache_;  // a copy, whose fields can stay in registers
    u64 last_dropped = state_.oldest_use - 1;
    while (held_.size() > plain_->capacity()) {
        size_t stay_count = 0;
        for (const auto [known, block] : held_.take(std::span(taken).first(held_.size() - plain_->capacity()))) {
            const FastCache::Way way = cache.find_or_other<P, Ways>(block);
            const u64 used = true_last_use(block, way);
            last_use(block) = used;
            taken[stay_count] = {used, block};
            stay_count += u64{used != known};
            last_dropped = std::max(last_dropped, known & mask_if(used == known));
            dropped_ways[drop_count] = way.at;
            drop_count += u64{way.block() == block} & u64{used == known};
        }
        held_.add(std::span(taken).first(stay_count));
    }
    state_.oldest_use = last_dropped + 1;
    for (u64* const way : std::span(dropped_ways).first(drop_count)) {
        evict(FastCache::Way{way});
    }
}

}  // namespace cutaway::accelerator
