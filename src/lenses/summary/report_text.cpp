
#include <algorithm>

#include "base/messages.h"
#include "base/text.h"
#include "lenses/summary/run_report.h"
#include "report/layout.h"

namespace cutaway {
namespace {

constexpr std::array cache_titles = {"L1i", "L1d", "L2", "L3"};
constexpr std::array tlb_titles = {"iTLB", "dTLB", "L2 TLB"};
constexpr size_t most_diagnoses = 8;

std::string show_file(const std::string& path) {
    constexpr size_t widest_name = 32;
    return fit(path.size() > widest_name ? path.substr(path.rfind('/') + 1) : path, widest_name);
}

std::string render_title(const RunReport& report, const TextOptions& options) {
    constexpr size_t widest = 80;
    const Style& style = options.style;
    const std::string title =
        fmt::format("{} {} {} {} ", style.faint("──"),
                    tr("{} on {}", style.bold(show_file(report.program)), show_file(report.machine)), style.faint("──"),
                    describe_ending(report, style));
    const std::string rule =
        repeat("─", std::max(std::min(widest, options.width), display_width(title)) - display_width(title));
    return title + style.faint(rule) + '\n';
}

std::string render_totals(const RunReport& report, const Style& style) {
    const Costs& totals = report.totals;
    const std::string instructions = style.bold(format_count(totals.instructions));
    if (report.hierarchy == HierarchyConfig{}) {
        return fmt::format("  {}\n", tr("{} instructions, with no caches or TLBs modelled", instructions));
    }
    const double per_instruction =
        static_cast<double>(totals.cycles()) / static_cast<double>(std::max<u64>(1, totals.instructions));
    return fmt::format("  {}\n  {}\n",
                       tr("{} instructions in {} cycles, {:.2f} each", instructions,
                          style.bold(format_count(totals.cycles())), per_instruction),
                       style.faint(tr("Cycles are one per instruction, plus the stalls for cache and TLB misses.")));
}

std::string render_levels(const RunReport& report, const Style& style) {
    const bool classifies = report.hierarchy.classify_misses;
    std::vector<Table::Column> columns = {{tr("level")},
                                          {tr("size"), Align::Right},
                                          {tr("accesses"), Align::Right},
                                          {tr("misses"), Align::Right},
                                          {tr("miss rate"), Align::Right}};
    if (classifies)
        columns.insert(columns.end(),
                       {{tr("cold"), Align::Right}, {tr("conflict"), Align::Right}, {tr("capacity"), Align::Right}});
    if (classifies && report.cores.bus) columns.push_back({tr("coherence"), Align::Right});
    Table table(columns);
    const auto row = [&](const char* title, const std::string& size, const CacheStatistics& counts) {
        return std::vector<std::string>{title, style.faint(size), format_count(counts.accesses),
                                        format_count(counts.misses), format_share(counts.misses, counts.accesses)};
    };
    for (size_t level = 0; level < cache_titles.size(); level++) {
        if (!report.hierarchy.caches[level]) continue;
        const CacheStatistics& counts = report.caches[level];
        std::vector<std::string> cells =
            row(cache_titles[level], format_size(report.hierarchy.caches[level]->size), counts);
        cells.insert(cells.end(), {format_count(counts.cold), format_count(counts.conflict),
                                   format_count(counts.capacity), format_count(counts.coherence)});
        table.add_row(cells);
    }
    for (size_t level = 0; level < tlb_titles.size(); level++) {
        if (!report.hierarchy.tlbs[level]) continue;
        table.add_row(row(tlb_titles[level], format_count(report.hierarchy.tlbs[level]->entries), report.tlbs[level]));
    }
    return report.hierarchy == HierarchyConfig{} ? "" : table.render(style);
}

std::string render_paging(const KernelCounters& kernel) {
    std::string text = fmt::format(
        "  {}\n", tr("Page faults: {} demand-zero, {} from files, {} copy-on-write", format_count(kernel.demand_zero),
                     format_count(kernel.file), format_count(kernel.copy_on_write)));
    if (kernel.swap_out > 0) {
        text += fmt::format("  {}\n", tr("Swap: {} pages written out, {} read back in", format_count(kernel.swap_out),
                                         format_count(kernel.swap_in)));
    }
    return text;
}

std::vector<std::string> render_diagnoses(const RunReport& report, const TextOptions& options) {
    std::vector<std::string> parts;
    const size_t shown = std::min(report.diagnostics.size(), most_diagnoses);
    parts.reserve(shown + 1);
    // The last is what ended the run, so it is always among them.
    for (size_t index = 0; index < shown; index++) {
        parts.push_back(render(index + 1 == shown ? report.diagnostics.back() : report.diagnostics[index], options));
    }
    if (shown < report.diagnostics.size()) {
        parts.push_back(tr("{} more are left out here. --json has them.", report.diagnostics.size() - shown) + '\n');
    }
    return parts;
}

// Someone whose program crashed or hung wants to know why, not how its caches fared.
bool has_gone_wrong(const RunReport& report) {
    return report.outcome == Outcome::BlockedForGood || report.outcome == Outcome::Requested ||
           std::ranges::any_of(report.diagnostics, [](const Diagnostic& diagnostic) {
               return diagnostic.severity == Diagnostic::Severity::Crash && diagnostic.process == first_pid;
           });
}

}  // namespace

std::string describe_ending(const RunReport& report, const Style& style) {
    switch (report.outcome) {
    case Outcome::Budget: return style.warning(tr("stopped at the limit"));
    case Outcome::Requested: return style.warning(tr("could not be run to its end"));
    case Outcome::BlockedForGood: return style.bad(tr("blocked for good"));
    case Outcome::Interrupted: return style.warning(tr("interrupted"));
    case Outcome::Ended: break;
    }
    const ExitStatus exit = report.exit.value_or(ExitStatus{});
    if (exit.signal != 0) return style.bad(tr("killed by {}", signal_name(exit.signal)));
    const std::string text = tr("exit status {}", exit.code);
    return exit.code == 0 ? style.good(text) : style.warning(text);
}

std::string format_share(u64 part, u64 whole) {
    constexpr double smallest_shown = 0.05;
    if (part == 0 || whole == 0) return "0%";
    const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
    return percent < smallest_shown ? "<0.1%" : fmt::format("{:.1f}%", percent);
}

std::string render(const RunReport& report, const TextOptions& options) {
    std::vector<std::string> parts;
    if (has_gone_wrong(report)) {
        parts = {render_title(report, options), render_processes(report, options)};
    } else {
        const std::string totals = report.timing ? render_totals(*report.timing, report.totals.instructions, options)
                                                 : render_totals(report, options.style);
        parts = {render_title(report, options) + totals,
                 render_levels(report, options.style) + render_paging(report.kernel), render_processes(report, options),
                 render_functions(report, options), render_lines(report, options)};
        parts.push_back(report.timing ? render_loops(*report.timing, options)
                                      : render(report.cores, report.profile, options));
    }
    std::ranges::move(render_diagnoses(report, options), std::back_inserter(parts));
    std::erase(parts, "");
    return fmt::format("\n{}", fmt::join(parts, "\n"));
}

}  // namespace cutaway
