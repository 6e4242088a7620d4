#include "lenses/summary/comparison.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "inspect/start_up.h"
#include "lenses/timing/timing_report.h"

namespace cutaway {
namespace {

struct Measure {
    const char* key;
    const char* title;
};

constexpr auto measures = std::to_array<Measure>({
    {"cycles", tr_later("cycles")},
    {"instructions", tr_later("instructions")},
    {"l1i_misses", tr_later("L1i misses")},
    {"l1d_misses", tr_later("L1d misses")},
    {"l2_misses", tr_later("L2 misses")},
    {"l3_misses", tr_later("L3 misses")},
    {"dtlb_misses", tr_later("dTLB misses")},
    {"coherence_misses", tr_later("coherence misses")},
    {"mispredictions", tr_later("mispredictions")},
    {"branch_stalls", tr_later("cycles lost to them")},
    {"memory_stalls", tr_later("cycles waiting for memory")},
});

void add_figures(Figures& figures, const nlohmann::json& function, bool is_timed) {
    for (const Measure& measure : measures) {
        figures[measure.key] += function.value(measure.key, u64{0});
    }
    if (!is_timed)
        figures["memory_stalls"] += function.at("cycles").get<u64>() - function.at("instructions").get<u64>();
}

RunSummary read_summary(const nlohmann::json& report, const std::string& label, bool unfolds_libraries) {
    const nlohmann::json& exit = report.at("exit");
    RunSummary summary = {.label = label, .ending = report.at("outcome"), .is_timed = report.contains("timing")};
    if (summary.ending == "ended") {
        if (exit.contains("status")) summary.status = exit["status"].get<int>();
        summary.ending = summary.status ? tr("exit status {}", *summary.status)
                                        : tr("killed by {}", exit.at("signal").get<std::string>());
    }
    summary.has_caches = !report.at("caches").empty();
    if (summary.is_timed) {
        summary.is_partly_timed = !report["timing"].at("only").empty();
        summary.unknown_functions = report["timing"].at("unknown_functions");
    }
    summary.never_started = report.value("never_started", std::vector<std::string>());
    for (const nlohmann::json& diagnostic : report.at("diagnoses")) {
        if (diagnostic.at("severity") == "crash") summary.crashes.push_back(diagnostic.at("message"));
        if (diagnostic.at("severity") == "unsupported") summary.unsupported.push_back(diagnostic.at("message"));
    }
    for (const Measure& measure : measures) {
        summary.totals[measure.key] = 0;
    }
    for (const nlohmann::json& function : report.at("functions")) {
        if (function.at("cycles") == 0) continue;  // --only left it out
        std::string name = function.at("name");
        // One build's "sum" is another's "sum.constprop.0", or "sum(int) [clone .cold]".
        if (name.find_first_of("+[(") == std::string::npos) name.resize(std::min(name.size(), name.find('.', 1)));
        name.resize(std::min(name.size(), name.find(" [clone")));
        add_figures(summary.functions[function.at("library") && !unfolds_libraries ? "" : name], function,
                    summary.is_timed);
        add_figures(summary.totals, function, summary.is_timed);
    }

    // A report from before there were several cores has no elapsed cycles.
    summary.is_parallel = report.value("elapsed_cycles", report.at("cycles").get<u64>()) != report.at("cycles");
    summary.totals["elapsed_cycles"] =
        summary.is_parallel ? report["elapsed_cycles"].get<u64>() : summary.totals["cycles"];
    return summary;
}

double figure(const std::optional<Figures>& figures, const char* key) {
    return figures ? static_cast<double>(figures->at(key)) : 0;
}

double growth(const Comparison::Function& function, const char* key) {
    return figure(function.sides[1], key) - figure(function.sides[0], key);
}

std::string show_change(double before, double after) {
    if (before == after) return "=";
    if (before == 0) return tr("new");
    const double percent = 100 * (after - before) / before;
    return after >= 3 * before ? fmt::format("×{:.1f}", after / before) : fmt::format("{:+.1f}%", percent);
}

// Cycles go to waiting for memory, to mispredictions, or to the work itself. It names the part that changed most.
std::string explain_change(const Comparison::Function& function) {
    const auto& [a, b] = function.sides;
    if (!a || !b) return a ? tr("only in A") : tr("only in B");
    const double whole = growth(function, "cycles");
    if (std::abs(whole) <= figure(a, "cycles") / 100) return {};
    const auto change = [&](const char* key) {
        return show_change(figure(function.sides[0], key), figure(function.sides[1], key));
    };
    const double memory = growth(function, "memory_stalls") / whole;
    const double branches = growth(function, "branch_stalls") / whole;
    const double work = 1 - memory - branches;
    if (memory >= std::max(branches, work)) {
        if (std::abs(growth(function, "coherence_misses")) * 2 > std::abs(growth(function, "l1d_misses")))
            return tr("waiting for memory {}, coherence misses {}", change("memory_stalls"),
                      change("coherence_misses"));
        return tr("waiting for memory {}, L1d misses {}", change("memory_stalls"), change("l1d_misses"));
    }
    if (branches >= work) return tr("mispredictions {}", change("mispredictions"));
    if (growth(function, "instructions") / figure(a, "instructions") / (whole / figure(a, "cycles")) >= 0.5) {
        return tr("instructions {}", change("instructions"));
    }
    return tr("{:.2f} cycles an instruction, not {:.2f}", figure(b, "cycles") / figure(b, "instructions"),
              figure(a, "cycles") / figure(a, "instructions"));
}

std::string show_short_name(const std::string& name) {
    constexpr size_t widest = 36;
    return name.empty() ? tr("library code")
                        : fit(name.size() > widest ? abbreviate_function_name(name) : name, widest);
}

// A run that stopped early is quick for the wrong reason.
void add_gaps(const RunSummary& run, const RunSummary& other, const std::string& side, std::vector<Gap>& gaps) {
    if (!run.never_started.empty()) {
        gaps.push_back({"program", tr("In {}, {}", side, describe_failed_start(run.never_started[0]))});
    } else if (!run.crashes.empty()) {
        gaps.push_back({"ending", tr("{} crashed: {}.", side, printable(run.crashes[0]))});
    } else if (!run.status) {
        gaps.push_back({"ending", tr("{} did not run to its end.", side)});
    } else if (*run.status != 0) {
        gaps.push_back({"ending", tr("{} exited with status {}, so it may have given up early.", side, *run.status),
                        other.status == 0});
    }
    if (!run.unknown_functions.empty()) {
        gaps.push_back({"functions", tr("In {}: {}", side, timing::describe_unknown(run.unknown_functions[0]))});
    } else if (run.is_partly_timed && run.totals.at("cycles") == 0) {
        gaps.push_back({"functions", tr("In {}, no function that --only names ever ran.", side)});
    } else if (run.is_partly_timed && !other.is_partly_timed) {
        gaps.push_back({"functions", tr("Only a part of {} was timed.", side)});
    }
    if (!run.has_caches && other.has_caches) {
        gaps.push_back({"caches", tr("{} ran without caches, so it never waited for memory.", side)});
    }
    if (!run.unsupported.empty()) {
        gaps.push_back({"unsupported",
                        tr("{} met something that Cutaway lacks: {}.", side, printable(run.unsupported[0])), false});
    }
}

// How many times as fast B is.
double speed_up(const Comparison& comparison) {
    const auto& [a, b] = comparison.runs;
    return std::max(1.0, figure(a.totals, "elapsed_cycles")) / std::max(1.0, figure(b.totals, "elapsed_cycles"));
}

double busy_cores(const RunSummary& run) {
    return figure(run.totals, "cycles") / std::max(1.0, figure(run.totals, "elapsed_cycles"));
}

// Whether the difference comes more from how many cores were busy than from how much work they did.
bool is_from_parallelism(const Comparison& comparison) {
    const auto& [a, b] = comparison.runs;
    if (!a.is_parallel && !b.is_parallel) return false;
    return std::log(busy_cores(b) / busy_cores(a)) / std::log(speed_up(comparison)) > 0.5;
}

// The cycles of a run that stopped early differ too, but that is no finding.
Verdict judge(const Comparison& comparison) {
    constexpr double least_difference = 0.005;
    const Verdict without_difference = comparison.coverage.verdict(false);
    const bool differs = std::abs(speed_up(comparison) - 1) >= least_difference;
    return differs && without_difference == Verdict::NoneFound ? Verdict::Found : without_difference;
}

std::vector<std::string> conclude(const Comparison& comparison) {
    const auto& [a, b] = comparison.runs;
    const double ratio = speed_up(comparison);
    std::vector<std::string> sentences;
    if (comparison.verdict == Verdict::CouldNotLook) {
        sentences.push_back(tr("Their speeds cannot be compared."));
    } else if (comparison.verdict == Verdict::NoneFound) {
        sentences.push_back(tr("A and B take about the same time."));
    } else {
        sentences.push_back(ratio > 1 ? tr("B is {:.2f} times as fast as A.", ratio)
                                      : tr("A is {:.2f} times as fast as B.", 1 / ratio));
        // A function that only moved, by being renamed or inlined, says nothing alone; the totals then say why.
        const Comparison::Function& largest = comparison.functions.front();
        const bool stands_alone = largest.sides[0] && largest.sides[1] && growth(largest, "cycles") * (1 - ratio) > 0;
        const std::string overall = explain_change({"", {a.totals, b.totals}});
        if (is_from_parallelism(comparison)) {
            sentences.push_back(
                tr("On average A keeps {:.2f} cores busy, and B {:.2f}.", busy_cores(a), busy_cores(b)));
        } else if (stands_alone && !largest.change.empty()) {
            sentences.push_back(tr("The largest change is in {}: {}.", show_short_name(largest.name), largest.change));
        } else if (!overall.empty()) {
            sentences.push_back(tr("In all: {}.", overall));
        }
    }
    for (const Gap& gap : comparison.coverage.gaps) {
        sentences.push_back(gap.explanation);
    }
    if (comparison.verdict == Verdict::CouldNotLook) return sentences;
    if (a.ending != b.ending)
        sentences.push_back(tr("They ended differently, so they may not have done the same work."));
    if (a.output_hash && b.output_hash) {
        sentences.push_back(a.output_hash == b.output_hash ? tr("Their standard output was the same.")
                                                           : tr("Their standard output differed."));
    }
    return sentences;
}

std::string paint_change(double before, double after, const Style& style) {
    std::string text = show_change(before, after);
    if (std::abs(after - before) <= before / 100) return text;
    return after < before ? style.good(text) : style.bad(text);
}

std::string render_totals(const Comparison& comparison, const Style& style) {
    const auto& [a, b] = comparison.runs;
    Table table({{}, {"A", Align::Right}, {"B", Align::Right}, {tr("change"), Align::Right}});
    const auto add_row = [&](const char* key, const std::string& title) {
        table.add_row({title, format_count(a.totals.at(key)), format_count(b.totals.at(key)),
                       paint_change(figure(a.totals, key), figure(b.totals, key), style)});
    };
    if (a.is_parallel || b.is_parallel) add_row("elapsed_cycles", tr("elapsed cycles"));
    for (const auto& [key, title] : measures) {
        if (a.totals.at(key) != 0 || b.totals.at(key) != 0) add_row(key, tr(title));
    }
    return table.render(style);
}

std::string render_functions(const Comparison& comparison, const TextOptions& options) {
    const size_t shown = std::min<size_t>(comparison.functions.size(), options.unfolds_libraries ? 20 : 10);
    Table table({{tr("function")},
                 {tr("cycles in A"), Align::Right},
                 {tr("cycles in B"), Align::Right},
                 {tr("change"), Align::Right},
                 {tr("why")}});
    for (const Comparison::Function& function : std::span(comparison.functions).first(shown)) {
        const auto& [a, b] = function.sides;
        table.add_row({show_short_name(function.name), a ? format_count(a->at("cycles")) : "",
                       b ? format_count(b->at("cycles")) : "",
                       a && b ? paint_change(figure(a, "cycles"), figure(b, "cycles"), options.style) : "",
                       function.change});
    }
    if (shown < comparison.functions.size()) {
        table.add_row({options.style.faint(tr("… and {} more", format_count(comparison.functions.size() - shown)))});
    }
    return table.render(options.style);
}

}  // namespace

RunSummary summarise(std::string_view report_json, const std::string& label, bool unfolds_libraries) {
    try {
        return read_summary(nlohmann::json::parse(report_json), label, unfolds_libraries);
    } catch (const nlohmann::json::exception&) {
        throw Error(tr("{}: this is not a report from 'cutaway run --json'", printable(label)));
    }
}

Comparison compare(RunSummary a, RunSummary b) {
    if (a.is_timed != b.is_timed)
        throw Error(tr("Only one of the runs had --timing, so their cycles cannot be compared."));
    Comparison comparison = {{std::move(a), std::move(b)}};
    std::map<std::string, Comparison::Function> by_name;
    for (const size_t side : {0, 1}) {
        for (const auto& [name, figures] : comparison.runs[side].functions) {
            by_name[name].sides[side] = figures;
        }
    }
    for (auto& [name, function] : by_name) {
        function.name = name;
        function.change = explain_change(function);
        comparison.functions.push_back(std::move(function));
    }
    std::ranges::sort(comparison.functions, std::greater{}, [](const Comparison::Function& function) {
        return std::tuple(std::abs(growth(function, "cycles")), figure(function.sides[0], "cycles"),
                          std::string_view(function.name));
    });
    add_gaps(comparison.runs[0], comparison.runs[1], "A", comparison.coverage.gaps);
    add_gaps(comparison.runs[1], comparison.runs[0], "B", comparison.coverage.gaps);
    comparison.verdict = judge(comparison);
    comparison.conclusions = conclude(comparison);
    return comparison;
}

std::string render(const Comparison& comparison, const TextOptions& options) {
    const Style& style = options.style;
    std::string text;
    for (const size_t side : {0, 1}) {
        const RunSummary& run = comparison.runs[side];
        text += fmt::format("  {}  {} {}\n", style.bold(side == 0 ? "A" : "B"), printable(run.label),
                            style.faint(fmt::format("({})", printable(run.ending))));
        if (run.status != 0 || !run.never_started.empty()) text += show_last_errors(run.errors, "     ", options);
    }
    const std::string model =
        comparison.runs[0].is_timed
            ? tr("Cycles are those of the out-of-order core.")
            : tr("Cycles are one per instruction, plus stalls. --timing models overlap and branches too.");
    return fmt::format("{}\n{}  {}\n\n{}\n{}", text, render_totals(comparison, style), style.faint(model),
                       render_functions(comparison, options),
                       show_paragraph(" ", join(comparison.conclusions, " "), options.width));
}

void write_json(const std::string& destination, const Comparison& comparison) {
    const auto& [a, b] = comparison.runs;
    const auto describe = [](const RunSummary& run) {
        return Json{{"label", run.label}, {"ending", run.ending}, {"totals", run.totals}};
    };
    const auto or_null = [](const std::optional<Figures>& figures) { return figures ? Json(*figures) : Json(); };
    Json functions = Json::array();
    for (const Comparison::Function& function : comparison.functions) {
        functions.push_back({{"name", function.name.empty() ? Json() : Json(function.name)},
                             {"a", or_null(function.sides[0])},
                             {"b", or_null(function.sides[1])},
                             {"change", function.change}});
    }
    Json result = {{"a", describe(a)},
                   {"b", describe(b)},
                   {"timed", a.is_timed},
                   {"same_output", a.output_hash && b.output_hash ? Json(a.output_hash == b.output_hash) : Json()},
                   {"functions", functions},
                   {"conclusions", comparison.conclusions}};
    result.update(verdict_to_json(comparison.verdict, comparison.coverage));
    write_json(destination, result);
}

}  // namespace cutaway
