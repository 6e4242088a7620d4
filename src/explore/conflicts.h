// Compares the footprints of a move with those of the other threads. A conflict may be a data race, and it shows that
// the search needs a choice before the instructions that made it.
#pragma once

#include "explore/effects.h"

namespace cutaway::explore {

class ConflictFinder {
public:
    // It adds to `effects`. `thread` is the one that is moving.
    ConflictFinder(Pid thread, const Knowledge& knowledge, Effects& effects)
        : thread_(thread), knowledge_(knowledge), effects_(effects) {}

    // With a signal, `later` is the footprint of its handler, which has interrupted the same thread.
    void compare(const Footprint& earlier, Pid earlier_thread, int signal, const Footprint& later);

    // For work that is never finished. How far it had got then matters, so each of these writes needs a choice.
    void learn_writes(const Footprint& footprint, const std::function<bool(const WordAccess&)>& matters);

private:
    void learn_site(VirtAddr site);

    Pid thread_;
    const Knowledge& knowledge_;
    Effects& effects_;
};

}  // namespace cutaway::explore
