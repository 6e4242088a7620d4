// For the commands that are built on `run`.
#pragma once

#include "cli/program_options.h"
#include "cli/progress.h"
#include "lenses/summary/run_report.h"

namespace cutaway::cli {

struct TimingRequest {
    bool is_timed = false;
    std::vector<std::string> only;

    // --timing and --only.
    void add_to(Options& options);
};

// Runs it without the terminal, and shows nothing that it writes.
using UseOfRun = std::function<void(const RunReport& report, const SwallowedOutput& output)>;
void run_silently(RunPlan plan, const TimingRequest& timing, const UseOfRun& use);

// For a plan with a list of cores. The other two name files to write, if any. It returns the exit status.
int measure_speed_up(const RunPlan& plan, const std::string& json, const std::string& svg);

}  // namespace cutaway::cli
