#include <algorithm>
#include <set>

#include "base/messages.h"
#include "base/text.h"
#include "courses/heap/judge.h"
#include "report/layout.h"

namespace cutaway::heap {
namespace {

std::string percent(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

std::string per_request(u64 total, u64 requests) {
    return requests != 0 ? format_count((total + requests / 2) / requests) : "-";
}

std::string render_table(const Report& report, const Style& style) {
    Table table({{tr("trace")},
                 {tr("verdict")},
                 {tr("requests"), Align::Right},
                 {tr("heap bytes"), Align::Right},
                 {tr("utilisation"), Align::Right},
                 {tr("internal"), Align::Right},
                 {tr("external"), Align::Right},
                 {tr("instructions"), Align::Right},
                 {tr("cycles"), Align::Right}});
    Costs costs;
    u64 all_requests = 0;
    for (const Judgement& one : report.judgements) {
        const u64 requests = one.trace->requests.size();
        const std::string name = printable(one.trace->name);
        if (one.fault) {
            table.add_row({name, style.bad(name_of(one.verdict())), format_count(requests)});
            continue;
        }
        const auto shown = [&](bool counts, const std::string& text) { return counts ? text : '(' + text + ')'; };
        table.add_row({name, style.good(name_of(Verdict::Ok)), format_count(requests), format_count(one.heap_bytes),
                       shown(one.trace->counts_for_utilisation, percent(one.utilisation())),
                       percent(one.internal_fragmentation()), percent(one.external_fragmentation()),
                       per_request(one.costs.instructions, requests),
                       shown(one.trace->counts_for_throughput, per_request(one.costs.cycles(), requests))});
        costs += one.costs;
        all_requests += requests;
    }
    if (report.is_correct() && report.judgements.size() > 1) {
        table.add_row({style.bold(tr("all")), "", format_count(all_requests), "",
                       style.bold(percent(report.mean(&Judgement::utilisation))),
                       percent(report.mean(&Judgement::internal_fragmentation)),
                       percent(report.mean(&Judgement::external_fragmentation)),
                       per_request(costs.instructions, all_requests), per_request(costs.cycles(), all_requests)});
    }
    return table.render(style);
}

// One mistake usually fails many traces in the same way, and is told once.
std::string render_faults(const Report& report, const TextOptions& options) {
    std::set<std::string> told;
    std::string text;
    for (const Judgement& judgement : report.judgements) {
        const std::optional<Fault>& fault = judgement.fault ? judgement.fault : judgement.warning;
        if (!fault) continue;
        const StackFrame* frame = fault->diagnostic.backtrace.users_frame();
        const std::string cause = fault->diagnostic.kind + (frame != nullptr ? frame->source.file_and_line() : "");
        if (!told.insert(cause).second) continue;
        text += (judgement.fault ? render(fault->diagnostic, options) : render_as_warning(fault->diagnostic, options)) +
                '\n';
    }
    return text;
}

std::string render_score(const Report& report, const Style& style) {
    const auto failed = std::ranges::count_if(report.judgements, [](const Judgement& one) { return bool{one.fault}; });
    if (failed > 0) {
        return style.bad(
            tr_plural("{} trace failed, so the score is 0.", "{} traces failed, so the score is 0.", failed, failed));
    }
    const Scoring& scoring = report.scoring;
    const std::string legend =
        tr("Internal fragmentation is tags and padding, and external is free space, when the most is live.\n"
           "Instructions and cycles are for each request, on the machine {}.",
           printable(report.machine));
    return fmt::format(
        "{}\n\n{}", style.faint(legend),
        style.bold(tr("Score: {:.1f} (utilisation) + {:.1f} (throughput) = {:.1f} of {:g}", report.utilisation_points(),
                      report.throughput_points(), report.utilisation_points() + report.throughput_points(),
                      scoring.utilisation.points + scoring.throughput.points)));
}

}  // namespace

std::string render(const Report& report, const TextOptions& options) {
    const Allocator& allocator = *report.allocator;
    const std::string heading =
        tr("{}: {} interface, {} bits, payloads aligned to {} bytes", printable(allocator.name),
           family_names.at(static_cast<size_t>(allocator.family)), 8 * allocator.word_size(), allocator.alignment);
    return fmt::format("{}{}\n\n{}\n{}\n", render_faults(report, options), options.style.bold(heading),
                       render_table(report, options.style), render_score(report, options.style));
}

}  // namespace cutaway::heap
