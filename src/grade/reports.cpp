#include "grade/reports.h"

#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "grade/build.h"
#include "report/layout.h"

namespace cutaway::grade {
namespace {

constexpr size_t rows_shown = 40;

std::string indent(std::string_view text) {
    return concatenated(split_lines(text), [](auto line) { return fmt::format("             {}\n", line); });
}

// The first line, and if that only announces a tool's messages, the first error among them.
std::string gist(const std::string& text) {
    const std::vector<std::string_view> lines = split_lines(text);
    if (lines.size() < 2 || !(lines[0].ends_with(':') || lines[0].ends_with("：")))
        return text.substr(0, text.find('\n'));
    const auto is_error = [](std::string_view line) {
        return line.find("error") != std::string::npos || !find_build_errors(line).empty();
    };
    auto error = std::find_if(lines.begin() + 1, lines.end(), tells_of_trouble);
    if (error == lines.end()) error = std::find_if(lines.begin() + 1, lines.end(), is_error);
    const std::string_view cause = trim(error != lines.end() ? *error : lines[1]);
    return fmt::format("{} {}", lines[0], cause.substr(0, cause.find(" (")));
}

std::string reason_for_review(const Grade& grade) {
    const auto check = std::ranges::find_if(grade.checks, &CheckResult::is_undecided);
    const std::string& reason = check->comment.empty() ? grade.note : check->comment;
    // A reason for doubt comes before what went wrong, and the instructor needs both.
    const size_t end = reason.find('\n');
    if (!check->has_obstacle() || end == std::string::npos) return gist(reason);
    return gist(reason.substr(end + 1)) + " | " + reason.substr(0, end);
}

std::string table_of_students(const Assignment& assignment, const std::vector<Row>& rows, const Style& style) {
    Table table({{tr("student")}, {tr("points"), Align::Right}, {}});
    size_t shown = 0;
    for (const Row& row : rows) {
        if (!row.grade || (rows.size() > rows_shown && !row.grade->needs_review()) || ++shown > rows_shown) continue;
        const std::string remark = remark_on(row);
        table.add_row({printable(row.name),
                       format_points(row.grade->points()) + " / " + format_points(assignment.points()),
                       row.grade->needs_review() ? style.warning(tr("To review: {}", remark)) : style.faint(remark)});
    }
    return shown == 0 ? "" : table.render(style) + '\n';
}

std::string table_of_checks(const Assignment& assignment, const std::vector<Row>& rows, const Style& style) {
    if (std::ranges::none_of(rows, [](const Row& row) { return row.grade.has_value(); })) return "";
    Table table({{tr("check")}, {tr("mean"), Align::Right}, {tr("full marks"), Align::Right}});
    for (size_t index = 0; index < assignment.checks.size(); index++) {
        const Check& check = assignment.checks[index];
        double sum = 0;
        size_t full = 0;
        size_t graded = 0;
        for (const Row& row : rows) {
            if (!row.grade || row.grade->checks[index].is_undecided()) continue;
            graded++;
            sum += row.grade->checks[index].points;
            full += row.grade->checks[index].points == round_points(check.points) ? 1 : 0;
        }
        const std::string mean = graded == 0 ? "-" : fmt::format("{:.2f}", sum / static_cast<double>(graded));
        table.add_row(
            {printable(check.name), mean + " / " + format_points(check.points), fmt::format("{} / {}", full, graded)});
    }
    return table.render(style) + '\n';
}

}  // namespace

std::string format_points(double points) {
    return fmt::format("{}", round_points(points));
}

std::string remark_on(const Row& row) {
    if (!row.grade) return "";
    return row.grade->needs_review() ? reason_for_review(*row.grade) : gist(row.note());
}

const char* status_of(const Row& row) {
    if (!row.grade) return "pending";
    return row.grade->needs_review() ? "review" : "graded";
}

std::string comment_for_student(const Check& check, const CheckResult& result) {
    std::string comment = check.is_hidden ? "" : result.comment;
    if (!result.is_undecided()) return comment;
    return tr("This could not be judged. Ask your instructor to look at it.") + (comment.empty() ? "" : '\n' + comment);
}

std::string to_feedback(const Assignment& assignment, const Row& row) {
    const Grade& grade = *row.grade;
    std::string text = tr("{}, by {}: {} of {} points", printable(assignment.name), printable(row.name),
                          format_points(grade.points()), format_points(assignment.points())) +
                       "\n\n";
    if (!row.note().empty()) text += row.note() + "\n\n";
    for (size_t index = 0; index < assignment.checks.size(); index++) {
        const Check& check = assignment.checks[index];
        const CheckResult& result = grade.checks[index];
        text += fmt::format("{:>5} / {:<4} {}\n", format_points(result.points), format_points(check.points),
                            printable(check.name));
        text += indent(comment_for_student(check, result));
    }
    return text;
}

std::string summarise(const Assignment& assignment, const std::vector<Row>& rows, const Style& style) {
    if (rows.size() == 1 && rows[0].grade) return to_feedback(assignment, rows[0]) + '\n';
    return table_of_students(assignment, rows, style) + table_of_checks(assignment, rows, style);
}

}  // namespace cutaway::grade
