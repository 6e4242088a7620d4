
#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "courses/cache/reports.h"
#include "courses/cache/transpose.h"
#include "report/layout.h"

namespace cutaway::cachelab {
namespace {

using Verdict = Trial::Verdict;

constexpr char first_use = 'o';
constexpr size_t most_stories = 6;
constexpr size_t widest_pair_of_maps = 128;

std::string name_of(const Element& element) {
    if (element.matrix == '?') return tr("other memory");
    return fmt::format("{}[{}][{}]", element.matrix, element.row, element.column);
}

std::string name_of(MatrixShape shape) {
    return fmt::format("{} × {}", shape.columns, shape.rows);
}

char cause_of(const ElementMiss& miss) {
    return miss.evicted_by ? miss.evicted_by->matrix : first_use;
}

std::string remark_on(const Trial& trial, const Style& style) {
    if (trial.first_wrong) return style.bad(tr("{} is wrong", name_of(*trial.first_wrong)));
    if (trial.verdict == Verdict::Crashed) return style.bad(tr("it crashed"));
    if (trial.verdict == Verdict::Unfinished) return style.bad(tr("it did not return"));
    return trial.writes_a ? style.warning(tr("it writes to A, which the lab forbids")) : "";
}

std::string render_scores(const TransposeResult& result, const Style& style) {
    Table table({{tr("function")},
                 {"M × N"},
                 {tr("hits"), Align::Right},
                 {tr("misses"), Align::Right},
                 {tr("evictions"), Align::Right},
                 {tr("points"), Align::Right},
                 {}});
    double points = 0;
    double most_points = 0;
    for (size_t i = 0; i < result.trials.size(); i++) {
        const Trial& trial = result.trials[i];
        const bool is_first = i == 0 || result.trials[i - 1].function != trial.function;
        table.add_row({is_first ? fmt::format("{} {}", trial.function, result.descriptions[trial.function]) : "",
                       name_of(trial.shape), format_count(trial.counts.hits), format_count(trial.counts.misses),
                       format_count(trial.counts.evictions),
                       trial.most_points == 0 ? "" : fmt::format("{:.1f} / {}", trial.points, trial.most_points),
                       remark_on(trial, style)});
        if (trial.function != result.function) continue;
        points += trial.points;
        most_points += trial.most_points;
    }
    if (most_points == 0) return table.render(style);
    const std::string total =
        tr("Function {} scores {} of {}.", result.function, fmt::format("{:.1f}", points), most_points);
    return fmt::format("{}\n{}\n", table.render(style), style.bold(total));
}

std::string paint(std::string_view row, const Style& style) {
    std::string painted;
    for (const char cell : row) {
        const std::string_view letter(&cell, 1);
        painted += cell == '.' ? style.faint(letter) : cell == first_use ? style.note(letter) : style.bad(letter);
    }
    return painted;
}

// A heading and then a line for each row, all equally wide. An element shows its last miss.
std::vector<std::string> draw_matrix(const Trial& trial, char matrix, const Style& style) {
    const auto [rows, columns] = matrix == 'A' ? std::pair(trial.shape.rows, trial.shape.columns)
                                               : std::pair(trial.shape.columns, trial.shape.rows);
    std::vector<std::string> cells(rows, std::string(columns, '.'));
    for (const ElementMiss& miss : trial.misses) {
        if (miss.element.matrix == matrix) cells[miss.element.row][miss.element.column] = cause_of(miss);
    }
    std::string ruler;
    for (u32 column = 0; column < columns; column += 8) {
        ruler += fmt::format("{:<8}", column);
    }
    ruler.resize(columns, ' ');
    std::vector<std::string> lines = {style.bold(fmt::format("{:>5} ", matrix)) + style.faint(ruler)};
    for (u32 row = 0; row < rows; row++) {
        lines.push_back(style.faint(fmt::format("{:>5} ", row)) + paint(cells[row], style));
    }
    return lines;
}

std::string render_maps(const Trial& trial, const Style& style) {
    const std::vector<std::string> a = draw_matrix(trial, 'A', style);
    const std::vector<std::string> b = draw_matrix(trial, 'B', style);
    if (trial.shape.columns + trial.shape.rows > widest_pair_of_maps) {
        return fmt::format("{}\n\n{}\n", fmt::join(a, "\n"), fmt::join(b, "\n"));
    }
    std::string text;
    for (size_t i = 0; i < std::max(a.size(), b.size()); i++) {
        text += i < a.size() ? a[i] : std::string(display_width(a[0]), ' ');
        text += (i < b.size() ? b[i] : "") + '\n';
    }
    return text;
}

std::string render_causes(const Trial& trial, const Style& style) {
    const std::array<std::pair<char, std::string>, 4> causes = {
        {{first_use, tr("the first use of its block")},
         {'A', tr("its block had been evicted by A")},
         {'B', tr("its block had been evicted by B")},
         {'?', tr("its block had been evicted by other memory")}}};
    Table table({{}, {tr("why it misses")}, {tr("in A"), Align::Right}, {tr("in B"), Align::Right}});
    for (const auto& cause : causes) {
        const auto count_in = [&](char matrix) {
            return std::ranges::count_if(trial.misses, [&](const ElementMiss& miss) {
                return miss.element.matrix == matrix && cause_of(miss) == cause.first;
            });
        };
        if (count_in('A') + count_in('B') == 0) continue;
        table.add_row(
            {paint({&cause.first, 1}, style), cause.second, format_count(count_in('A')), format_count(count_in('B'))});
    }
    return table.render(style) + "  " +
           style.faint(tr("Other misses, the harness's among them: {}.", trial.counts.misses - trial.misses.size())) +
           '\n';
}

std::string render_stories(const Trial& trial, const Style& style) {
    Table table({{tr("line"), Align::Right}, {tr("element")}, {tr("set"), Align::Right}, {tr("had been evicted by")}});
    size_t told = 0;
    for (const ElementMiss& miss : trial.misses) {
        if (!miss.evicted_by || told++ >= most_stories) continue;
        table.add_row({miss.line == 0 ? "" : std::to_string(miss.line), name_of(miss.element), std::to_string(miss.set),
                       name_of(*miss.evicted_by)});
    }
    if (told == 0) return "";
    return fmt::format("\n{}\n{}", style.bold(tr("The first misses that could be avoided (--json lists all)")),
                       table.render(style));
}

// The first one that has something to gain, or else the first.
const Trial& trial_to_explain(const TransposeResult& result) {
    const auto rank = [&result](const Trial& trial) {
        return std::tuple(trial.function != result.function, trial.verdict == Verdict::Correct,
                          trial.points == trial.most_points);
    };
    return *std::ranges::min_element(result.trials, {}, rank);
}

Json element_json(const Element& element) {
    if (element.matrix == '?') return {{"matrix", "other"}};
    return {{"matrix", std::string(1, element.matrix)}, {"row", element.row}, {"column", element.column}};
}

Json miss_json(const ElementMiss& miss) {
    Json json = element_json(miss.element);
    json["set"] = miss.set;
    json["line"] = miss.line;
    json["evicted_by"] = miss.evicted_by ? element_json(*miss.evicted_by) : Json();
    return json;
}

Json trial_json(const Trial& trial) {
    constexpr std::array verdicts = {"correct", "wrong", "crashed", "unfinished"};
    return {{"function", trial.function},
            {"columns", trial.shape.columns},
            {"rows", trial.shape.rows},
            {"verdict", verdicts.at(static_cast<size_t>(trial.verdict))},
            {"writes_a", trial.writes_a},
            {"counts", to_json(trial.counts)},
            {"points", trial.most_points == 0 ? Json() : Json(trial.points)},
            {"diagnoses", transformed(trial.diagnostics, [](const Diagnostic& one) { return cutaway::to_json(one); })},
            {"misses", transformed(trial.misses, miss_json)}};
}

}  // namespace

std::string render(const TransposeResult& result, const Style& style) {
    const Geometry& cache = result.geometry;
    std::string text =
        fmt::format("{}\n\n{}\n",
                    tr("Sets: {}. Lines in a set: {}. Bytes in a line: {}.", cache.sets, cache.ways, cache.line_size()),
                    render_scores(result, style));
    const Trial& trial = trial_to_explain(result);
    text += render(trial.diagnostics, {style});
    if (trial.verdict == Verdict::Crashed) return text;
    const std::string heading = tr("The misses of function {} on {}", trial.function, name_of(trial.shape));
    return fmt::format("{}{} {}\n{}\n{}{}", text, style.bold(heading),
                       style.faint(tr("(--function, -M and -N choose others)")), render_causes(trial, style),
                       render_maps(trial, style), render_stories(trial, style));
}

Json to_json(const TransposeResult& result) {
    const std::vector<Json> trials = transformed(result.trials, trial_json);
    return {{"functions", result.descriptions}, {"function", result.function}, {"trials", trials}};
}

}  // namespace cutaway::cachelab
