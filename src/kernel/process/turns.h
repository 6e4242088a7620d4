// A schedule can take the scheduler's place: a list of turns, which says who takes each step. A step is an instruction
// that retires, a try of a system call, the delivery of a signal, the clock's move to its next alarm, or the draining
// of one buffered store (store_buffer.cpp).
//
// Meanwhile the clock stands still, as if the CPU were infinitely fast, so that what the guest sees depends only on the
// order of its steps. After the last turn, the scheduler and the clock go on as usual.
#pragma once

#include "kernel/step.h"
#include "kernel/types.h"

namespace cutaway::os {

// Null when there is no schedule, or no more of it.
const Turn* current_turn(const Kernel& kernel);

// To be called before each step that is not an instruction.
void begin_kernel_step(Kernel& kernel);

// Each reading moves a standing clock on a little, so that a loop which watches it comes to an end.
void nudge_clock(Kernel& kernel);

// The policy's choice if it makes one, and otherwise that of the present turn, if any.
Choice choice_in_force(const Kernel& kernel, const StepPolicy& policy);

// The step of the clock or of a store buffer. It returns false if there is none to take.
bool step_without_thread(Kernel& kernel, const Choice& choice);

// Makes this the child that a wait finds first.
void put_child_first(Process& parent, Pid child);

}  // namespace cutaway::os
