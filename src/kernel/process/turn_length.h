// How many instructions a core runs before another has its turn.
//
// Real cores run at the same time, so the shorter the turns, the truer the run. But each change of core costs the host
// as much as hundreds of instructions, and while the cores do not deal with each other, nobody can tell how long the
// turns were. So turns start short and grow, and two things make them shrink:
//
// - A core misses on one line in two turns running. The line would have gone back and forth more often than the turns
//   let it. Two threads that fight over a line end up taking turns every few instructions.
// - Threads meet, as at a barrier. One that spins does so to the end of its turn, however soon it could have gone on.
#pragma once

#include "kernel/process/cores.h"

namespace cutaway::os {

// For a thread that has just been given a core.
u64 first_turn_length(const Kernel& kernel, const Thread& thread);

// At the end of the running core's turn, in which it ran so many instructions.
void adjust_turn_lengths(Kernel& kernel, u64 instructions);

// A part of each turn is drawn from the seed, so that it does not always end at the same place in a loop.
u64 draw_turn(Kernel& kernel);

}  // namespace cutaway::os
