#include "lenses/timing/timing_report.h"

#include "base/lists.h"
#include "lenses/timing/loop_report.h"

namespace cutaway::timing {
namespace {

constexpr size_t most_loops = 8;   // of the user's, and as many again of libraries
constexpr size_t most_tries = 60;  // likewise
constexpr u64 fewest_iterations = 16;

bool is_users(const Site& site, Inspector& inspector) {
    const CodePlace place = inspector.locate(site.origin);
    return place.binary == nullptr || (place.function() != nullptr && place.binary->is_users(*place.function()));
}

u64 cycles_with_calls(const Site& site) {
    return site.own.cycles + site.in_calls.cycles;
}

// A loop is worth a word if its time is its own: not that of a loop inside it, or of long calls.
bool is_worth_reporting(const Loop& loop, const Accounts& accounts, const std::vector<Loop>& found) {
    constexpr u64 longest_with_calls = 300;
    const u64 own_cycles = sum_of(loop.members, [&](SiteId member) { return accounts.sites[member].own.cycles; });
    const bool is_short = loop.costs.instructions <= longest_with_calls * loop.iterations;
    const auto covers = [&](const Loop& other) {
        return loop.members.contains(other.header) && 2 * other.costs.cycles >= loop.costs.cycles;
    };
    return loop.iterations >= fewest_iterations && (is_short || 2 * own_cycles >= loop.costs.cycles) &&
           std::ranges::none_of(found, covers);
}

// Looks around the costliest instructions.
std::vector<Loop> find_hot_loops(const Accounts& accounts, const FlowGraph& graph, std::vector<SiteId> sites) {
    std::ranges::sort(sites, std::greater{},
                      [&](SiteId id) { return std::pair(cycles_with_calls(accounts.sites[id]), id); });
    std::vector<Loop> found;
    std::set<SiteId> seen;
    size_t tries = 0;
    for (const SiteId site : sites) {
        if (seen.contains(site) || accounts.sites[site].own.instructions < fewest_iterations) continue;
        if (++tries > most_tries || found.size() == most_loops) break;
        std::optional<Loop> loop = graph.innermost_loop_around(site);
        if (!loop || !is_worth_reporting(*loop, accounts, found)) continue;
        seen.insert(loop->members.begin(), loop->members.end());
        found.push_back(std::move(*loop));
    }
    return found;
}

std::vector<LoopReport> report_loops(const Accounts& accounts, const CoreConfig& core, Inspector& inspector) {
    std::array<std::vector<SiteId>, 2> sites;  // of libraries, and of the user
    for (SiteId id = 0; id < accounts.sites.size(); id++) {
        const Site& site = accounts.sites[id];
        if (site.own.instructions >= fewest_iterations) sites[is_users(site, inspector) ? 1 : 0].push_back(id);
    }
    const FlowGraph graph(accounts);
    std::vector<LoopReport> reports;
    for (const bool are_users : {true, false}) {
        for (const Loop& loop : find_hot_loops(accounts, graph, sites[are_users ? 1 : 0])) {
            reports.push_back(report_loop(loop, accounts, core, inspector));
            reports.back().is_users = are_users;
        }
    }
    std::ranges::sort(reports, std::greater{},
                      [](const LoopReport& loop) { return std::pair(loop.costs.cycles, loop.place.address); });
    return reports;
}

}  // namespace

TimingReport make_report(TimingLens& lens, Inspector& inspector) {
    const Accounts& accounts = lens.settle();
    TimingReport report = {.only = lens.chosen_code().names(),
                           .unknown_functions = lens.chosen_code().unknown_names(),
                           .totals = accounts.totals,
                           .dram_reads = lens.dram_counts().reads,
                           .dram_row_hits = lens.dram_counts().row_hits,
                           .dram_prefetched = lens.dram_counts().prefetched,
                           .guessed_latency = lens.config()[Operation::Other].latency,
                           .loops = report_loops(accounts, lens.config(), inspector)};
    for (const Site& site : accounts.sites) {
        if (site.own.instructions == 0) continue;
        const MicroOps& uops = site.uops;
        report.by_instruction[site.origin] = site.own;
        if (uops.flow != Flow::Onward && uops.flow != Flow::Serialising) report.branches += site.own.instructions;
        if (uops.computes && uops.operation == Operation::Other) {
            const std::string assembly = describe_instruction(site.bytes, site.address, site.mode).assembly;
            report.guessed[mnemonic_of(assembly)] += site.own.instructions;
        }
    }
    return report;
}

}  // namespace cutaway::timing
