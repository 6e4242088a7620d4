// Whole runs under the race detector of `cutaway check`.
//
// The search finds two accesses that some schedule puts next to each other. That misses a race which x86 happens to
// order though C does not, such as one on data behind a relaxed flag. Happens-before shows those in any run that makes
// both accesses, and it also knows what `free` does and which locks were held.
#pragma once

#include <memory>

#include "explore/explore.h"

namespace cutaway::explore {

class RaceRuns {
public:
    // The runner finds the turns of each schedule, which starts at the root.
    RaceRuns(const State& root, Runner& runner, FileReader read_source, Watchdog& watchdog);
    ~RaceRuns();

    // The races of the run that follows the schedule, and then goes on for a while as any run would.
    std::vector<Race> find_races(const Schedule& schedule);

    u64 count() const { return count_; }
    bool has_seen_threads() const { return has_seen_threads_; }
    bool has_met_unknown_orders() const { return has_met_unknown_orders_; }  // of atomic operations

private:
    struct Bench;

    const State& root_;
    Runner& runner_;
    FileReader read_source_;
    Watchdog& watchdog_;
    std::unique_ptr<Bench> bench_;
    u64 count_ = 0;
    bool has_seen_threads_ = false;
    bool has_met_unknown_orders_ = false;
};

// Adds those that are new. One that the search has found under this witness takes the detector's fuller account.
void merge_races(const std::vector<Race>& detected, const Witness& witness, std::vector<FoundRace>& known);

}  // namespace cutaway::explore
