// All that `cutaway check` has to say about a run. The text and the JSON both show this.
#pragma once

#include "base/verdict.h"
#include "lenses/check/checker.h"
#include "lenses/check/explain/finding.h"

namespace cutaway::check {

struct CheckReport {
    std::string program;
    std::vector<std::string> view_arguments;  // that make `cutaway view` repeat the run; none if it cannot
    Outcome outcome = Outcome::Ended;
    bool stopped_at_finding = false;
    std::optional<ExitStatus> exit;  // of the first process
    u64 instructions = 0;

    std::vector<Finding> findings;
    u64 findings_left_out = 0;
    HeapSummary heap;
    Coverage coverage;
    std::vector<Diagnostic> diagnostics;  // crashes that are no findings, hangs, and what Cutaway lacks

    std::vector<Diagnostic> warnings;  // of lock orders; they change neither the verdict nor the status
    bool had_threads = false;

    std::map<Pid, ProcessTally> tallies;
    std::map<size_t, UsedSuppression> used_suppressions;  // by their index in the policy
    std::vector<Suppression> written_suppressions;

    u64 count_suppressed() const;
    Verdict verdict() const { return coverage.verdict(!findings.empty()); }

    // With findings it is `error_status`, unless that is 0.
    int exit_status(int error_status) const;
};

// The gap that a run leaves by ending before the program does. `report` has all but its coverage.
std::optional<Gap> gap_of_ending(const CheckReport& report);

// Its story, with a note of where else its cause showed.
Diagnostic with_other_lines(const Finding& finding);

std::string render(const CheckReport& report, const TextOptions& options);
Json to_json(const Finding& finding);
void write_json(const std::string& destination, const CheckReport& report);

// As of now. The processes that still live count as ended.
// A schedule that names instructions needs its sources built as `explore` built them, without the checker's additions.
Coverage find_coverage(const Checker& checker, bool is_built_for_schedule);

}  // namespace cutaway::check
