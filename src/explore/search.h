// Tries every order of moves, and goes on from each state only once. search.cpp tells the idea.
#pragma once

#include "explore/findings.h"
#include "explore/worker_pool.h"

namespace cutaway::explore {

// What every way of searching works with. There is a mover for each worker.
struct SearchTools {
    const Prefix& prefix;
    std::span<Mover> movers;
    WorkerPool& pool;
    Watchdog& watchdog;
};

struct SearchResult {
    std::set<Cut> cuts;
    u64 states = 0;                          // of all rounds
    std::optional<u64> preemptions_covered;  // every schedule with up to this many was tried
    Guesses guesses;
};

// It starts from `knowledge`, and adds to it and to `findings`. `states` is the count so far.
SearchResult search(const SearchTools& tools, const SearchOptions& options, Knowledge& knowledge, Findings& findings,
                    u64 states = 0);

}  // namespace cutaway::explore
