#include "lenses/races/instrument/call_tree.h"

namespace cutaway::races {

ContextId CallTree::extend(ContextId caller, SiteId call) {
    // When the numbers run short, a new chain keeps only its innermost call.
    constexpr u32 reserve = context_limit / 4;
    const Stamp key = key_of(stamp_of(caller), call);
    ContextId result{};
    if (const auto known = children_.find(key); known != children_.end()) {
        result = known->second;
    } else if (nodes_.size() >= context_limit - reserve && caller != ContextId{}) {
        result = extend({}, call);
    } else if (nodes_.size() < context_limit) {
        result = children_[key] = fold_or_add(caller, call);
    }
    recent_[(static_cast<u64>(caller) + step_factor * static_cast<u64>(call)) % step_count] = {key, stamp_of(result)};
    return result;
}

// A recursion could make a new context for each call. So a call that is in the chain twice already leads back to there.
ContextId CallTree::fold_or_add(ContextId caller, SiteId call) {
    std::optional<ContextId> latest;
    for (ContextId outer = caller; outer != ContextId{}; outer = (*this)[outer].caller) {
        if ((*this)[outer].call != call) continue;
        if (latest) return *latest;
        latest = outer;
    }
    nodes_.push_back({caller, call});
    return static_cast<ContextId>(nodes_.size() - 1);
}

std::vector<SiteId> CallTree::sites_of(Place place) const {
    std::vector<SiteId> sites = {place.site};
    for (ContextId context = place.context; context != ContextId{}; context = (*this)[context].caller) {
        sites.push_back((*this)[context].call);
    }
    return sites;
}

}  // namespace cutaway::races
