// Plays a Shell Lab trace on the terminal. Like a patient typist, it takes each step once the machine has gone quiet,
// or after a short while if it stays busy.
#pragma once

#include "kernel/types.h"

namespace cutaway::os {

struct ScriptPlayer {
    Shared<Script> steps;
    size_t next = 0;
    Nanoseconds due = never;  // when its alarm rings
    bool is_sleeping = false;

    void digest(auto& into) const {
        into.fields(*this, left_out(steps), next, counted_as(due, into.time_left(due)), is_sleeping);
    }
};

void start_script(Kernel& kernel, Script script);

// Both say whether a step was taken. The second is for a quiet machine, and does not cut a SLEEP short.
bool advance_script(Kernel& kernel);
bool hurry_script(Kernel& kernel);

}  // namespace cutaway::os
