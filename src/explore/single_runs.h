// Whole runs, each under one schedule. They prove nothing, but they reach the end of a program that is too large to
// search.
#pragma once

#include "explore/search.h"

namespace cutaway::explore {

// The run in which each thread goes on until it waits or gives way. It has no log of accesses, and so goes at full
// speed. Returns its number of steps.
u64 run_ordinary_schedule(const SearchTools& tools, const SearchOptions& options, Knowledge& knowledge,
                          Findings& findings);

// Up to `most` seeded random schedules of few preemptions, unless the watchdog stops them. Returns how many ran to
// their end.
u64 run_random_schedules(const SearchTools& tools, const SearchOptions& options, Knowledge knowledge,
                         Findings& findings, u64 most);

// The moves of so many such runs, without those that repeat another.
std::vector<std::vector<Move>> draw_schedules(const SearchTools& tools, const SearchOptions& options,
                                              const Knowledge& knowledge, u64 count);

}  // namespace cutaway::explore
