// Every chain of calls that a thread has been in, each kept once. A context is its innermost call and the context that
// this was made in, so one small number in a stamp gives the whole backtrace of an access that is long past.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "lenses/races/model/stamp.h"

namespace cutaway::races {

class CallTree {
public:
    struct Node {
        ContextId caller{};
        SiteId call{};
    };

    // Instrumented code looks a call up here first. Both members are parts of stamps.
    struct Step {
        Stamp caller_and_call = ~Stamp{0};
        Stamp result = 0;
    };
    static constexpr u64 step_count = 8192;
    static constexpr u64 step_factor = 617;
    using Steps = std::array<Step, step_count>;

    explicit CallTree(Steps& recent) : recent_(recent) {}

    const Node& operator[](ContextId id) const { return nodes_[static_cast<u32>(id)]; }
    ContextId extend(ContextId caller, SiteId call);

    // The place's own site, and then those of its calls, innermost first.
    std::vector<SiteId> sites_of(Place place) const;

    static constexpr Stamp key_of(Stamp caller, SiteId call) {
        return caller + (static_cast<Stamp>(call) << epoch_shift);
    }

private:
    ContextId fold_or_add(ContextId caller, SiteId call);

    Steps& recent_;
    std::vector<Node> nodes_{1};
    std::unordered_map<Stamp, ContextId> children_;
};

}  // namespace cutaway::races
