#include "lenses/timing/loops.h"

namespace cutaway::timing {

FlowGraph::FlowGraph(const Accounts& accounts)
    : accounts_(accounts), successors_(accounts.sites.size()), predecessors_(accounts.sites.size()) {
    for (SiteId id = 0; id < accounts.sites.size(); id++) {
        const Site& site = accounts.sites[id];
        const Flow flow = site.uops.flow;
        const u64 jumps = site.uops.is_direct_jump() ? site.taken : 0;
        link(id, site.distance, jumps);
        if (flow != Flow::Jump && flow != Flow::IndirectJump && flow != Flow::Return) {
            link(id, site.length, site.own.instructions - jumps);
        }
    }
    for (const auto& [from, to] : accounts.indirect_jumps) {
        successors_[from].push_back({to, 0});
        predecessors_[to].push_back({from, 0});
    }
}

void FlowGraph::link(SiteId from, u64 distance, u64 count) {
    if (count == 0) return;
    const CodeOrigin origin = accounts_.sites[from].origin;
    const auto to = accounts_.sites_by_origin.find({origin.file, origin.offset + distance});
    if (to == accounts_.sites_by_origin.end()) return;
    successors_[from].push_back({to->second, count});
    predecessors_[to->second].push_back({from, count});
}

// What can be reached in one step or more, never by an edge into the header.
std::set<SiteId> FlowGraph::reach(SiteId start, const Edges& edges, const std::set<SiteId>* within, SiteId header,
                                  bool is_forward) {
    std::set<SiteId> reached;
    for (std::vector<SiteId> pending = {start}; !pending.empty();) {
        const SiteId site = pending.back();
        pending.pop_back();
        for (const Edge& edge : edges[site]) {
            if ((is_forward ? edge.other : site) == header) continue;
            if (within != nullptr && !within->contains(edge.other)) continue;
            if (reached.insert(edge.other).second) pending.push_back(edge.other);
        }
    }
    return reached;
}

Loop FlowGraph::describe(std::set<SiteId> members) const {
    Loop loop = {.members = std::move(members)};
    for (const SiteId member : loop.members) {
        const Site& site = accounts_.sites[member];
        loop.costs += site.own;
        loop.costs += site.in_calls;
        // Whatever did not come from within came from outside, by a call if by nothing else.
        u64 entries = site.own.instructions;
        for (const Edge& edge : predecessors_[member]) {
            if (loop.members.contains(edge.other)) entries -= edge.count == 0 ? entries : std::min(entries, edge.count);
        }
        if (loop.header != no_site && entries <= loop.entries) continue;
        loop.header = member;
        loop.entries = entries;
    }
    // A loop that tests at its top runs its header once more than its body, so count the ends of the body.
    for (const Edge& edge : predecessors_[loop.header]) {
        if (loop.members.contains(edge.other)) loop.iterations += accounts_.sites[edge.other].own.instructions;
    }
    loop.iterations =
        std::clamp<u64>(loop.iterations, 1, std::max<u64>(1, accounts_.sites[loop.header].own.instructions));
    return loop;
}

std::optional<Loop> FlowGraph::innermost_loop_around(SiteId site) const {
    constexpr unsigned deepest = 16;
    std::optional<Loop> loop;
    for (unsigned depth = 0; depth < deepest; depth++) {
        const SiteId header = loop ? loop->header : no_site;
        const std::set<SiteId> after = reach(site, successors_, loop ? &loop->members : nullptr, header, true);
        if (!after.contains(site)) break;
        loop = describe(reach(site, predecessors_, &after, header, false));
    }
    return loop;
}

}  // namespace cutaway::timing
