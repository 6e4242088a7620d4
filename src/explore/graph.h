// The states that a round of the search has met, without their machines, and the moves between them.
#pragma once

#include <vector>

#include "explore/state.h"

namespace cutaway::explore {

using NodeId = u32;

struct Node {
    NodeId parent = 0;               // node 0 is the root
    Move move;                       // from the parent
    bool has_way_out = false;        // the run ends here, or not all its moves were tried
    bool holds_back_clock = false;   // time could pass, once it is clear that the threads only spin
    bool holds_back_waiter = false;  // a thread could then begin to wait
};

class Graph {
public:
    NodeId add(const Node& node);
    void link(NodeId from, NodeId to) { edges_.emplace_back(from, to); }

    Node& operator[](NodeId id) { return nodes_[id]; }
    size_t size() const { return nodes_.size(); }

    std::vector<Move> path_to(NodeId id) const;

    // The terminal strongly connected components: sets of states that a run can never leave, however fair the
    // scheduler.
    std::vector<std::vector<NodeId>> find_livelocks() const;

private:
    std::vector<Node> nodes_;
    std::vector<std::pair<NodeId, NodeId>> edges_;
};

}  // namespace cutaway::explore
