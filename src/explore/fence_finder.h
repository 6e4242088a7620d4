// Finds the fences that forbid an outcome which needs a store buffer. Each answer is checked by a search of its own, in
// which the fences are taken to be there.
#pragma once

#include "explore/search.h"

namespace cutaway::explore {

class FenceFinder {
public:
    // The knowledge is that of the complete search which made the discoveries.
    FenceFinder(const SearchTools& tools, SearchOptions options, Knowledge knowledge)
        : tools_(tools), options_(std::move(options)), knowledge_(std::move(knowledge)) {}

    // The stores that need an mfence after them. The list is empty if no fences would do, and missing if a bound
    // came before any answer.
    std::optional<std::vector<CodeOrigin>> find_fences(const Discovery& discovery);

private:
    // Nothing if the search was cut.
    std::optional<bool> can_happen(const Discovery& discovery, const std::set<VirtAddr>& fences);

    const SearchTools& tools_;
    SearchOptions options_;
    Knowledge knowledge_;
    std::map<std::set<VirtAddr>, std::optional<Findings>> searches_;
};

}  // namespace cutaway::explore
