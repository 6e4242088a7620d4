// All that `cutaway run` has to say about a run. The text and the JSON both show this.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/diagnose.h"
#include "lenses/cores/cores_report.h"
#include "lenses/logs/binding_lens.h"
#include "lenses/processes/process_lens.h"
#include "lenses/profile/profile.h"
#include "lenses/timing/timing_report.h"

namespace cutaway {

struct RunReport {
    std::string program;
    std::string machine;
    Outcome outcome = Outcome::Ended;  // Requested means that an instruction was missing
    std::optional<ExitStatus> exit;    // of the first process

    HierarchyConfig hierarchy;
    Costs totals;
    std::array<CacheStatistics, cache_names.size()> caches;
    std::array<CacheStatistics, tlb_names.size()> tlbs;
    KernelCounters kernel;
    Nanoseconds guest_time = 0;

    CoresReport cores;
    Profile profile;
    ProcessSummary processes;
    std::vector<std::string> never_started;  // programs that ended while they were being loaded
    std::vector<Diagnostic> diagnostics;
    std::optional<timing::TimingReport> timing;
    std::optional<std::vector<Binding>> bindings;

    u64 cycles() const { return timing ? timing->totals.cycles : totals.cycles(); }

    // Under --timing every thread is timed on one out-of-order core.
    u64 elapsed_cycles() const { return timing ? cycles() : cores.elapsed_cycles; }

    // The guest's own, unless the run did not reach its end.
    int exit_status() const;
};

// The figures that the machine keeps itself. What lenses gather is for the caller to add.
RunReport begin_report(const Machine& machine, Outcome outcome);

std::string describe_ending(const RunReport& report, const Style& style);  // "exit status 0"
std::string render(const RunReport& report, const TextOptions& options);
Json to_json(const RunReport& report);

// The parts of the text report. Each is empty when it has nothing to show.
std::string render_functions(const RunReport& report, const TextOptions& options);
std::string render_lines(const RunReport& report, const TextOptions& options);
std::string render_processes(const RunReport& report, const TextOptions& options);

// "12.5%". A share too small to show is "<0.1%", never zero.
std::string format_share(u64 part, u64 whole);

}  // namespace cutaway
