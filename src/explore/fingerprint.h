// Two states with the same fingerprint have the same futures. It covers what the guest can observe: registers, memory
// by virtual address, the kernel's objects and the output. It leaves out clocks, counters and frame numbers.
#pragma once

#include "explore/state.h"

namespace cutaway::explore {

// `state` was copied from `before`, and `move` was then made in it. Only what they no longer share is hashed again.
u64 fingerprint(State& state, const State& before, Move move);

}  // namespace cutaway::explore
