// Symmetry between like threads (Ip and Dill, "Better Verification Through Symmetry").
//
// Threads that were started on the same function with the same argument are twins, as the workers of a pool are. Until
// a twin first does something that others can notice, it is fresh, and differs from the other fresh ones only in its
// name. Whichever of them goes next, the same things can follow, with the names exchanged. So the search tries only the
// oldest, and n twins that each take a lock make some n states, and not 2^n.
//
// That is wrong for a program that can tell its twins apart. The search learns so, and begins again, when
//
//   - a twin asks for its own id, other than to detach itself;
//   - some thread does anything to a twin but join it, or asks what it has returned;
//   - or a thread that has joined some twins does anything that matters before it has joined them all.
//
// A twin could still give itself away by the address of its stack. So explore.cpp follows such a search with random
// schedules in which any twin may go first, and searches in full if those end in a new way.
#pragma once

#include "explore/finished_move.h"
#include "explore/state.h"

namespace cutaway::explore {

// Whether an older twin can make the same move as this thread.
bool has_older_twin(const State& state, const Knowledge& knowledge, Pid thread);

// For a thread that has not run yet.
void add_twin(State& state, const Knowledge& knowledge, Host& host, Pid thread);

void update_twins(State& state, const FinishedMove& move, const Knowledge& knowledge, Knowledge& learned);

}  // namespace cutaway::explore
