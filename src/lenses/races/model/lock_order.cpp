#include "lenses/races/model/lock_order.h"

#include "base/lists.h"

namespace cutaway::races {
namespace {

constexpr size_t most_edges = 100'000;
constexpr unsigned most_search_steps = 256;

// One reader does not wait for another.
bool waits_for(const LockEdge& waiter, const LockEdge& holder) {
    return !(waiter.wanted.is_shared && holder.held.is_shared);
}

bool share_gate(const LockEdge& one, const LockEdge& other) {
    return std::ranges::any_of(one.gates, [&](LockId gate) { return contains(other.gates, gate); });
}

bool can_follow(const std::vector<const LockEdge*>& path, const LockEdge& next) {
    const auto excludes = [&](const LockEdge* earlier) {
        return earlier->wanted.id == next.wanted.id || share_gate(*earlier, next);
    };
    return waits_for(*path.back(), next) && std::ranges::none_of(path, excludes);
}

bool is_one_threads(const std::vector<const LockEdge*>& cycle) {
    return std::ranges::all_of(
        cycle, [&](const LockEdge* edge) { return !edge->has_other_threads && edge->thread == cycle[0]->thread; });
}

}  // namespace

std::vector<LockEdge> LockOrder::add(Pid thread, std::span<const LockUse> held, const LockUse& wanted) {
    // A recursive mutex that the thread has already makes it wait for nobody.
    if (std::ranges::count(held, wanted.id, &LockUse::id) != 0) return {};
    std::vector<LockEdge> cycle;
    for (const LockUse& from : held) {
        LockEdge edge = {from, wanted, thread};
        for (const LockUse& other : held) {
            if (other.id != from.id && !other.is_shared) edge.gates.push_back(other.id);
        }
        const LockEdge* changed = merge(edge);
        if (changed == nullptr || !cycle.empty()) continue;

        Path path = {changed};
        unsigned steps_left = most_search_steps;
        if (close_cycle(path, steps_left)) {
            cycle = transformed(path, [](const LockEdge* step) { return *step; });
        } else if (steps_left == 0) {
            is_incomplete_ = true;
        }
    }
    return cycle;
}

// Gives the graph's edge if it is new, or has lost one of its excuses. It then tells of this occasion.
const LockEdge* LockOrder::merge(const LockEdge& edge) {
    const std::pair key(edge.held.id, edge.wanted.id);
    const auto found = edges_.find(key);
    if (found == edges_.end()) {
        is_incomplete_ |= edges_.size() == most_edges;
        return edges_.size() < most_edges ? &edges_.emplace(key, edge).first->second : nullptr;
    }
    LockEdge& known = found->second;
    LockEdge merged = edge;
    merged.has_other_threads = known.has_other_threads || known.thread != edge.thread;
    merged.held.is_shared &= known.held.is_shared;
    merged.wanted.is_shared &= known.wanted.is_shared;
    std::erase_if(merged.gates, [&](LockId gate) { return !contains(known.gates, gate); });
    const bool is_same = merged.has_other_threads == known.has_other_threads &&
                         merged.gates.size() == known.gates.size() && merged.held.is_shared == known.held.is_shared &&
                         merged.wanted.is_shared == known.wanted.is_shared;
    if (is_same) return nullptr;
    known = std::move(merged);
    return &known;
}

// A depth-first search, which at each lock first tries the edge straight back to the start.
bool LockOrder::close_cycle(Path& path, unsigned& steps_left) const {
    const LockId start = path.front()->held.id;
    const LockId reached = path.back()->wanted.id;
    if (const auto back = edges_.find({reached, start}); back != edges_.end() && can_follow(path, back->second)) {
        path.push_back(&back->second);
        if (waits_for(*path.back(), *path.front()) && !is_one_threads(path)) return true;
        path.pop_back();
    }
    for (auto next = edges_.lower_bound({reached, {}}); next != edges_.end() && next->first.first == reached; ++next) {
        if (steps_left == 0) return false;
        steps_left--;
        if (next->first.second == start || !can_follow(path, next->second)) continue;
        path.push_back(&next->second);
        if (close_cycle(path, steps_left)) return true;
        path.pop_back();
    }
    return false;
}

}  // namespace cutaway::races
