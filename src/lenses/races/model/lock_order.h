// Finds orders of locking that could deadlock, though this run did not.
//
// Each lock is a node, and taking B while holding A adds an edge from A to B. In a deadlock each thread holds one lock
// and waits for the next, so their edges form a cycle (CS:APP, section 12.7.5). A cycle is harmless if its edges cannot
// all be under way at once: if they are all one thread's, or if two of them were taken under a common gate lock.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "lenses/races/model/stamp.h"

namespace cutaway::races {

// A lock that is made at the address of an older one gets a new id.
enum class LockId : u32 {};

struct LockUse {
    LockId id{};
    VirtAddr address;
    bool is_shared = false;  // among readers
    Place place;
};

struct LockEdge {
    LockUse held;
    LockUse wanted;
    Pid thread{};
    bool has_other_threads = false;
    std::vector<LockId> gates;  // the other locks that were held every time, and not just for reading
};

class LockOrder {
public:
    // For a thread that is about to wait for a lock. Gives a cycle that this closes, starting with the new edge.
    std::vector<LockEdge> add(Pid thread, std::span<const LockUse> held, const LockUse& wanted);

    // Whether the graph grew too large to keep or to search.
    bool is_incomplete() const { return is_incomplete_; }

private:
    using Path = std::vector<const LockEdge*>;

    const LockEdge* merge(const LockEdge& edge);
    bool close_cycle(Path& path, unsigned& steps_left) const;

    std::map<std::pair<LockId, LockId>, LockEdge> edges_;
    bool is_incomplete_ = false;
};

}  // namespace cutaway::races
