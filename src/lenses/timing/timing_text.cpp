
#include <algorithm>

#include "base/messages.h"
#include "base/text.h"
#include "lenses/summary/run_report.h"

namespace cutaway::timing {
namespace {

std::string paragraph(const std::string& text, size_t indent, const TextOptions& options) {
    return show_paragraph(std::string(indent - 1, ' '), text, options.width);
}

std::string render_loop(const LoopReport& loop, const TimingReport& report, const TextOptions& options) {
    constexpr std::array limits = {tr_later("latency"), tr_later("throughput"), tr_later("memory"),
                                   tr_later("branches"), tr_later("no known limit")};
    const Style& style = options.style;
    const SourcePlace& source = loop.place.source;
    const std::string place =
        source.line != 0 ? printable(source.file_and_line()) : format_hex(loop.place.address.value);
    std::string text = fmt::format(
        "  {} {}\n", style.warning(tr("loop[{}]:", tr(limits[static_cast<size_t>(loop.limit)]))),
        tr("{} in {}, {} of all cycles", style.bold(place), printable(abbreviate_function_name(loop.place.function)),
           format_share(loop.costs.cycles, report.totals.cycles)));
    if (!source.text.empty()) text += fmt::format("    {}\n", style.faint(fit(trim(source.text), options.width - 4)));

    const std::string cycles = style.bold(fmt::format("{:.2f}", loop.per_iteration(loop.costs.cycles)));
    const std::string times = format_count(loop.iterations);
    text += "    ";
    text += loop.latency_bound && loop.throughput_bound
                ? tr("{} cycles an iteration, {} times; bounds: latency {:.2f}, throughput {:.2f}", cycles, times,
                     *loop.latency_bound, *loop.throughput_bound)
                : tr("{} cycles an iteration, {} times", cycles, times);
    text += '\n' + paragraph(loop.explanation, 4, options);
    return loop.help.empty() ? text : text + style.note(paragraph(loop.help, 4, options));
}

std::string describe_guesses(const TimingReport& report) {
    constexpr size_t most_named = 3;
    std::vector<std::pair<u64, std::string>> commonest;
    u64 count = 0;
    for (const auto& [mnemonic, runs] : report.guessed) {
        commonest.emplace_back(runs, mnemonic);
        count += runs;
    }
    std::ranges::sort(commonest, std::greater{});
    std::string names;
    for (size_t index = 0; index < std::min(commonest.size(), most_named); index++) {
        names += (index > 0 ? ", " : "") + commonest[index].second;
    }
    return tr("{} instructions ({}) have no timing entry, and were given a latency of {}.", format_count(count),
              names + (commonest.size() > most_named ? ", …" : ""), report.guessed_latency);
}

}  // namespace

std::string describe_omissions() {
    return tr(
        "The model leaves out the kernel's time, work done on mispredicted paths, the limits of the decoders "
        "and of the scheduler, and latencies that depend on the data.");
}

std::string describe_unknown(const std::string& function) {
    return tr("The program has no function '{}'. If it was inlined, compile with -fno-inline.", printable(function));
}

std::string render_totals(const TimingReport& report, u64 all_instructions, const TextOptions& options) {
    const Style& style = options.style;
    const CoreCosts& totals = report.totals;
    const double each = static_cast<double>(totals.cycles) / static_cast<double>(std::max<u64>(1, totals.instructions));
    std::string text = fmt::format(
        "  {}\n", tr("{} instructions in {} cycles of an out-of-order core, {:.2f} each",
                     style.bold(format_count(totals.instructions)), style.bold(format_count(totals.cycles)), each));
    if (!report.only.empty()) {
        text += paragraph(
            tr("Only {} was timed, with what it calls directly in the same file. The caches saw all {} instructions.",
               printable(join(report.only, ", ")), format_count(all_instructions)),
            2, options);
    }
    for (const std::string& name : report.unknown_functions) {
        text += style.bad(paragraph(describe_unknown(name), 2, options));
    }
    text += paragraph(
        tr("Mispredicted: {} of {} branches, for {} of the cycles. Waiting for memory: {}.",
           format_count(totals.mispredictions), format_count(report.branches),
           format_share(totals.branch_stalls, totals.cycles), format_share(totals.memory_stalls, totals.cycles)),
        2, options);
    const std::string caveats = describe_omissions() + (report.guessed.empty() ? "" : ' ' + describe_guesses(report));
    return text + style.faint(paragraph(caveats, 2, options));
}

std::string render_loops(const TimingReport& report, const TextOptions& options) {
    constexpr u64 least_of_first = 20;   // one part in
    constexpr u64 least_of_library = 4;  // one part in
    const size_t most_shown = options.unfolds_libraries ? 8 : 4;
    std::vector<std::string> parts;
    u64 first_cycles = 0;
    for (const LoopReport& loop : report.loops) {
        const bool is_large = loop.costs.cycles * least_of_library >= report.totals.cycles;
        if (!loop.is_users && !options.unfolds_libraries && !is_large) continue;
        first_cycles = std::max(first_cycles, loop.costs.cycles);
        if (parts.size() == most_shown || loop.costs.cycles * least_of_first < first_cycles) break;
        parts.push_back(render_loop(loop, report, options));
    }
    return join(parts, "\n");
}

}  // namespace cutaway::timing
