// One submission's grade.
//
// A check is a search for a flaw, and costs points only where the flaw is known to be the student's. Trouble with this
// computer, and whatever Cutaway lacks, mean that it could not look. A person must then review the submission.
#pragma once

#include <functional>

#include "base/lists.h"
#include "base/verdict.h"
#include "grade/assignment.h"

namespace cutaway::grade {

// What kept a check from trying the work, when one submission cannot show whose fault that is. A function that nobody
// defines may be missing from the student's file or from the instructor's. The rest of the class tells which.
struct Obstacle {
    std::string cause;        // empty if there is none; alike for all who meet the same one
    bool is_suspect = false;  // it points at the assignment even if only one student meets it
};

struct CheckResult {
    Verdict verdict = Verdict::CouldNotLook;
    double points = 0;
    std::string comment;
    Obstacle obstacle;

    bool is_undecided() const { return verdict == Verdict::CouldNotLook; }
    bool has_obstacle() const { return !obstacle.cause.empty(); }
};

struct Grade {
    std::vector<CheckResult> checks;  // in the assignment's order
    std::string note;                 // about the submission as a whole

    double points() const;
    bool needs_review() const { return std::ranges::any_of(checks, &CheckResult::is_undecided); }
    bool has_obstacle() const { return std::ranges::any_of(checks, &CheckResult::has_obstacle); }
};

// `cutaway` is the binary that runs the checks. Whatever goes wrong ends up in the grade; only Interrupted is thrown.
Grade grade_submission(const Assignment& assignment, const Files& submission, const std::filesystem::path& cutaway);

// No points, pending a person's look.
Grade undecided_grade(const Assignment& assignment, const std::string& reason);

// Leaves to a person the checks that `is_in_doubt` chooses by index. The note says why.
void doubt_checks(Grade& grade, const std::string& reason, const std::function<bool(size_t)>& is_in_doubt);

// Each on lines of its own. Either may be empty.
std::string join_notes(const std::string& first, const std::string& second);

double round_points(double points);

// Throws an Error that names the fault, or Interrupted. Trouble with the computer is left for each grade to report.
void rehearse(const Assignment& assignment, const std::filesystem::path& cutaway);

}  // namespace cutaway::grade
