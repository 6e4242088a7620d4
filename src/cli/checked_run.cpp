#include "cli/checked_run.h"

#include "base/lists.h"
#include "base/messages.h"
#include "lenses/faults/explanations.h"

namespace cutaway::cli {

FindingOptions::FindingOptions(Options& options, check::Policy& policy) {
    const auto add_suppressions = [this, &policy](const std::string& file) {
        extend(policy.suppressions, check::read_suppressions(file));
        words_.push_back("--suppressions=" + file);
    };
    const auto choose_leak_kinds = [this, &policy](const std::string& kinds) {
        policy.leak_kinds = check::parse_leak_kinds(kinds);
        words_.push_back("--leak-kinds=" + kinds);
    };
    options.value("--suppressions", "FILE", add_suppressions,
                  tr("Pass over the errors that this file describes, in Valgrind's format; may be repeated"));
    options.value(
        "--leak-kinds", "KINDS", choose_leak_kinds,
        tr("Which leaks are findings: all, none, or some of definite (the default),indirect,possible,reachable"));
}

CheckedRun::CheckedRun(const RunPlan& plan, check::Policy policy)
    : ObservedRun(plan, false), checks_(inspector_, std::move(policy)) {
    checks_.use_engine(engine_);
    lenses_.add(checks_);
    lenses_.add(faults_);
}

check::CheckReport CheckedRun::run(bool shows_progress) {
    constexpr u64 slice = 5'000'000;
    const Outcome outcome = run_to_end(slice, shows_progress);
    host_.erase_progress();
    host_.release_terminal();
    world_.save(machine_);
    return gather(outcome);
}

check::CheckReport CheckedRun::gather(Outcome outcome) {
    const check::State& state = checks_.state();
    check::CheckReport report = {.program = plan_.program.name,
                                 .view_arguments = words_to_repeat(plan_, machine_),
                                 .outcome = outcome,
                                 .stopped_at_finding = state.must_stop,
                                 .instructions = instructions(),
                                 .findings = state.findings.kept(),
                                 .findings_left_out = state.findings.left_out(),
                                 .heap = state.heap,
                                 .coverage = checks_.coverage(plan_.is_built_for_schedule),
                                 .warnings = checks_.races().warnings(),
                                 .had_threads = checks_.races().has_seen_threads(),
                                 .tallies = state.tallies,
                                 .used_suppressions = checks_.used_suppressions(),
                                 .written_suppressions = checks_.written_suppressions()};
    if (!state.must_stop) {
        report.exit = first_exit_status(machine_.kernel());
        report.diagnostics = faults_.diagnostics();
        explain_early_end(inspector_, report.outcome, report.diagnostics);
    }
    if (auto gap = check::gap_of_ending(report)) report.coverage.gaps.insert(report.coverage.gaps.begin(), *gap);
    return report;
}

}  // namespace cutaway::cli
