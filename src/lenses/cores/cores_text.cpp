// The part of the text report that is about cores. It leaves out whatever costs too little to be worth a look.
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "lenses/cores/cores_report.h"
#include "lenses/summary/run_report.h"

namespace cutaway {
namespace {

constexpr u64 least_share = 100;  // one part in
constexpr size_t most_listed = 3;
constexpr size_t most_cores_in_a_column = 8;
constexpr size_t widest_variable = 36;

std::string list_threads(const std::set<Pid>& threads) {
    constexpr size_t most_named = 4;
    if (threads.size() > most_named) return tr("{} threads", threads.size());
    const std::string numbers = join(transformed(threads, number_of), ", ");
    return threads.size() == 1 ? tr("thread {}", numbers) : tr("threads {}", numbers);
}

std::string render_each_core(const CoresReport& report, const Style& style) {
    constexpr u64 cells = 24;
    const u64 elapsed = std::max<u64>(report.elapsed_cycles, 1);
    Table table(
        {{tr("core"), Align::Right}, {tr("█busy ░idle")}, {tr("busy"), Align::Right}, {tr("idle"), Align::Right}});
    u64 unused = 0;
    for (size_t core = 0; core < report.cores.size(); core++) {
        const u64 busy = report.cores[core].busy_cycles;
        if (busy == 0 && report.cores.size() > most_cores_in_a_column) {
            unused++;
            continue;
        }
        const u64 solid = (busy * cells + elapsed / 2) / elapsed;
        table.add_row({std::to_string(core), style.note(repeat("█", solid)) + style.faint(repeat("░", cells - solid)),
                       format_count(busy), format_count(report.elapsed_cycles - busy)});
    }
    if (unused > 0)
        table.add_row(
            {"", style.faint(tr_plural("{} more was never used", "{} more were never used", unused, unused))});
    return table.render(style);
}

std::string render_elapsed(const CoresReport& report, const TextOptions& options) {
    const Style& style = options.style;
    return fmt::format(
        "  {}\n  {}\n{}",
        tr("{} cycles elapsed on {} cores, a speed-up of {}", style.bold(format_count(report.elapsed_cycles)),
           report.cores.size(), style.bold(fmt::format("{:.2f}", report.speed_up()))),
        style.faint(tr("That is work over time. --cores 1,{} measures the gain over one core.", report.cores.size())),
        render_each_core(report, style));
}

// A library's template may have the user's code inlined into it, and that counts under the user's lines.
u64 misses_outside_users_lines(const FunctionCosts& function) {
    u64 misses = function.costs.coherence_misses;
    for (const auto& [line, costs] : function.lines) {
        if (!line.file.empty() && function.start.binary->is_users(line)) misses -= costs.coherence_misses;
    }
    return misses;
}

// A library has no lines to show, so its functions stand beside the user's lines.
std::string render_places(const Profile& profile, const TextOptions& options) {
    struct Place {
        u64 misses = 0;
        std::string name;
        std::string text;
    };
    std::vector<Place> places;
    places.reserve(profile.lines.size());
    for (const LineCosts& line : profile.lines) {
        places.push_back(
            {line.costs.coherence_misses, line.source.file_and_line(), std::string(trim(line.source.text))});
    }
    for (const FunctionCosts& function : profile.functions) {
        if (function.is_users && !profile.lines.empty()) continue;
        places.push_back({misses_outside_users_lines(function),
                          function.name.empty() ? tr("library code") : abbreviate_function_name(function.name)});
    }
    std::ranges::stable_sort(places, std::greater(), &Place::misses);
    Table table({{tr("misses"), Align::Right}, {tr("line")}, {}});
    for (const Place& place : std::span(places).first(std::min(places.size(), most_listed))) {
        if (place.misses * least_share < places[0].misses) break;
        const std::string name = fit(place.name, widest_variable);
        const size_t used = format_count(places[0].misses).size() + widest_variable;
        table.add_row({format_count(place.misses), name, fit(place.text, std::max(options.width, used + 20) - used)});
    }
    return table.render(options.style);
}

std::string name_data(const Sharing& sharing) {
    const auto show = [](const SharedData& data) {
        return data.is_named ? fit(data.name, widest_variable) : tr("bytes in {}", printable(data.name));
    };
    const auto& [first, second] = sharing.data;
    return first == second ? show(first) : tr("{} and {}", show(first), show(second));
}

// One thread's uses must not crowd out those of the thread that it shares the line with.
std::vector<Sharing::Use> choose_uses(const Sharing& sharing) {
    constexpr size_t most_shown = 4;
    std::vector<Sharing::Use> chosen;
    for (const Sharing::Use& use : sharing.uses) {
        const auto alike = static_cast<size_t>(std::ranges::count(chosen, use.threads, &Sharing::Use::threads));
        if (chosen.size() < most_shown && alike + 1 < most_shown) chosen.push_back(use);
    }
    return chosen;
}

std::string render_uses(const Sharing& sharing, const Style& style) {
    Table table({{tr("offset"), Align::Right}, {tr("variable")}, {}});
    for (const Sharing::Use& use : choose_uses(sharing)) {
        const std::string threads = list_threads(use.threads);
        table.add_row({std::to_string(use.offset),
                       use.name.empty() ? format_hex(use.address.value) : fit(use.name, widest_variable),
                       use.is_written ? tr("written by {}", threads) : tr("used by {}", threads)});
    }
    return table.render(style);
}

std::string render_sharing(const Sharing& sharing, const CoresReport& report, const TextOptions& options) {
    const Style& style = options.style;
    const std::string cost = tr("{} misses, {} of all cycles", format_count(sharing.misses),
                                format_share(sharing.stall_cycles, report.busy_cycles()));
    if (!sharing.is_false) {
        return show_paragraph(" ",
                              tr("True sharing of {} by {}: {}. Padding cannot help; use it less often.",
                                 name_data(sharing), list_threads(sharing.threads), cost),
                              options.width);
    }
    const Sharing::Use& first = sharing.uses.front();
    const std::string line = format_hex(first.address.value - first.offset);
    const std::string where =
        sharing.lines.size() == 1
            ? tr("These lie in one {}-byte line, at {}:", report.line_size, line)
            : tr("It is in {} lines of {} bytes, such as the one at {}:", format_count(sharing.lines.size()),
                 report.line_size, line);
    return fmt::format("  {} {}\n  {}\n{}{}", style.bad(tr("False sharing of {}:", name_data(sharing))), cost, where,
                       render_uses(sharing, style),
                       show_paragraph(" ", find_cure(sharing, report.line_size).text, options.width));
}

std::vector<std::string> render_coherence(const CoresReport& report, const Profile& profile,
                                          const TextOptions& options) {
    const auto matters = [&](u64 stall_cycles) { return stall_cycles * least_share >= report.busy_cycles(); };
    const BusStatistics& bus = *report.bus;
    std::vector<std::string> parts = {
        fmt::format("  {}\n", tr("Coherence misses: {}, which take {} of all cycles", format_count(bus.misses),
                                 format_share(bus.stall_cycles, report.busy_cycles())))};
    if (!matters(bus.stall_cycles)) return parts;
    parts[0] += render_places(profile, options);
    for (const Sharing& sharing : std::span(report.sharing).first(std::min(report.sharing.size(), most_listed))) {
        if (matters(sharing.stall_cycles)) parts.push_back(render_sharing(sharing, report, options));
    }
    return parts;
}

std::string render_waits(const CoresReport& report, const TextOptions& options) {
    Table table({{tr("cycles asleep"), Align::Right},
                 {tr("times"), Align::Right},
                 {tr("waiting for")},
                 {tr("function")},
                 {tr("line")}});
    size_t rows = 0;
    for (const LockWait& wait : report.waits) {
        if (rows == most_listed || wait.cycles * least_share < report.elapsed_cycles) break;
        table.add_row(
            {format_count(wait.cycles), format_count(wait.waits), fit(wait.lock, widest_variable),
             wait.function.empty() ? tr("other waits") : fit(abbreviate_function_name(wait.function), widest_variable),
             wait.source.file.empty() ? "" : printable(wait.source.file_and_line())});
        rows++;
    }
    return rows == 0 ? "" : table.render(options.style);
}

}  // namespace

std::string render(const CoresReport& report, const Profile& profile, const TextOptions& options) {
    std::vector<std::string> parts;
    if (report.has_used_several()) parts.push_back(render_elapsed(report, options));
    if (report.has_used_several() && report.bus) extend(parts, render_coherence(report, profile, options));
    parts.push_back(render_waits(report, options));
    std::erase(parts, "");
    return join(parts, "\n");
}

}  // namespace cutaway
