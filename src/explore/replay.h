// Turns a schedule into the exact turns that the kernel follows, by running it once without output.
#pragma once

#include "explore/schedule.h"
#include "explore/setup.h"

namespace cutaway::explore {

// The turns are good for a machine that was given to prepare_for_schedules(), behind the setup's streams.
// Throws an Error if the schedule does not fit the program.
std::vector<Turn> resolve(const Schedule& schedule, const Setup& setup);

}  // namespace cutaway::explore
