// The way to a discovery, as a schedule.
#pragma once

#include "explore/schedule.h"
#include "explore/search.h"

namespace cutaway::explore {

struct Route {
    Schedule schedule;
    std::vector<u64> ends;  // of its segments, in steps since boot
    State end;
    Effects effects;  // of the last move
};

// Nothing if it was stopped.
std::optional<Route> plot_route(const State& root, const std::vector<Move>& moves, const Knowledge& knowledge,
                                Mover& mover, Watchdog& watchdog);

// Finds another way to the same discovery, with fewer switches between threads.
// The fewer `discoveries` there are to shorten, the harder it tries.
std::vector<Move> shorten(const State& root, const Discovery& discovery, Mover& mover, size_t discoveries);

}  // namespace cutaway::explore
