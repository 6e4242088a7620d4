// Tells why a cache misses. A block never seen before is a cold miss. Otherwise, if an LRU cache of the same size with
// just one set (fully associative) would have hit, it is a conflict miss, and if that too would have missed, a capacity
// miss.
#pragma once

#include <array>
#include <vector>

#include "base/types.h"

namespace cutaway {

enum class MissKind : u8 { Cold, Conflict, Capacity };

class MissClassifier {
public:
    explicit MissClassifier(u32 capacity) : capacity_(capacity), ring_(1), runs_(16) {}

    // Call it for every access, hit or miss. Returns the kind that a miss here has.
    MissKind observe(u64 block);

    // These are its two halves. The first says whether the block is new, and the second is in order of use, oldest
    // first.
    bool note_seen(u64 block);
    std::vector<u64> held_blocks() const;
    u32 capacity() const { return capacity_; }

private:
    // The blocks of the fully associative cache form a ring, from oldest to newest, through node 0.
    struct Node {
        u64 block = 0;
        u32 older = 0;
        u32 newer = 0;
    };

    // Neighbouring blocks are used together, so they are kept in runs. Each has the node that it last had, which may
    // have been reused since.
    static constexpr u64 run_length = 8;
    static constexpr u64 no_run = ~u64{0};
    static constexpr u32 never_seen = ~u32{0};
    struct Run {
        u64 number = no_run;
        std::array<u32, run_length> last_nodes;
    };

    Run& place_for(u64 run_number);
    u32& last_node_of(u64 block);
    void unlink(u32 node);
    void link_as_newest(u32 node);

    u32 capacity_;
    std::vector<Node> ring_;
    std::vector<Run> runs_;  // a hash table, at most half full
    size_t run_count_ = 0;
};

}  // namespace cutaway
