// Tells why a cache misses. A block never seen before is a cold miss. Otherwise, if an LRU cache of the same size with
// just one set (fully associative) would have hit, it is a conflict miss, and if that too would have missed, a capacity
// miss. But a block that another core has invalidated is missing for that reason alone: it is a coherence miss.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/types.h"

namespace cutaway {

enum class MissKind : u8 { Cold, Conflict, Capacity, Coherence };

class MissClassifier {
public:
    explicit MissClassifier(u32 capacity) : capacity_(capacity), ring_(1) {}

    // Call it for every access, hit or miss. Returns the kind that a miss here has.
    MissKind observe(u64 block);

    void note_invalidation(u64 block) { invalidated_.insert(block); }

    // Returns whether the block is new. The fully associative cache does not change.
    bool note_seen(u64 block);

    // What the fully associative cache holds, oldest first.
    std::vector<u64> held_blocks() const;
    u32 capacity() const { return capacity_; }

private:
    // The blocks of the fully associative cache form a ring, from oldest to newest, through node 0.
    struct Node {
        u64 block = 0;
        u32 older = 0;
        u32 newer = 0;
    };

    MissKind use(u64 block);
    void unlink(u32 node);
    void link_as_newest(u32 node);

    u32 capacity_;
    std::vector<Node> ring_;
    std::unordered_map<u64, u32> node_of_;  // each block in the ring
    std::unordered_map<u64, u64> seen_;     // a bit for each block, in words of 64 neighbours
    std::unordered_set<u64> invalidated_;   // and not used since
};

}  // namespace cutaway
