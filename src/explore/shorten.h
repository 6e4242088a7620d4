// Finds another way to the same discovery, with fewer switches between threads.
#pragma once

#include "explore/search.h"

namespace cutaway::explore {

// The fewer `discoveries` there are to shorten, the harder it tries.
std::vector<Move> shorten(const State& root, const Discovery& discovery, Mover& mover, bool clock_waits,
                          size_t discoveries);

}  // namespace cutaway::explore
