#include "cli/observed_run.h"

namespace cutaway::cli {

ObservedRun::ObservedRun(const RunPlan& plan, bool opens_debug_files)
    : plan_(plan),
      machine_(plan.machine, plan.launch, world_.host()),
      engine_(plan.engine),
      inspector_(machine_, world_.host(), {opens_debug_files, world_.source_reader()}) {}

Outcome ObservedRun::run_to_end(u64 slice, bool shows_progress) {
    const Cpu::Streak streak(engine_);
    Outcome outcome = Outcome::Budget;
    while (outcome == Outcome::Budget && instructions() < plan_.max_instructions) {
        if (shows_progress) host_.show_progress(instructions());
        const u64 budget = std::min(slice, plan_.max_instructions - instructions());
        outcome = machine_.run(engine_, world_.host(), lenses_, budget);
        if (lenses_.wants_stop()) return Outcome::Requested;
        if (outcome == Outcome::Requested) outcome = Outcome::Budget;
    }
    return outcome;
}

}  // namespace cutaway::cli
