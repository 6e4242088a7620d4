// A priority queue of blocks, each with a time of its own, which gives the earliest first.
//
// The near future is a ring with a place for each tick, and a bit that says whether the place is taken. So to add a
// block is to set a bit, and to find the earliest is to scan for one. Times beyond the ring wait in a heap.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/bits.h"
#include "base/error.h"

namespace cutaway::accelerator {

class TimingWheel {
public:
    struct Entry {
        u64 time;
        u64 block;

        auto operator<=>(const Entry&) const = default;
    };

    TimingWheel() = default;
    explicit TimingWheel(u64 least_ticks)
        : ticks_(std::bit_ceil(align_up(least_ticks, 64))), blocks_(ticks_), is_taken_(ticks_ / 64) {}

    u64 size() const { return in_ring_ + later_.size(); }

    // No two entries may have one time, and none may be before the first of those that were last taken.
    void add(std::span<const Entry> entries) {
        const u64 start = start_;
        const u64 mask = ticks_ - 1;
        in_ring_ += entries.size();
        for (const auto [time, block] : entries) {
            if (time - start > mask) [[unlikely]] {
                put_off({time, block});
            } else {
                is_taken_[(time & mask) / 64] |= u64{1} << time % 64;
                blocks_[time & mask] = block;
            }
        }
    }

    // Moves the earliest entries into the room, which they fill unless the rest are beyond the ring. There must be one.
    std::span<Entry> take(std::span<Entry> room) {
        if (!later_.empty()) [[unlikely]]
            bring_into_ring();
        const std::span<Entry> taken = room.first(std::min(room.size(), in_ring_));
        const u64 mask = ticks_ - 1;
        u64 first = start_;
        u64 word = word_of(first);
        for (Entry& entry : taken) {
            while (word == 0) {
                is_taken_[(first & mask) / 64] = 0;
                first += 64;
                word = is_taken_[(first & mask) / 64];
            }
            const u64 time = first + std::countr_zero(word);
            entry = {time, blocks_[time & mask]};
            word &= word - 1;
        }
        word_of(first) = word;
        start_ = align_down(taken.front().time, 64);
        in_ring_ -= taken.size();
        return taken;
    }

    // In no order.
    std::vector<Entry> entries() const {
        std::vector<Entry> all = later_;
        for (u64 first = start_; all.size() < size(); first += 64) {
            for (const unsigned place : set_bits(is_taken_[(first & (ticks_ - 1)) / 64])) {
                all.push_back({first + place, blocks_[(first + place) & (ticks_ - 1)]});
            }
        }
        return all;
    }

private:
    u64& word_of(u64 time) { return is_taken_[(time & (ticks_ - 1)) / 64]; }

    [[gnu::noinline]] void put_off(Entry entry) {
        invariant(entry.time >= start_, "a timing wheel never turns back");
        in_ring_--;
        later_.push_back(entry);
        std::ranges::push_heap(later_, std::greater());
    }

    [[gnu::noinline]] void bring_into_ring() {
        if (in_ring_ == 0) start_ = align_down(later_.front().time, 64);
        while (!later_.empty() && later_.front().time - start_ < ticks_) {
            add({&later_.front(), 1});
            std::ranges::pop_heap(later_, std::greater());
            later_.pop_back();
        }
    }

    u64 ticks_ = 0;
    u64 start_ = 0;  // the ring holds the times from here on; a multiple of 64
    u64 in_ring_ = 0;
    std::vector<u64> blocks_;
    std::vector<u64> is_taken_;
    std::vector<Entry> later_;  // a heap, with the earliest on top
};

}  // namespace cutaway::accelerator
