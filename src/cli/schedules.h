// What the commands that search or replay schedules have in common.
#pragma once

#include "cli/program_options.h"
#include "explore/setup.h"

namespace cutaway::cli {

// Cutaway's own.
std::shared_ptr<WholeInput> standard_input();

// A recording has its own input, and ignores the one that is given.
explore::Setup make_setup(const RunPlan& plan, StreamSettings streams);

// Throws an Error if the schedule does not fit.
void follow_schedule(RunPlan& plan, const std::string& schedule, std::shared_ptr<WholeInput> input);

}  // namespace cutaway::cli
