// One function for each kind of check. Each runs Cutaway on the submission, and may throw Failed or Undecided.
#pragma once

#include "base/json.h"
#include "grade/assignment.h"
#include "grade/workbench.h"

namespace cutaway::grade {

struct Mark {
    double share = 1;  // of the check's points
    std::string comment;
};

Mark check_output(Workbench& bench, const Check& check);
Mark check_memory(Workbench& bench, const Check& check);
Mark check_schedules(Workbench& bench, const Check& check);
Mark check_budget(Workbench& bench, const Check& check);

Mark check_heap(Workbench& bench, const Check& check);
Mark check_transpose(Workbench& bench, const Check& check);
Mark check_ncopy(Workbench& bench, const Check& check);
Mark check_hcl(Workbench& bench, const Check& check);

// These run the Cutaway command that judges a check, with the check's options, and judge nothing yet.
ToolResult run_program_tool(Workbench& bench, const Check& check);
ToolResult run_lab_tool(Workbench& bench, const Check& check);

// Where the figure lies on the scale. `finding` is a sentence that states it.
Mark mark_on(const Scale& scale, double figure, const std::string& finding, bool more_is_better = false);

// Throws Undecided if Cutaway wrote no report.
Json read_report(const ToolResult& result);

// Throws Undecided if the run met an instruction or a system call that Cutaway lacks. What went wrong after that may
// be no fault of the program, so call this before blaming it.
void require_nothing_lacking(const Json& report);

// The first lines, made printable and indented.
std::string excerpt(std::string_view text);

// Nothing if the output is one of those allowed. Otherwise, where it parts from the one that it follows longest.
std::optional<std::string> find_difference(std::string_view output, const std::vector<std::string>& allowed,
                                           Comparison comparison);

}  // namespace cutaway::grade
