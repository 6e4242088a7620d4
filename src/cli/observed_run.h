// The base of the commands that run a program once, under lenses, and then report on it.
#pragma once

#include "cli/progress.h"
#include "cli/world.h"
#include "inspect/inspector.h"
#include "machine/lens_set.h"

namespace cutaway::cli {

class ObservedRun {
protected:
    // The plan must outlive it.
    ObservedRun(const RunPlan& plan, bool opens_debug_files);

    // Runs to the end, to the plan's limit, or until a lens wants to stop, which gives Outcome::Requested. It goes on
    // past breakpoints. Progress may be shown after each `slice` instructions.
    Outcome run_to_end(u64 slice, bool shows_progress);
    u64 instructions() const { return machine_.hardware().instructions; }

    const RunPlan& plan_;
    ProgressHost host_;
    World world_{plan_, host_};
    Machine machine_;
    Engine engine_;
    Inspector inspector_;
    LensSet lenses_{machine_};
};

}  // namespace cutaway::cli
