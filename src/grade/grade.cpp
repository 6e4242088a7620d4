#include "grade/grade.h"

#include <cmath>

#include "base/error.h"
#include "base/messages.h"
#include "grade/build.h"
#include "grade/checks.h"

namespace cutaway::grade {
namespace {

Mark judge(Workbench& bench, const Check& check) {
    using Kind = Check::Kind;
    switch (check.kind) {
    case Kind::Output: return check_output(bench, check);
    case Kind::Memory: return check_memory(bench, check);
    case Kind::Schedules: return check_schedules(bench, check);
    case Kind::Budget: return check_budget(bench, check);
    case Kind::Heap: return check_heap(bench, check);
    case Kind::Transpose: return check_transpose(bench, check);
    case Kind::Ncopy: return check_ncopy(bench, check);
    case Kind::Hcl: return check_hcl(bench, check);
    }
    bug("a kind of check has no function");
}

CheckResult attempt(Workbench& bench, double points, const std::function<Mark()>& action) {
    CheckResult result;
    try {
        bench.take_back_given_files();
        const Mark mark = action();
        result = {mark.share < 1 ? Verdict::Found : Verdict::NoneFound, round_points(mark.share * points),
                  mark.comment};
    } catch (const Failed& failed) {
        result = {.verdict = Verdict::Found, .comment = failed.reason, .obstacle = failed.obstacle};
    } catch (const Undecided& undecided) {
        result = {.comment = undecided.reason};
    } catch (const std::exception& error) {
        result = {.comment = printable(error.what())};
    }
    result.comment = bench.without_folder(std::move(result.comment));
    return result;
}

std::string name_missing_files(const Assignment& assignment, const Files& submission) {
    std::string note;
    for (const std::string& name : missing_files(assignment, submission)) {
        note = join_notes(note, tr("{} was not handed in.", printable(name)));
    }
    return note;
}

Grade run_checks(const Assignment& assignment, const Files& submission, const std::filesystem::path& cutaway) {
    Grade grade = {.note = name_missing_files(assignment, submission)};
    if (submission.empty()) {
        grade.checks.assign(assignment.checks.size(), {.verdict = Verdict::Found, .obstacle = {grade.note}});
        return grade;
    }
    Workbench bench(assignment, submission, cutaway);
    const CheckResult build = attempt(bench, 0, [&] {
        if (assignment.runs_program()) build_program(bench);
        return Mark{};
    });
    grade.note = join_notes(grade.note, build.comment);
    for (const Check& check : assignment.checks) {
        if (build.verdict != Verdict::NoneFound && check.runs_program()) {
            grade.checks.push_back({.verdict = build.verdict, .obstacle = build.obstacle});
        } else {
            grade.checks.push_back(attempt(bench, check.points, [&] { return judge(bench, check); }));
        }
    }
    return grade;
}

}  // namespace

double round_points(double points) {
    constexpr double hundredths = 100;
    return std::round(points * hundredths) / hundredths + 0.0;  // the sum turns -0 into 0
}

double Grade::points() const {
    return round_points(sum_of(checks, &CheckResult::points));
}

std::string join_notes(const std::string& first, const std::string& second) {
    return first + (first.empty() || second.empty() ? "" : "\n") + second;
}

Grade undecided_grade(const Assignment& assignment, const std::string& reason) {
    return {std::vector<CheckResult>(assignment.checks.size()), reason};
}

void doubt_checks(Grade& grade, const std::string& reason, const std::function<bool(size_t)>& is_in_doubt) {
    bool has_doubted = false;
    for (size_t index = 0; index < grade.checks.size(); index++) {
        CheckResult& check = grade.checks[index];
        if (check.is_undecided() || !is_in_doubt(index)) continue;
        check.points = 0;
        check.verdict = Verdict::CouldNotLook;
        if (!check.comment.empty()) check.comment = join_notes(reason, check.comment);
        has_doubted |= check.comment.empty();
    }
    if (has_doubted) grade.note = join_notes(reason, grade.note);
}

Grade grade_submission(const Assignment& assignment, const Files& submission, const std::filesystem::path& cutaway) {
    try {
        return run_checks(assignment, submission, cutaway);
    } catch (const std::exception& error) {
        return undecided_grade(assignment, printable(error.what()));
    }
}

}  // namespace cutaway::grade
