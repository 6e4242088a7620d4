#include "explore/explore.h"

#include <ranges>

#include "base/lists.h"
#include "base/subprocess.h"
#include "explore/fence_finder.h"
#include "explore/polling.h"
#include "explore/race_runs.h"
#include "explore/single_runs.h"
#include "explore/twins.h"

namespace cutaway::explore {
namespace {

using Kind = Discovery::Kind;

// Of --max-seconds. The ordinary run may never end, and what the search leaves is for random schedules.
constexpr double share_for_ordinary_run = 0.5;
constexpr double share_for_search = 0.85;

constexpr u64 most_steps_to_follow = 20'000'000;  // access by access, in a random schedule or in a story

// Later outputs get a schedule, but it is neither shortened nor told.
constexpr size_t most_told_outputs = 200;
constexpr size_t most_problems = 10;  // of a kind

// One discovery, in the user's terms.
struct Explanation {
    Witness witness;
    std::optional<ExitStatus> exit;
    std::vector<Diagnostic> diagnostics;
    Race race;
    std::string never_started;   // a program's name
    std::optional<Machine> end;  // if it needs a store buffer
    bool is_poll = false;        // the first access of its race is in a loop that only polls
    VirtAddr stack;              // at that access
    bool is_mistake = false;     // its race is one to report
};

// The stores may lie in code that this run has never loaded.
std::optional<std::vector<StackFrame>> locate_stores(Inspector& inspector, const std::vector<CodeOrigin>& stores) {
    std::vector<StackFrame> frames;
    for (const CodeOrigin& store : stores) {
        if (store.file > code_file_count(inspector.kernel())) return std::nullopt;
        const CodePlace place = inspector.locate(store);
        const auto line = place.binary != nullptr ? place.binary->users_line_at(place.address) : std::nullopt;
        StackFrame& frame = frames.emplace_back();
        frame.address = VirtAddr(place.address.value);
        frame.function = place.function_name();
        if (line) frame.source = inspector.show(*line);
    }
    return frames;
}

auto places_in(const Problem& problem) {
    std::multiset<std::pair<std::string, std::string>> places;
    for (const Diagnostic& diagnostic : problem.diagnostics) {
        const StackFrame* frame = diagnostic.backtrace.users_frame();
        const bool has_line = frame != nullptr && !frame->source.file.empty();
        places.emplace(diagnostic.kind, has_line ? frame->source.file_and_line() : diagnostic.headline);
    }
    return places;
}

void add_if_new(std::vector<Problem>& problems, const Explanation& explanation) {
    Problem problem = {explanation.diagnostics, explanation.witness};
    const auto is_same = [&](const Problem& known) { return places_in(known) == places_in(problem); };
    if (problem.diagnostics.empty() || problems.size() == most_problems || std::ranges::any_of(problems, is_same))
        return;
    problems.push_back(std::move(problem));
}

class Explorer {
public:
    Explorer(const Setup& setup, const ExploreOptions& options)
        : options_(options), pool_(options.jobs != 0 ? options.jobs : count_cores()) {
        for (size_t worker = 0; worker < pool_.size(); worker++) {
            movers_.emplace_back(runners_.emplace_back(setup), [this] { return watchdog_.should_stop(); });
        }
        prefix_.emplace(run_prefix(movers_[0]));
        // A story listens for calls, which needs other compiled code. So it does not share a mover's engine.
        for (size_t worker = 0; worker < pool_.size(); worker++) {
            inspectors_.emplace_back(runners_.emplace_back(setup), prefix_->root.machine, options.read_source);
        }
    }

    Exploration explore() {
        const Setup& setup = runners_[0].setup();
        Exploration result = {.has_terminal_output = setup.streams.has_terminal_output || setup.machine.kernel.script,
                              .clock_waits = options_.clock_waits,
                              .memory_model = options_.memory_model,
                              .wanted = options_.wanted,
                              .bounds = options_.bounds};
        search_options_.bounds = options_.bounds;
        search_options_.wanted = options_.wanted;
        search_options_.is_race = [this](const State& before, const Conflict& conflict) {
            may_use_atomics_ |= conflict.signal == 0 && !conflict.earlier.is_librarys && !conflict.later.is_librarys;
            return may_be_race(inspectors_[0].show(before.machine), conflict);
        };
        search_options_.is_unsafe_call = [this](const State& before, const Incident& jump) {
            return unsafe_function(inspectors_[0].show(before.machine), jump).has_value();
        };
        knowledge_ = prefix_->effects.learned;
        knowledge_.clock_waits = options_.clock_waits;
        knowledge_.memory_model = options_.memory_model;
        knowledge_.watches_all_streams |= !options_.makes_early_calls;

        // A random schedule seldom prints what is wanted, and so could not test a guess.
        knowledge_.watches_descriptors = options_.wanted.has_value();
        search_options_.rules.uses_symmetry = !options_.wanted;

        if (options_.makes_early_calls)
            knowledge_.library = ThreadLibrary(inspectors_[0].show(prefix_->root.machine), runners_[0].host());
        for (const Pid thread : thread_ids(prefix_->root.kernel())) {
            add_twin(prefix_->root, knowledge_, runners_[0].host(), thread);
        }
        tools_.emplace(SearchTools{*prefix_, movers_, pool_, watchdog_});

        Findings findings(search_options_);
        findings.note_prefix(*prefix_, std::make_shared<Knowledge>(knowledge_));
        find_all(findings, result);
        gather(findings.discoveries, result);
        if (!options_.wanted) detect_races(result);
        return result;
    }

private:
    // The search without store buffers comes before the one with them, which shows what needs a buffer.
    void find_all(Findings& findings, Exploration& result) {
        watchdog_.allow_until(share_for_ordinary_run);
        Findings ordinary(search_options_);
        const u64 steps = run_ordinary_schedule(*tools_, search_options_, knowledge_, ordinary);
        is_long_ = steps - std::min(steps, os::steps_taken(prefix_->root.kernel())) > most_steps_to_follow;

        if (ordinary.is_over()) findings.add(ordinary);

        watchdog_.allow_until(share_for_search);
        SearchResult found = search_and_test_guesses(findings, result);
        search_options_.rules.holds_stores = options_.memory_model == MemoryModel::TotalStoreOrder;
        const bool is_stopped = findings.is_over() || watchdog_.reason() || found.cuts.contains(Cut::States);
        if (knowledge_.has_stores_to_hold() && !is_stopped) {
            const size_t unbuffered = findings.discoveries.size();
            result.has_covered_unbuffered = found.cuts.empty();
            found = search_and_test_guesses(findings, result, found.states);
            for (Discovery& discovery : std::span(findings.discoveries).subspan(unbuffered)) {
                discovery.needs_buffer = result.has_covered_unbuffered;
            }
        } else {
            result.has_skipped_buffers = knowledge_.has_stores_to_hold() && !found.cuts.empty();
        }

        // The search's own schedules are shorter as a rule, so the ordinary one only fills in what that has missed.
        if (!found.cuts.empty()) findings.add(ordinary);
        result.cuts = found.cuts;
        result.preemptions_covered = found.preemptions_covered;
        result.states = found.states;

        const bool has_run_out = found.cuts.contains(Cut::Time) || found.cuts.contains(Cut::Memory);
        if (has_run_out && options_.bounds.preemptions == unbounded) sample(findings, result);
    }

    // A program can print a descriptor or the address of a twin's stack, and the search would not notice. So its
    // guesses are put to the test by random schedules that make none.
    SearchResult search_and_test_guesses(Findings& findings, Exploration& result, u64 states = 0) {
        constexpr u64 trials = 32;
        SearchResult found = search(*tools_, search_options_, knowledge_, findings, states);
        const Guesses guesses = found.guesses;
        result.has_used_symmetry |= guesses.twins_are_alike;
        if (!(guesses.twins_are_alike || guesses.any_descriptor_will_do) || findings.is_over() || watchdog_.reason())
            return found;

        const auto count_endings = [&] {
            return findings.count(Kind::Output) + findings.count(Kind::Exit) + findings.count(Kind::Incident);
        };
        const u64 known = count_endings();
        Knowledge careful = knowledge_;
        careful.watches_descriptors = true;
        run_random_schedules(*tools_, search_options_, careful, findings, trials);
        if (watchdog_.reason()) found.cuts.insert(*watchdog_.reason());
        if (count_endings() == known || !found.cuts.empty()) return found;

        search_options_.rules.uses_symmetry = false;
        result.has_used_symmetry = false;
        knowledge_ = careful;
        return search(*tools_, search_options_, knowledge_, findings, found.states);
    }

    // With the log of accesses, a long program would not get to the end of any run.
    void sample(Findings& findings, Exploration& result) {
        constexpr u64 most_without_deadline = 1024;
        const u64 most = options_.bounds.seconds == 0 ? most_without_deadline : unbounded;
        Knowledge knowledge = knowledge_;
        knowledge.logs_accesses = !is_long_;
        knowledge.watches_all_calls |= is_long_;
        watchdog_.allow_until(1);
        result.random_runs = run_random_schedules(*tools_, search_options_, knowledge, findings, most);
        if (findings.has_too_many_outputs) result.cuts.insert(Cut::Outputs);
        if (watchdog_.reason() == Cut::User) result.cuts.insert(Cut::User);
    }

    void name_fences(const std::vector<Discovery>& discoveries, std::vector<std::optional<Explanation>>& explanations) {
        FenceFinder finder(*tools_, search_options_, knowledge_);
        for (size_t index = 0; index < discoveries.size(); index++) {
            std::optional<Explanation>& explanation = explanations[index];
            if (!explanation || !explanation->end) continue;
            const std::optional<std::vector<CodeOrigin>> stores = finder.find_fences(discoveries[index]);
            if (stores) explanation->witness.fences = locate_stores(inspectors_[0].show(*explanation->end), *stores);
        }
    }

    void gather(std::vector<Discovery>& discoveries, Exploration& result) {
        const auto is_problem = [](const Discovery& discovery) { return discovery.kind != Kind::Output; };
        const size_t told =
            std::ranges::stable_partition(discoveries, is_problem).begin() - discoveries.begin() + most_told_outputs;
        std::vector<std::optional<Explanation>> explanations(discoveries.size());
        const auto explain_all = [&](bool of_races) {
            pool_.run(discoveries.size(), [&](size_t worker, size_t index) {
                if ((discoveries[index].kind == Kind::Race) != of_races || watchdog_.should_stop()) return;
                explanations[index] = explain(discoveries[index], discoveries.size(), worker, index < told);
            });
        };
        watchdog_.allow_for_explaining();
        explain_all(true);
        judge_races(explanations, result);
        follow_accesses_if_needed(discoveries, explanations);
        explain_all(false);
        name_fences(discoveries, explanations);

        for (size_t index = 0; index < explanations.size(); index++) {
            if (!explanations[index]) {
                // Whoever interrupts a search leaves it little time to explain, and more seconds would not mend that.
                if (!result.cuts.contains(Cut::User)) result.cuts.insert(Cut::Time);
                continue;
            }
            Explanation& explanation = *explanations[index];
            switch (discoveries[index].kind) {
            case Kind::Output: result.outputs.push_back({*explanation.exit, std::move(explanation.witness)}); break;
            case Kind::Exit: result.exits.push_back({*explanation.exit, explanation.witness}); break;
            case Kind::Deadlock:
            case Kind::Spin: add_if_new(result.hangs, explanation); break;
            case Kind::Race:
                if (explanation.is_mistake) result.races.push_back({explanation.race, explanation.witness});
                break;
            case Kind::Incident:
                if (!explanation.never_started.empty()) {
                    result.failed_starts.push_back(
                        {explanation.never_started, discoveries[index].in_prefix.has_value(), explanation.witness});
                    break;
                }
                const bool is_crash = !explanation.diagnostics.empty() &&
                                      explanation.diagnostics[0].severity == Diagnostic::Severity::Crash;
                add_if_new(is_crash ? result.crashes : result.warnings, explanation);
            }
        }
        std::ranges::sort(result.outputs, {},
                          [](const Ending& one) -> const std::string& { return one.witness.printed; });
        std::ranges::sort(result.exits, {}, [](const Ending& one) { return one.exit.as_shell_reports(); });
    }

    bool starts_with_threads() const {
        const Kernel& kernel = prefix_->root.kernel();
        return std::ranges::any_of(thread_ids(kernel), [&](Pid id) { return id != process_of(kernel, id); });
    }

    // See race_runs.h. Different outputs come from different paths, and so do random schedules.
    void detect_races(Exploration& result) {
        constexpr size_t most_of_a_kind = 16;
        const bool has_orders = runners_[0].setup().has_atomic_marks && may_use_atomics_;
        std::vector<Witness> witnesses;
        for (const FoundRace& found : result.races) {
            if (found.race.signal == 0 && witnesses.size() < most_of_a_kind) witnesses.push_back(found.witness);
        }
        if (witnesses.empty() && !starts_with_threads() && !has_orders) return;
        for (const Ending& output : result.outputs | std::views::take(is_long_ ? 1 : most_of_a_kind)) {
            witnesses.push_back(output.witness);
        }

        // A program that never ends has no outputs, and may race all the same.
        for (const std::vector<Problem>* problems : {&result.hangs, &result.crashes}) {
            if (!problems->empty()) witnesses.push_back(problems->front().witness);
        }

        RaceRuns runs(prefix_->root, runners_[0], options_.read_source, watchdog_);
        for (const Witness& witness : witnesses) {
            if (watchdog_.should_stop()) break;
            merge_races(runs.find_races(parse_schedule(witness.schedule)), witness, result.races);
        }
        if (has_orders && !is_long_) detect_in_random_runs(runs, result);
        result.has_unknown_orders = runs.has_met_unknown_orders() && may_use_atomics_;
        if (has_orders && runs.has_seen_threads()) result.runs_with_orders = runs.count();
    }

    void detect_in_random_runs(RaceRuns& runs, Exploration& result) {
        constexpr u64 count = 32;
        const State& root = prefix_->root;
        for (const std::vector<Move>& moves : draw_schedules(*tools_, search_options_, knowledge_, count)) {
            const std::optional<Route> route = plot_route(root, moves, knowledge_, movers_[0], watchdog_);
            if (!route) return;
            const size_t known = result.races.size();
            merge_races(runs.find_races(route->schedule), {to_text(route->schedule), route->end.printed.text()},
                        result.races);
            for (FoundRace& found : std::span(result.races).subspan(known)) {
                found.witness.story.parts = tell_run(inspectors_[0], root.machine, *route, knowledge_, {}).story.parts;
            }
        }
    }

    // Following accesses is slow, and an update can be lost only between threads, or in a race.
    void follow_accesses_if_needed(const std::vector<Discovery>& discoveries,
                                   const std::vector<std::optional<Explanation>>& explanations) {
        const bool has_races =
            std::ranges::any_of(explanations, [](const auto& one) { return one && one->is_mistake; });
        if (is_long_ || (!starts_with_threads() && !has_races)) return;
        for (const Discovery& discovery : discoveries) {
            if (discovery.knowledge->sites.size() > followed_->sites.size()) followed_ = discovery.knowledge;
        }
    }

    // A loop's last round does not poll on, so one race with the loop's read speaks for all the others with it.
    static void judge_races(std::vector<std::optional<Explanation>>& explanations, Exploration& result) {
        std::vector<Explanation*> candidates;
        for (std::optional<Explanation>& explanation : explanations) {
            if (explanation) candidates.push_back(&*explanation);
        }
        const std::vector<Race> all = transformed(candidates, &Explanation::race);
        for (Explanation* found : candidates) {
            const Race& race = found->race;
            const auto polls_there = [&](const Explanation* other) {
                return other->is_poll && other->stack == found->stack &&
                       other->race.first.frame.address == race.first.frame.address;
            };
            const auto is_reported = [&](const Explanation* other) {
                return other->is_mistake && are_on_same_lines(other->race, race);
            };
            const Judgement judgement = judge(race, all);
            if (judgement == Judgement::TypeUnknown) result.with_untyped_flags.insert(race.first.frame.binary);
            if (judgement == Judgement::Mistake && std::ranges::any_of(candidates, polls_there)) {
                add_if_new(result.warnings, {.witness = found->witness, .diagnostics = {explain_polling(race)}});
            } else {
                found->is_mistake = judgement == Judgement::Mistake && std::ranges::none_of(candidates, is_reported);
            }
            if (!found->is_mistake) found->end.reset();
        }
    }

    std::optional<Explanation> explain(const Discovery& discovery, size_t among, size_t worker, bool is_told) {
        Mover& mover = movers_[worker];
        const State& root = prefix_->root;
        const std::vector<Move> moves = is_told ? shorten(root, discovery, mover, among) : discovery.moves;
        const std::optional<Route> route = plot_route(root, moves, *discovery.knowledge, mover, watchdog_);
        if (!route) return std::nullopt;
        Explanation explanation = {{to_text(route->schedule), route->end.printed.text()},
                                   first_exit_status(route->end.kernel())};
        const bool holds = std::ranges::any_of(moves, &Move::holds);
        explanation.witness.needs_buffer = discovery.needs_buffer && holds;
        if (!is_told) return explanation;

        CachedInspector& cached = inspectors_[worker];
        const Machine start = discovery.in_prefix ? mover.runner().boot() : root.machine;
        cached.runner().errors = discovery.in_prefix ? Tail() : prefix_->errors;
        std::vector<Probe> probes = probes_of(discovery, *route, explanation);
        std::optional<Machine> at_first_access;
        if (discovery.kind == Kind::Race) {
            const auto copy_machine = [&](Inspector&, const ThreadView&) { at_first_access = cached.machine(); };
            probes.insert(probes.begin(), {probes[0].step, probes[0].thread, copy_machine});
        }
        const Knowledge& followed = holds && !is_long_ ? *discovery.knowledge : *followed_;
        ToldRun told_run = tell_run(cached, start, *route, followed, probes);
        explanation.witness.errors = cached.runner().errors.text();
        explanation.witness.story = std::move(told_run.story);
        if (explanation.witness.needs_buffer) explanation.end = route->end.machine;
        if (discovery.kind == Kind::Race) {
            explanation.witness.story.summary = explanation.witness.story.held_stores;  // it needs no particular order
            const Race& race = explanation.race;
            if (race.signal != 0 && !race.first.writes && at_first_access) {
                explanation.is_poll = only_polls(*at_first_access, race.first.thread, mover.runner());
                explanation.stack = VirtAddr(registers_of(at_first_access->kernel(), race.first.thread)[Rsp]);
            }
        }
        if (discovery.kind == Kind::Deadlock)
            explanation.diagnostics = explain_deadlock(cached.show(route->end.machine));
        if (discovery.kind == Kind::Spin) explanation.diagnostics = explain_spin(cached.show(route->end.machine));
        if (discovery.kind == Kind::Incident && explanation.diagnostics.empty() && !told_run.faults.empty()) {
            explanation.diagnostics = {told_run.faults.back()};
        }
        return explanation;
    }

    static std::vector<Probe> probes_of(const Discovery& discovery, const Route& route, Explanation& explanation) {
        if (discovery.kind == Kind::Race) {
            return probes_for(*std::ranges::find(route.effects.conflicts, discovery.key, &Conflict::key),
                              explanation.race);
        }
        if (discovery.kind != Kind::Incident) return {};
        const Incident incident = discovery.in_prefix
                                      ? *discovery.in_prefix
                                      : *std::ranges::find(route.effects.incidents, discovery.key, &Incident::key);
        if (incident.kind == Incident::Kind::FailedStart) {
            return {{incident.step, incident.thread, [&explanation](Inspector& inspector, const ThreadView& thread) {
                         explanation.never_started = view_process(inspector.kernel(), thread.process).name;
                     }}};
        }
        if (incident.kind != Incident::Kind::HandlerJump) {
            return {{incident.step + 1, incident.thread, [](Inspector&, const ThreadView&) {}}};
        }
        return {
            {incident.step, incident.thread, [incident, &explanation](Inspector& inspector, const ThreadView& thread) {
                 explanation.diagnostics = {explain_unsafe_call(inspector, thread, incident)};
             }}};
    }

    const ExploreOptions& options_;
    Watchdog watchdog_{options_.bounds, options_.on_progress};
    WorkerPool pool_;
    std::deque<Runner> runners_;
    std::vector<Mover> movers_;
    std::deque<CachedInspector> inspectors_;
    std::optional<Prefix> prefix_;
    std::optional<SearchTools> tools_;
    SearchOptions search_options_;
    Knowledge knowledge_;
    bool is_long_ = false;          // the ordinary run
    bool may_use_atomics_ = false;  // the program's own code makes accesses that no lock orders
    std::shared_ptr<const Knowledge> followed_ =
        std::make_shared<Knowledge>();  // the racing accesses that stories tell
};

}  // namespace

Exploration explore(const Setup& setup, const ExploreOptions& options) {
    return Explorer(setup, options).explore();
}

}  // namespace cutaway::explore
