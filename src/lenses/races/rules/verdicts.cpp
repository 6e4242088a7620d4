// Turns conflicts into races: one for each pair of lines and each variable, however often it shows.
#include "base/lists.h"
#include "kernel/step.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

// Each new pair of stacks takes a while to judge, and a program with more than this many has enough to mend.
constexpr size_t most_judged = 20'000;

RacingAccess describe_access(Watcher& watcher, ThreadIndex thread, Epoch epoch, Place place, const MemoryUse& use) {
    const ThreadLog& log = watcher.process().logs[thread];
    const Site& site = watcher.code[place.site];
    return {.thread = log.thread_in(epoch),
            .use = use,
            .frees = site.function->allocator != nullptr && site.address == site.function->start,
            .stack = watcher.code.stack_of(watcher.calls.sites_of(place)),
            .locks = log.held_in(epoch)};
}

// The innermost in the user's own source. Without that, it is the innermost function outside the libraries.
Line line_of(Watcher& watcher, Place place) {
    std::optional<Line> function;
    for (const SiteId id : watcher.calls.sites_of(place)) {
        const Site& site = watcher.code[id];
        const CodePlace code = watcher.inspector.locate(site.origin);
        if (code.binary == nullptr || site.function->owner != Owner::Program) continue;
        if (const auto line = code.binary->users_line_at(code.address)) return {std::string(line->file), line->line};
        if (!function) function = {code.binary->path(), site.function->start.value};
    }
    return function.value_or(Line());
}

void report_race(Watcher& watcher, const ThreadView& thread, Race& race, Place earlier, Place later) {
    State& state = watcher.state;
    if (is_race_of_library(watcher, race, earlier.site, later.site)) return;
    if (watcher.client != nullptr && watcher.client->excuses(race)) return;
    std::pair lines(line_of(watcher, earlier), line_of(watcher, later));
    if (lines.second < lines.first) std::swap(lines.first, lines.second);
    const auto is_on_same_variable = [&](const Race& known) {
        return known.process == race.process && known.address == race.address;
    };
    if (!state.racing_lines.insert(lines).second || std::ranges::any_of(state.races, is_on_same_variable)) return;

    race.number = state.races.size();
    race.diagnostic = tell_race(watcher, thread, race);
    state.races.push_back(race);
    if (watcher.client != nullptr) watcher.client->on_race(race);
}

// Such code synchronises in ways that are not known here, so all that it does would look like races.
bool has_unknown_runtime(const Watcher& watcher) {
    return std::ranges::any_of(watcher.code.files(), [](const auto& row) { return row.second.is_unknown_openmp; });
}

}  // namespace

bool judge_conflict(Watcher& watcher, Place place, const MemoryUse& use, const Conflict& conflict) {
    const Place earlier = place_in(conflict.stamp);
    std::map<std::pair<Place, Place>, bool>& judged = watcher.state.judged;
    if (const auto known = judged.find({earlier, place}); known != judged.end()) return known->second;
    watcher.state.has_forgotten |= judged.size() == most_judged;
    if (judged.size() == most_judged || has_unknown_runtime(watcher)) return false;

    const ThreadIndex own = watcher.thread().index;
    const ThreadView thread = view_at(watcher, place.site);
    Race race = {
        .process = thread.process,
        .address = conflict.first,
        .variable = name_variable(watcher.inspector, thread, conflict.first),
        .earlier = describe_access(watcher, conflict.thread, epoch_in(conflict.stamp), earlier, conflict.use),
        .later = describe_access(watcher, own, watcher.detector().epoch_of(own), place, use),
        .time = watcher.now,
        .step = os::steps_taken(watcher.inspector.kernel()) + (watcher.now - watcher.inspector.hardware().counter())};
    const bool were_atomic = judged[{earlier, place}] = were_both_atomic(watcher, race, earlier.site, place.site);
    if (!were_atomic) report_race(watcher, thread, race, earlier, place);
    return were_atomic;
}

void report_cycle(Watcher& watcher, const std::vector<LockEdge>& cycle) {
    constexpr size_t most_warnings = 20;
    State& state = watcher.state;
    std::vector<Line> lines =
        transformed(cycle, [&](const LockEdge& edge) { return line_of(watcher, edge.wanted.place); });
    std::ranges::sort(lines);
    lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
    if (!state.cycles.insert(lines).second) return;
    state.has_missed_lock_orders |= state.warnings.size() == most_warnings;
    if (state.warnings.size() < most_warnings) state.warnings.push_back(tell_cycle(watcher, cycle));
}

}  // namespace cutaway::races
