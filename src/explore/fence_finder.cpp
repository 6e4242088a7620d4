#include "explore/fence_finder.h"

#include "base/lists.h"

namespace cutaway::explore {

// It starts with a fence after each store that a load can pass, and takes away those that make no difference. A race
// is known by the very choices that were made, which later knowledge may hide. So it must first show without fences.
std::optional<std::vector<CodeOrigin>> FenceFinder::find_fences(const Discovery& discovery) {
    if (discovery.kind == Discovery::Kind::Race && can_happen(discovery, {}) != true) return std::nullopt;
    const std::vector<VirtAddr> stores =
        transformed(knowledge_.passed_stores, [](const auto& row) { return row.first; });
    std::set<VirtAddr> fences(stores.begin(), stores.end());
    const std::optional<bool> passes_all = stores.empty() ? true : can_happen(discovery, fences);
    if (!passes_all) return std::nullopt;
    if (*passes_all) return std::vector<CodeOrigin>();

    for (const VirtAddr store : stores) {
        fences.erase(store);
        if (fences.empty() || can_happen(discovery, fences) != false) fences.insert(store);
    }
    return transformed(fences, [this](VirtAddr store) { return knowledge_.passed_stores.at(store); });
}

std::optional<bool> FenceFinder::can_happen(const Discovery& discovery, const std::set<VirtAddr>& fences) {
    constexpr size_t most_searches = 64;
    if (searches_.size() == most_searches && !searches_.contains(fences)) return std::nullopt;
    const auto [known, is_new] = searches_.try_emplace(fences);
    std::optional<Findings>& findings = known->second;
    if (is_new) {
        options_.rules.fences = fences;
        Knowledge knowledge = knowledge_;
        if (!search(tools_, options_, knowledge, findings.emplace(options_)).cuts.empty()) findings.reset();
    }
    if (!findings) return std::nullopt;
    return findings->has(discovery.kind, discovery.key);
}

}  // namespace cutaway::explore
