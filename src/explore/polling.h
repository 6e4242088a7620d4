// Loops that do nothing but look at a variable, perhaps with a short sleep between two looks:
//
//     while (fgpid(jobs) == pid) sleep(0);
//
// One round of such a loop leaves the machine as it was, but for the time that is left on its timers.
#pragma once

#include "explore/choices.h"

namespace cutaway::explore {

// That loop goes round 20,000 times in each second that its child sleeps. If the only move is the clock's, and would
// wake such a loop, this lets the sleep last until the loop's last round but one before anything else can happen.
// `last` is the move that led to the state.
void skip_polling(Choices& choices, const State& state, Move last, const Knowledge& knowledge, Mover& mover);

// Whether the thread, left to itself, would come back to its next instruction for ever, and change nothing.
bool only_polls(const Machine& machine, Pid thread, Runner& runner);

}  // namespace cutaway::explore
