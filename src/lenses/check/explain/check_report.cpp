#include "lenses/check/explain/check_report.h"

#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "lenses/check/explain/descriptions.h"
#include "lenses/summary/run_report.h"

namespace cutaway::check {
namespace {

std::string view_command(const CheckReport& report, size_t index) {
    if (report.view_arguments.empty()) return {};
    return fmt::format("cutaway view --finding {} {}", index + 1, join_for_shell(report.view_arguments));
}

std::string show_heap(const CheckReport& report) {
    const HeapSummary& heap = report.heap;
    const auto is_reachable = [](const Finding& finding) { return finding.symptom.leak == LeakKind::Reachable; };
    std::vector<std::string> parts;
    if (heap.lost.blocks > 0) parts.push_back(tr("{} lost directly", count_blocks(heap.lost)));
    if (heap.lost_indirectly.blocks > 0)
        parts.push_back(tr("{} lost through another block", count_blocks(heap.lost_indirectly)));
    if (heap.possibly_lost.blocks > 0) parts.push_back(tr("{} possibly lost", count_blocks(heap.possibly_lost)));
    if (heap.reachable_by_users.blocks > 0) {
        const std::string blocks = count_blocks(heap.reachable_by_users);
        parts.push_back(std::ranges::any_of(report.findings, is_reachable)
                            ? tr("{} still reachable", blocks)
                            : tr("{} still reachable, which is no leak", blocks));
    }
    if (heap.suppressed.blocks > 0) parts.push_back(tr("{} suppressed", count_blocks(heap.suppressed)));
    return parts.empty() ? "" : tr("At exit: {}.", join(parts, "; "));
}

std::string show_verdict(const CheckReport& report, const Style& style) {
    const u64 count = report.findings.size() + report.findings_left_out;
    const std::string program = printable(report.program);
    if (count > 0)
        return style.bad(tr_plural("{}: {} finding.", "{}: {} findings.", count, program, format_count(count)));
    const std::vector<Gap>& gaps = report.coverage.gaps;
    if (gaps.empty()) return style.good(tr("{}: no memory errors found.", program));
    if (report.verdict() == Verdict::NoneFound) {
        return style.good(tr("{}: no memory errors found, but some things were not checked.", program));
    }
    const bool saw_what_ran =
        std::ranges::all_of(gaps, [](const Gap& gap) { return !gap.is_decisive || gap.subject == "run"; });
    return style.warning(saw_what_ran ? tr("{}: no memory errors found, as far as it ran.", program)
                                      : tr("{}: no verdict, since too much was not checked.", program));
}

Json to_json(BlockCount count) {
    return {{"blocks", count.blocks}, {"bytes", count.bytes}};
}

}  // namespace

Diagnostic with_other_lines(const Finding& finding) {
    Diagnostic diagnostic = finding.diagnostic;
    if (finding.other_lines.empty()) return diagnostic;
    diagnostic.notes.push_back(tr("The same cause showed {} times in all, also at {}.",
                                  format_count(std::exchange(diagnostic.count, 1)), join(finding.other_lines, ", ")));
    return diagnostic;
}

u64 CheckReport::count_suppressed() const {
    return sum_of(used_suppressions, [](const auto& row) { return row.second.count; });
}

int CheckReport::exit_status(int error_status) const {
    constexpr int could_not_run = 2;
    if (!findings.empty() && error_status != 0) return error_status;
    if (stopped_at_finding) return 1;
    if (outcome == Outcome::Requested) return could_not_run;
    const int guests = RunReport{.outcome = outcome, .exit = exit}.exit_status();
    return guests == 0 && coverage.verdict(false) == Verdict::CouldNotLook ? could_not_look_status : guests;
}

std::optional<Gap> gap_of_ending(const CheckReport& report) {
    if (report.stopped_at_finding) {
        return Gap{"run",
                   tr("The rest of the run was not checked, since what follows an invalid write or free cannot be "
                      "trusted. --keep-going goes on.")};
    }
    if (report.outcome != Outcome::Ended || !report.exit) {
        return Gap{"run", tr("The rest of the run was not checked, since it did not come to its end.")};
    }
    if (!report.findings.empty()) return std::nullopt;
    if (report.exit->signal == 0) {
        if (std::ranges::count(report.diagnostics, Diagnostic::Severity::Crash, &Diagnostic::severity) == 0)
            return std::nullopt;
        return Gap{"run", tr("A process crashed, and what it would have done next was not checked."), false};
    }
    return Gap{"run",
               tr("The rest of the program was not checked, since {} ended it.", signal_name(report.exit->signal))};
}

std::string render(const CheckReport& report, const TextOptions& options) {
    const Style& style = options.style;
    std::string text;
    for (size_t index = 0; index < report.findings.size(); index++) {
        text += '\n' + render(with_other_lines(report.findings[index]), options);
        const std::string command = view_command(report, index);
        if (!command.empty()) text += fmt::format("  {} {}\n", style.note(tr("see it:")), printable(command));
    }
    for (const Diagnostic& warning : report.warnings) {
        text += '\n' + render_as_warning(warning, options);
    }
    for (const Diagnostic& diagnostic : report.diagnostics) {
        text += '\n' + render(diagnostic, options);
    }
    text += fmt::format("{}{}\n", text.empty() ? "" : "\n", show_verdict(report, style));

    std::vector<std::string> notes;
    if (std::string heap = show_heap(report); !heap.empty()) notes.push_back(std::move(heap));
    if (const u64 count = report.count_suppressed(); count > 0) {
        notes.push_back(
            tr_plural("{} error was suppressed.", "{} errors were suppressed.", count, format_count(count)));
    }
    if (report.had_threads && report.verdict() == Verdict::NoneFound && report.count_suppressed() == 0) {
        notes.push_back(
            tr("No data race was found in this run. Another order of the threads may still have one, and "
               "'cutaway explore' tries those."));
    }
    if (report.findings_left_out > 0) notes.push_back(tr("Only the first {} are shown.", report.findings.size()));
    for (const Gap& gap : report.coverage.gaps) {
        notes.push_back(gap.explanation);
    }
    for (const std::string& note : notes) {
        text += show_paragraph("  " + style.note(tr("note:")), note, options.width);
    }
    return text;
}

Json to_json(const Finding& finding) {
    Json object = {{"kind", name_of(finding.kind)}, {"file", ""}, {"line", 0}};
    object.update(to_json(finding.diagnostic));
    object.erase("severity");
    if (finding.kind == FindingKind::Leak) object["leak_kind"] = name_of(finding.symptom.leak);
    object["instructions"] = finding.instructions;
    object["other_lines"] = finding.other_lines;
    return object;
}

void write_json(const std::string& destination, const CheckReport& report) {
    Json result = {
        {"program", report.program}, {"findings", Json::array()}, {"findings_left_out", report.findings_left_out}};
    for (size_t index = 0; index < report.findings.size(); index++) {
        Json finding = to_json(report.findings[index]);
        if (!report.view_arguments.empty()) finding["view"] = view_command(report, index);
        result["findings"].push_back(std::move(finding));
    }
    result["suppressed"] = report.count_suppressed();
    result["suppressions"] = Json::array();
    for (const auto& [index, used] : report.used_suppressions) {
        result["suppressions"].push_back(
            {{"name", used.name}, {"file", used.file}, {"line", used.line}, {"count", used.count}});
    }
    if (report.exit) result["exit"] = exit_to_json(*report.exit);
    result["complete"] = report.outcome == Outcome::Ended && !report.stopped_at_finding;
    result["instructions"] = report.instructions;
    result["heap"] = {{"allocated", to_json(report.heap.allocated)}};
    if (report.heap.was_searched) {
        result["heap"]["lost"] = to_json(report.heap.lost);
        result["heap"]["lost_indirectly"] = to_json(report.heap.lost_indirectly);
        result["heap"]["possibly_lost"] = to_json(report.heap.possibly_lost);
        result["heap"]["suppressed"] = to_json(report.heap.suppressed);
        result["heap"]["reachable"] = to_json(report.heap.reachable);
    }
    result.update(verdict_to_json(report.verdict(), report.coverage));
    result["notes"] = transformed(report.coverage.gaps, &Gap::explanation);
    result["diagnoses"] = diagnoses_to_json(report.diagnostics);
    result["warnings"] = diagnoses_to_json(report.warnings);
    cutaway::write_json(destination, result);
}

}  // namespace cutaway::check
