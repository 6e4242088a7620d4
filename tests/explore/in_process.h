// For tests that search and replay without the command line.
#pragma once

#include "explore/explore.h"

namespace cutaway::explore {

Setup setup_for(const std::string& program);

// What the run prints under the kernel's own loop, as with 'run --schedule'. It is cut into bursts of this length.
std::string replay(const Setup& setup, const std::string& schedule, u64 burst = 100'000);

std::set<std::string> outputs_in(const Exploration& result);

struct Reductions {
    u64 states_spared = 0;
    bool has_used_symmetry = false;
};

// Searches with early calls and symmetry and without them, and expects the same findings.
Reductions expect_same_without_reductions(const Setup& setup, ExploreOptions options);

}  // namespace cutaway::explore
