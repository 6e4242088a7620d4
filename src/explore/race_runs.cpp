#include "explore/race_runs.h"

#include "base/lists.h"
#include "kernel/step.h"
#include "lenses/races/race_lens.h"
#include "machine/lens_set.h"

namespace cutaway::explore {
namespace {

RacingAccess convert_access(Inspector& inspector, const races::RacingAccess& access) {
    const Backtrace calls = name_frames(inspector, access.stack);
    RacingAccess converted = {.thread = access.thread,
                              .reads = !is_write(access.use.kind),
                              .writes = is_write(access.use.kind),
                              .size = static_cast<unsigned>(access.use.size)};
    if (const StackFrame* own = calls.users_frame()) {
        converted.frame = *own;
    } else if (!calls.frames.empty()) {
        converted.frame = calls.frames.front();
    }
    return converted;
}

Race convert_race(Inspector& inspector, const races::Race& found) {
    Race race = {.address = found.address,
                 .variable = found.variable,
                 .first = convert_access(inspector, found.earlier),
                 .second = convert_access(inspector, found.later),
                 .diagnostic = found.diagnostic};
    race.second.step = found.step;
    race.diagnostic.thread = race.diagnostic.process = first_pid;  // the headline says who
    return race;
}

bool is_same_access(const RacingAccess& left, const RacingAccess& right) {
    return left.thread == right.thread && left.writes == right.writes && left.frame.address == right.frame.address;
}

bool is_same_pair(const Race& left, const Race& right) {
    return left.signal == right.signal && is_same_access(left.first, right.first) &&
           is_same_access(left.second, right.second);
}

}  // namespace

// One run after another uses these, so the program is read and compiled only once.
struct RaceRuns::Bench {
    Bench(Machine booted, Runner& runner, const FileReader& read_source)
        : machine(std::move(booted)),
          inspector(machine, runner.host(), {.read_file = read_source}),
          engine(runner.setup().engine) {}

    Machine machine;
    Inspector inspector;
    races::RaceLens lens{inspector};
    std::any unused_lens = lens.save();
    Engine engine;
};

RaceRuns::RaceRuns(const State& root, Runner& runner, FileReader read_source, Watchdog& watchdog)
    : root_(root), runner_(runner), read_source_(std::move(read_source)), watchdog_(watchdog) {}

RaceRuns::~RaceRuns() = default;

std::vector<Race> RaceRuns::find_races(const Schedule& schedule) {
    constexpr u64 slice = 1'000'000;                // instructions between looks at the watchdog
    constexpr u64 most_past_schedule = 20'000'000;  // the program may never end

    const std::vector<Turn> turns = find_turns(schedule, root_, runner_);
    runner_.on_print = [](std::string_view /*bytes*/) {};
    if (bench_) {
        bench_->machine = runner_.boot(turns);
        bench_->lens.restore(bench_->unused_lens);
    } else {
        bench_ = std::make_unique<Bench>(runner_.boot(turns), runner_, read_source_);
    }
    Bench& bench = *bench_;
    LensSet lenses(bench.machine);
    lenses.add(bench.lens);

    // The one turn of a program that never has a choice has no end.
    const u64 last_step = std::max(turns.back().ends_at, turns.back().ends_at + most_past_schedule);
    while (os::steps_taken(bench.machine.kernel()) < last_step && !watchdog_.should_stop()) {
        if (bench.machine.run(bench.engine, runner_.host(), lenses, slice) != Outcome::Budget) break;
    }
    if (!watchdog_.reason()) count_++;
    has_seen_threads_ |= bench.lens.has_seen_threads();
    has_met_unknown_orders_ |= std::ranges::count(bench.lens.gaps(), "atomics", &Gap::subject) > 0;
    const auto convert = [&](const races::Race& race) { return convert_race(bench.inspector, race); };
    std::vector<Race> found = transformed(bench.lens.races(), convert);

    // Files are numbered in the order of their loading, which the next run may change.
    if (code_file_count(bench.machine.kernel()) > code_file_count(root_.kernel())) bench_.reset();
    return found;
}

void merge_races(const std::vector<Race>& detected, const Witness& witness, std::vector<FoundRace>& known) {
    constexpr size_t most_races = 64;
    for (const Race& race : detected) {
        const auto is_same = [&](const FoundRace& found) {
            return are_on_same_lines(found.race, race) || found.race.address == race.address;
        };
        for (FoundRace& found : known) {
            if (found.witness.schedule == witness.schedule && is_same_pair(found.race, race))
                found.race.diagnostic = race.diagnostic;
        }
        if (known.size() >= most_races || std::ranges::any_of(known, is_same)) continue;

        // Happens-before needs no particular order, so what the witness says of its outcome does not apply.
        known.push_back({race, {witness.schedule, witness.printed, witness.errors, {.parts = witness.story.parts}}});
    }
}

}  // namespace cutaway::explore
