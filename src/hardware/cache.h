// A set-associative cache (CS:APP 6.4).
//
// Memory is cut into numbered blocks of one size, and a cache keeps a few of them close to the CPU. Searching all of
// the cache would be slow, so each block may go in only one small set: block b belongs to set b mod sets. A set has
// room for `ways` lines, and each line holds one block. With 64 sets and blocks of 64 bytes, an address splits so:
//
//      63                12 11         6 5          0
//     |        tag         |    set     |   offset   |
//     |<------------- block ----------->|
//
// An access to a block that its set holds is a hit. Otherwise it is a miss: the block is brought in, and if the set is
// full, another one is evicted to make room. The replacement policy chooses that victim. Here each set is kept in
// order of use, so the least recently used (LRU) line is simply the last:
//
//                              newest       oldest
//     a set of four ways:        A    B    C    D
//     C is used, and hits:       C    A    B    D
//     E is used, and misses:     E    C    A    B        D is evicted
//
// Under FIFO a hit moves nothing, so the last line is the one that came in first. A line that has been written is
// dirty, and must be written back to the level below when it is evicted.
//
// The rules of use: call use() for each access, and insert() if that missed. Neither counts anything, nor knows of
// other levels; hierarchy.h does that. A real line also holds its block's bytes. These do not, because the bytes in
// RAM are always the same ones, and a cache decides only what an access costs.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/random.h"
#include "hardware/config.h"

namespace cutaway {

class Cache {
public:
    enum class State : u32 { Empty, Clean, Dirty };

    struct Line {
        u64 block = ~u64{0};
        u32 way = 0;  // where in its set the line physically is, which never changes
        State state = State::Empty;

        bool operator==(const Line&) const = default;
    };

    Cache(u64 sets, u32 ways, Replacement replacement);

    u64 sets() const { return sets_; }
    u32 ways() const { return ways_; }
    Replacement replacement() const { return replacement_; }

    // With a power of two of sets, the remainder is just the low bits of the block's number.
    u64 set_of(u64 block) const { return (sets_ & (sets_ - 1)) == 0 ? block & (sets_ - 1) : block % sets_; }

    // A set's lines, the newest first. Empty ones are at the end, with the lowest way last so that it is filled first.
    std::span<Line> lines(u64 set) { return {&lines_[set * ways_], ways_}; }
    std::span<const Line> lines(u64 set) const { return {&lines_[set * ways_], ways_}; }
    std::span<Line> all_lines() { return lines_; }
    std::span<const Line> all_lines() const { return lines_; }

    // The line that holds the block, or null. Looking does not count as a use.
    Line* find(u64 block);
    const Line* find(u64 block) const { return const_cast<Cache*>(this)->find(block); }

    const Line& newest(u64 block) const { return lines_[set_of(block) * ways_]; }  // of the block's set

    // As find(), but under LRU the line becomes the newest of its set.
    Line* use(u64 block);

    // Puts a block that missed in the place of a victim. Its line is clean, and the newest of its set.
    struct Insertion {
        Line& line;
        Line victim;  // as it was, so Empty unless a block was evicted
    };
    Insertion insert(u64 block);

    // The victim in a full set, under random replacement.
    u32 draw_way() { return random_.below(ways_); }

    // Both throw blocks away, without writing them back.
    void invalidate(u64 block);
    void invalidate_all();

    bool operator==(const Cache&) const = default;

private:
    static Line& make_newest(std::span<Line> set, Line& line);

    u64 sets_;
    u32 ways_;
    Replacement replacement_;
    std::vector<Line> lines_;  // set after set
    Random random_;
};

inline Cache::Line* Cache::find(u64 block) {
    for (Line& line : lines(set_of(block))) {
        if (line.block == block && line.state != State::Empty) return &line;
    }
    return nullptr;
}

inline Cache::Line* Cache::use(u64 block) {
    Line* line = find(block);
    if (line == nullptr || replacement_ != Replacement::Lru) return line;
    return &make_newest(lines(set_of(block)), *line);
}

inline Cache::Insertion Cache::insert(u64 block) {
    const std::span<Line> set = lines(set_of(block));
    Line* chosen = &set.back();
    if (replacement_ == Replacement::Random && chosen->state != State::Empty) {
        chosen = &*std::ranges::find(set, draw_way(), &Line::way);
    }
    const Line victim = *chosen;
    Line& line = make_newest(set, *chosen);
    line.block = block;
    line.state = State::Clean;
    return {line, victim};
}

// The line moves to the front, and all that were newer than it move back by one place.
inline Cache::Line& Cache::make_newest(std::span<Line> set, Line& line) {
    Line pushed = line;
    for (Line* place = set.data(); place <= &line; place++) {
        std::swap(*place, pushed);
    }
    return set.front();
}

}  // namespace cutaway
