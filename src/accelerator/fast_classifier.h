// Working copies of a MissClassifier. Both keep each block's last use in a flat table, where the plain one searches a
// hash table and moves the nodes of a list.
#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "accelerator/fast_cache.h"
#include "accelerator/host_pages.h"
#include "hardware/miss_classifier.h"

namespace cutaway::accelerator {

// For a level below the first, which sees every access. Uses are numbered, and a bit says of each whether it is still
// its block's last. The fully associative cache holds just the blocks whose last use is not before the oldest such bit.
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

// For a first level, which is not told of hits. So the blocks are in order of the last use that it knows of. Only the
// oldest ever matters, and when one must go, the first is asked for its timestamp in the FastCache. If that is later,
// it takes its true place and the next is asked. A block that goes loses its entry in the soft TLB, so that its next
// use is seen.
class LazyClassifier {
public:
    explicit LazyClassifier(const FastCache& cache) : cache_(cache) {}

    void load(MissClassifier& plain, u64 block_count);
    void store();

    struct Observation {
        MissKind kind;
        FastCache::Way dropped;  // whose entry must be cleared, or null
    };
    template <Path P, u32 Ways>
    Observation observe(u64 block, u64 now);

    // The FastCache is about to forget the way's timestamp.
    void note_eviction(FastCache::Way way) {
        if (way.timestamp() < FastCache::first_time) return;
        u64& last = last_use(way.block());
        last = last > not_held ? way.timestamp() : last;
    }

private:
    struct Held {
        u64 known_use;
        u64 block;
    };

    static constexpr u64 not_held = 1;  // as a last use; zero is for a block that this copy has never met

    u64& last_use(u64 block) { return reinterpret_cast<u64*>(last_uses_->data())[block]; }
    u64 true_last_use(u64 block, FastCache::Way way) {
        return way.at != nullptr && way.timestamp() >= FastCache::first_time ? way.timestamp() : last_use(block);
    }

    u64 first_arrived() const { return arrived_.empty() ? ~u64{0} : arrived_.front().known_use; }
    u64 first_moved() const { return moved_.empty() ? ~u64{0} : moved_.front().known_use; }
    void push_moved(Held held);
    Held pop_moved();

    const FastCache& cache_;
    MissClassifier* plain_ = nullptr;
    std::optional<HostPages> last_uses_;
    u64 held_ = 0;
    std::deque<Held> arrived_;  // oldest first
    std::vector<Held> moved_;   // a heap of those that were found to be newer, with the oldest on top
};

template <Path P, u32 Ways>
LazyClassifier::Observation LazyClassifier::observe(u64 block, u64 now) {
    const u64 before = std::exchange(last_use(block), now);
    if (before > not_held) return {MissKind::Conflict};
    Observation observation{before == 0 && plain_->note_seen(block) ? MissKind::Cold : MissKind::Capacity};
    while (held_ == plain_->capacity()) {
        const bool has_moved = first_moved() < first_arrived();
        const u64 first = has_moved ? pop_moved().block : arrived_.front().block;
        if (!has_moved) arrived_.pop_front();
        const FastCache::Way way = cache_.find<P, Ways>(first);
        const u64 used = true_last_use(first, way);
        if (used > std::min(first_arrived(), first_moved())) {
            push_moved({used, first});
        } else {
            last_use(first) = not_held;
            observation.dropped = way;
            held_--;
        }
    }
    arrived_.push_back({now, block});
    held_++;
    return observation;
}

}  // namespace cutaway::accelerator
