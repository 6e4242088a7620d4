// For tests that search and replay without the command line.
#pragma once

#include "explore/explore.h"

namespace cutaway::explore {

Setup setup_for(const std::string& program);

// What the run prints under the kernel's own loop, as with 'run --schedule'. It is cut into bursts of this length.
std::string replay(const Setup& setup, const std::string& schedule, u64 burst = 100'000);

std::set<std::string> outputs_in(const Exploration& result);

}  // namespace cutaway::explore
