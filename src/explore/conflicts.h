// Compares the footprints of a move with those of the other threads. A conflict may be a data race, and it shows that
// the search needs a choice before the instructions that made it.
#pragma once

#include <unordered_set>

#include "explore/effects.h"
#include "explore/state.h"

namespace cutaway::explore {

class ConflictFinder {
public:
    // It adds to `effects`. `thread` is the one that is moving.
    ConflictFinder(Pid thread, const Knowledge& knowledge, Effects& effects)
        : thread_(thread), knowledge_(knowledge), effects_(effects) {}

    void compare(const Footprint& earlier, Pid earlier_thread, const Footprint& later);

    // `later` is the handler's own footprint.
    void compare(const RunningHandler& handler, const Footprint& later);

    // For work that is never finished. How far it had got then matters, so each of these writes needs a choice.
    void learn_writes(const Footprint& footprint, const std::function<bool(const WordAccess&)>& matters);

private:
    void note(const Conflict& conflict);
    void learn_site(VirtAddr site);

    Pid thread_;
    const Knowledge& knowledge_;
    Effects& effects_;
    std::unordered_set<u64> noted_;
};

}  // namespace cutaway::explore
