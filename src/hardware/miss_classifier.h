// Tells why a cache misses. A block never seen before is a cold miss. Otherwise, if an LRU cache of the same size with
// just one set (fully associative) would have hit, it is a conflict miss, and if that too would have missed, a capacity
// miss.
#pragma once

#include <vector>

#include "base/types.h"

namespace cutaway {

enum class MissKind : u8 { Cold, Conflict, Capacity };

class MissClassifier {
public:
    explicit MissClassifier(u32 capacity) : capacity_(capacity), ring_(1), seen_(64) {}

    // Call it for every access, hit or miss. Returns the kind that a miss here has.
    MissKind observe(u64 block);

    // These are its two halves. The first says whether the block is new, and the second is in order of use, oldest first.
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

    struct Seen {
        u64 block = 0;
        u32 last_node = 0;  // it may have been reused since
        bool is_used = false;
    };

    Seen& place_for(u64 block);
    void grow();
    void unlink(u32 node);
    void link_as_newest(u32 node);

    u32 capacity_;
    std::vector<Node> ring_;
    std::vector<Seen> seen_;  // a hash table of every block so far, at most half full
    size_t seen_count_ = 0;
};

}  // namespace cutaway
