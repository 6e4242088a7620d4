#include "explore/graph.h"

#include <numeric>
#include <ranges>

namespace cutaway::explore {
namespace {

using Edges = std::vector<std::pair<NodeId, NodeId>>;

class Neighbours {
public:
    Neighbours(size_t count, const Edges& edges, bool is_backwards) : starts_(count + 1), targets_(edges.size()) {
        for (const auto& [from, to] : edges) {
            starts_[is_backwards ? to : from]++;
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (const auto& [from, to] : edges) {
            targets_[--starts_[is_backwards ? to : from]] = is_backwards ? from : to;
        }
    }

    // Marks and returns all that can be reached from `found` without passing a node that is marked already.
    std::vector<NodeId> flood(std::vector<NodeId> found, std::vector<bool>& marks) const {
        for (const NodeId id : found) {
            marks[id] = true;
        }
        for (size_t next = 0; next < found.size(); next++) {
            for (u32 edge = starts_[found[next]]; edge < starts_[found[next] + 1]; edge++) {
                if (!marks[targets_[edge]]) found.push_back(targets_[edge]);
                marks[targets_[edge]] = true;
            }
        }
        return found;
    }

private:
    std::vector<u32> starts_;
    std::vector<NodeId> targets_;
};

}  // namespace

NodeId Graph::add(const Node& node) {
    nodes_.push_back(node);
    return nodes_.size() - 1;
}

std::vector<Move> Graph::path_to(NodeId id) const {
    std::vector<Move> path;
    for (; id != 0; id = nodes_[id].parent) {
        path.push_back(nodes_[id].move);
    }
    std::ranges::reverse(path);
    return path;
}

// This is Kosaraju's idea. First set aside all that can reach a way out. Then flood backwards from each other node in
// turn, which marks all that leads to it. A node that is still unmarked at its turn is a candidate, and leads to no
// earlier candidate. So the last candidate is in a terminal component. Set aside all that leads to that one, and the
// same holds of the last candidate that is left.
std::vector<std::vector<NodeId>> Graph::find_livelocks() const {
    const Neighbours sources(size(), edges_, true);
    std::vector<NodeId> exits;
    for (NodeId id = 0; id < size(); id++) {
        if (nodes_[id].has_way_out) exits.push_back(id);
    }
    std::vector<bool> is_settled(size());
    if (sources.flood(exits, is_settled).size() == size()) return {};

    std::vector<NodeId> candidates;
    std::vector<bool> marks = is_settled;
    for (NodeId id = 0; id < size(); id++) {
        if (!marks[id]) candidates.push_back(sources.flood({id}, marks).front());
    }
    const Neighbours targets(size(), edges_, false);
    std::vector<bool> is_in_livelock(size());
    std::vector<std::vector<NodeId>> livelocks;
    for (const NodeId id : std::views::reverse(candidates)) {
        if (is_settled[id]) continue;
        std::ranges::sort(livelocks.emplace_back(targets.flood({id}, is_in_livelock)));
        sources.flood({id}, is_settled);
    }
    std::ranges::sort(livelocks);
    return livelocks;
}

}  // namespace cutaway::explore
