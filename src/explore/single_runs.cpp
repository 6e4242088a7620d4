// The random schedules are those of PCT (Burckhardt and others, "A Randomized Scheduler with Probabilistic Guarantees
// of Finding Bugs"). Each thread gets a random priority, and the highest that can move does. At a few random moves, the
// thread that has moved falls below all others. A thread can so be kept waiting for very long, which many bugs need,
// and which tossing a coin at each move would almost never give. The clock and each store buffer take part as threads
// do.
#include "explore/single_runs.h"

#include <utility>

#include "base/lists.h"
#include "explore/polling.h"

namespace cutaway::explore {
namespace {

class Priorities {
public:
    // The ordinary schedule.
    Priorities() = default;

    // `length` is a guess at the number of choices in a run.
    Priorities(u64 seed, u64 length) : random_(seed) {
        constexpr u64 most_preemptions = 3;
        for (u64 count = random_->below(most_preemptions + 1); count > 0; count--) {
            preemptions_.insert(random_->below(length));
        }
    }

    Move choose(const std::vector<Move>& moves) {
        std::vector<Move> best;
        for (const Move& move : moves) {
            if (!best.empty() && priority_of(move) > priority_of(best[0])) best.clear();
            if (best.empty() || actor_of(move) == actor_of(best[0])) best.push_back(move);
        }
        const Move chosen = random_ ? random_->pick(best) : best[0];
        if (preemptions_.contains(choices_++) || is_clocks(chosen)) demote(chosen);
        return chosen;
    }

    void demote(Move move) { priorities_[actor_of(move)] = --lowest_; }
    u64 choices() const { return choices_; }

private:
    using Actor = std::pair<Pid, Pid>;
    static Actor actor_of(Move move) { return {move.thread, move.drains}; }

    // In the ordinary schedule older threads come first, and time passes only when they wait or give way.
    i64 priority_of(Move move) {
        constexpr i64 highest = i64{1} << 32;
        const auto [known, is_new] = priorities_.try_emplace(actor_of(move));
        if (is_new && random_) known->second = static_cast<i64>(random_->below(highest));
        if (is_new && !random_) known->second = is_clocks(move) ? 0 : highest - os::number(move.thread);
        return known->second;
    }

    std::optional<Random> random_;
    std::set<u64> preemptions_;
    std::map<Actor, i64> priorities_;
    i64 lowest_ = 0;
    u64 choices_ = 0;
};

// A move that has shown something new.
struct Sighting {
    State before;
    Effects effects;
    size_t moves = 0;
};

struct SingleRun {
    std::vector<Move> moves;
    std::vector<Sighting> sightings;
    Knowledge learned;
    std::optional<State> end;  // if it has ended, or nothing can move
    u64 choices = 0;
    u64 steps = 0;
};

// Symmetry spares a search some states. One run would gain nothing by it, and may be there to test it.
Rules without_symmetry(Rules rules) {
    rules.uses_symmetry = false;
    return rules;
}

class Walker {
public:
    Walker(const SearchOptions& options, const Knowledge& knowledge, const Findings& findings, Mover& mover,
           Priorities priorities)
        : options_(options),
          knowledge_(knowledge),
          findings_(findings),
          mover_(mover),
          priorities_(std::move(priorities)) {}

    SingleRun walk(State state, Watchdog& watchdog) {
        constexpr u64 most_moves = 1'000'000;
        while (run_.moves.size() < std::min(most_moves, options_.bounds.states) && !watchdog.should_stop()) {
            if (findings_.is_unwanted(state) || bound_passed_by(state)) break;
            Choices choices = find_choices(state, knowledge_, rules_, mover_.runner().host());
            if (state.has_ended() || choices.moves.empty()) {
                run_.end = state;
                break;
            }
            if (!run_.moves.empty()) skip_polling(choices, state, run_.moves.back(), knowledge_, mover_);
            const std::optional<Move> move = choose(choices);
            if (!move || !make(state, *move)) break;
        }
        run_.choices = priorities_.choices();
        run_.steps = os::steps_taken(state.kernel());
        return std::move(run_);
    }

private:
    // When every move has only led back to known states for a while, the threads are spinning.
    std::optional<Move> choose(const Choices& choices) {
        constexpr size_t patience = 8;
        if (repeats_ > patience * choices.moves.size()) {
            if (!choices.holds_back_clock || std::exchange(has_tried_clock_, true)) return std::nullopt;
            return Move{};
        }
        return choices.moves.size() == 1 ? choices.moves[0] : priorities_.choose(choices.moves);
    }

    // Says whether the run can go on.
    bool make(State& state, Move move) {
        State before = state;
        Effects effects = mover_.make(state, move, knowledge_);
        const bool is_whole = effects.cut == Effects::Cut::None;
        const bool is_new = visited_.insert(fingerprint(state, before, move, knowledge_)).second;
        repeats_ = is_new ? 0 : repeats_ + 1;
        has_tried_clock_ &= !is_new;
        const auto notes = state.notes.find(move.thread);
        if (!is_new || (notes != state.notes.end() && notes->second.gives_way)) priorities_.demote(move);

        run_.moves.push_back(move);
        drop_suspect_conflicts(effects, is_suspect_);
        run_.learned.add(effects.learned);
        findings_.drop_seen(effects);
        std::erase_if(effects.conflicts, [this](const Conflict& one) { return !sighted_.insert(one.key()).second; });
        std::erase_if(effects.incidents, [this](const Incident& one) { return !sighted_.insert(one.key()).second; });
        if (!effects.conflicts.empty() || !effects.incidents.empty())
            run_.sightings.push_back({std::move(before), std::move(effects), run_.moves.size()});
        return is_whole;
    }

    const SearchOptions& options_;
    const Knowledge& knowledge_;
    const Findings& findings_;
    Mover& mover_;
    Priorities priorities_;
    const Rules rules_ = without_symmetry(options_.rules);

    SingleRun run_;
    std::unordered_set<u64> visited_;
    std::unordered_set<u64> sighted_;
    size_t repeats_ = 0;
    bool has_tried_clock_ = false;
    bool is_suspect_ = false;
};

void note_run(const SingleRun& run, const std::shared_ptr<const Knowledge>& knowledge, Findings& findings) {
    const auto trail_of = [&](size_t count) {
        return Trail{knowledge, [&run, count] { return std::vector(run.moves.data(), run.moves.data() + count); }};
    };
    for (const Sighting& sighting : run.sightings) {
        findings.note_effects(&sighting.before, sighting.effects, trail_of(sighting.moves));
    }
    if (run.end) findings.note_state(*run.end, trail_of(run.moves.size()));
}

bool can_run_on(const Prefix& prefix) {
    return !prefix.is_endless && prefix.effects.cut == Effects::Cut::None;
}

}  // namespace

u64 run_ordinary_schedule(const SearchTools& tools, const SearchOptions& options, Knowledge& knowledge,
                          Findings& findings) {
    if (!can_run_on(tools.prefix)) return 0;
    const auto nothing = std::make_shared<Knowledge>(
        Knowledge{.logs_accesses = false, .clock_waits = knowledge.clock_waits, .watches_all_calls = true});
    const SingleRun run =
        Walker(options, *nothing, findings, tools.movers[0], {}).walk(tools.prefix.root, tools.watchdog);
    note_run(run, nothing, findings);
    knowledge.watches_processes |= run.learned.watches_processes;
    return run.steps;
}

// What is learned takes effect from one batch to the next, so the runs do not depend on the number of workers.
u64 run_random_schedules(const SearchTools& tools, const SearchOptions& options, Knowledge knowledge,
                         Findings& findings, u64 most) {
    constexpr u64 batch_size = 16;
    u64 length = 1;
    u64 ended = 0;
    for (u64 first = 0; first < most && can_run_on(tools.prefix); first += batch_size) {
        if (tools.watchdog.should_stop() || findings.is_over()) break;
        const auto known = std::make_shared<const Knowledge>(knowledge);
        std::vector<SingleRun> runs(batch_size);
        tools.pool.run(batch_size, [&](size_t worker, size_t index) {
            Walker walker(options, *known, findings, tools.movers[worker], {first + index, length});
            runs[index] = walker.walk(tools.prefix.root, tools.watchdog);
        });
        for (const SingleRun& run : runs) {
            note_run(run, known, findings);
            knowledge.add(run.learned);
            if (run.end) length = std::max(length, run.choices);
            if (run.end) ended++;
        }
    }
    return ended;
}

std::vector<std::vector<Move>> draw_schedules(const SearchTools& tools, const SearchOptions& options,
                                              const Knowledge& knowledge, u64 count) {
    const Findings findings(options);
    std::vector<std::vector<Move>> drawn;
    u64 length = 1;
    for (u64 seed = 0; seed < count && can_run_on(tools.prefix); seed++) {
        Walker walker(options, knowledge, findings, tools.movers[0], {seed, length});
        SingleRun run = walker.walk(tools.prefix.root, tools.watchdog);
        length = std::max(length, run.choices);
        if (run.end && !contains(drawn, run.moves)) drawn.push_back(std::move(run.moves));
    }
    return drawn;
}

}  // namespace cutaway::explore
