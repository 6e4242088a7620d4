// Two runs side by side, and what changed between them.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/verdict.h"
#include "inspect/diagnose.h"

namespace cutaway {

// Counts by their keys in a report's JSON, such as "cycles" and "l1d_misses".
using Figures = std::map<std::string, u64>;

// The part of a run's report that is compared.
struct RunSummary {
    std::string label;
    std::string ending;
    std::optional<int> status;               // if it exited
    std::vector<std::string> never_started;  // as in RunReport
    std::vector<std::string> crashes;        // the headlines, of any process
    std::vector<std::string> unsupported;    // likewise, of what Cutaway lacks
    bool is_timed = false;
    bool has_caches = false;
    bool is_partly_timed = false;                // under --only
    std::vector<std::string> unknown_functions;  // that --only names
    std::optional<u64> output_hash;              // a saved report has neither of these
    std::string errors;                          // the end of its standard error
    bool is_parallel = false;                    // its elapsed cycles are not just the sum of its cycles
    Figures totals;
    std::map<std::string, Figures> functions;  // library code is under the empty name, if it is folded
};

// Throws an Error that starts with the label, if the text is no report of `cutaway run --json`.
RunSummary summarise(std::string_view report_json, const std::string& label, bool unfolds_libraries);

struct Comparison {
    struct Function {
        std::string name;
        std::array<std::optional<Figures>, 2> sides;
        std::string change;  // in words
    };

    std::array<RunSummary, 2> runs;
    std::vector<Function> functions;  // the largest change in cycles first
    Coverage coverage;
    Verdict verdict = Verdict::NoneFound;  // what is looked for is a difference in time
    std::vector<std::string> conclusions;
};

Comparison compare(RunSummary a, RunSummary b);

std::string render(const Comparison& comparison, const TextOptions& options);
void write_json(const std::string& destination, const Comparison& comparison);

}  // namespace cutaway
