// A run is a row of stretches, each of one thread's moves. Two stretches of a thread become one if either can be
// carried past what lies between them, or if the first runs on until it blocks. Each such change is tried, and kept if
// the discovery is still made.
#include <utility>

#include "explore/polling.h"
#include "explore/route.h"
#include "kernel/step.h"

namespace cutaway::explore {
namespace {

using Moves = std::vector<Move>;

// Effort is counted in steps, and each move as some more.
constexpr u64 least_effort = 2'000'000;
constexpr u64 effort_to_share = 100'000'000;
constexpr u64 effort_of_move = 100;
constexpr size_t most_extra_moves = 100;

struct Run {
    Moves moves;
    std::vector<size_t> starts;  // of its stretches
    size_t preemptions = 0;

    bool is_simpler_than(const Run& other) const {
        return std::pair(starts.size(), preemptions) < std::pair(other.starts.size(), other.preemptions);
    }
    size_t end_of(size_t stretch) const { return stretch + 1 < starts.size() ? starts[stretch + 1] : moves.size(); }
    Pid thread_of(size_t stretch) const { return moves[starts[stretch]].thread; }
};

class Shortener {
public:
    Shortener(const State& root, const Discovery& discovery, Mover& mover, u64 most_effort)
        : root_(root), discovery_(discovery), mover_(mover), most_effort_(most_effort) {}

    Moves shorten() {
        std::optional<Run> best = attempt(discovery_.moves);
        if (!best) return discovery_.moves;
        drop_needless_holds(*best);
        for (bool has_improved = true; has_improved;) {
            has_improved = false;
            for (size_t stretch = 0; stretch < best->starts.size() && effort_ < most_effort_; stretch++) {
                has_improved |= improve(*best, stretch);
            }
        }
        return best->moves;
    }

private:
    void drop_needless_holds(Run& best) {
        for (size_t index = 0; index < best.moves.size() && effort_ < most_effort_; index++) {
            if (!best.moves[index].holds) continue;
            Moves moves = best.moves;
            moves[index].holds = false;
            if (std::optional<Run> run = attempt(moves)) best = std::move(*run);
        }
    }

    bool improve(Run& best, size_t stretch) {
        size_t next = stretch + 1;
        while (next < best.starts.size() && best.thread_of(next) != best.thread_of(stretch)) {
            next++;
        }
        const bool is_last = next == best.starts.size();
        const auto rotated = [&](size_t first, size_t middle, size_t last) {
            Moves moves = best.moves;
            std::rotate(&moves[first], moves.data() + middle, moves.data() + last);
            return moves;
        };
        const size_t end = best.end_of(stretch);
        if (end == best.moves.size()) return false;
        const Moves later = rotated(best.starts[stretch], end, is_last ? best.moves.size() : best.starts[next]);
        const Moves sooner = is_last ? Moves() : rotated(end, best.starts[next], best.end_of(next));
        Moves longer = best.moves;
        longer.insert(longer.begin() + static_cast<i64>(end), most_extra_moves, {best.thread_of(stretch)});
        for (const Moves* moves : {&sooner, &later, &std::as_const(longer)}) {
            std::optional<Run> run = moves->empty() ? std::nullopt : attempt(*moves);
            if (!run || !run->is_simpler_than(best)) continue;
            best = std::move(*run);
            return true;
        }
        return false;
    }

    bool is_possible(const Kernel& kernel, Move move) const {
        if (os::exists(move.drains))
            return has_thread(kernel, move.drains) && !buffered_stores(kernel, move.drains).empty() &&
                   !ready_threads(kernel).empty();
        if (os::exists(move.thread)) return is_ready(kernel, move.thread) && !os::must_drain_first(kernel, move.thread);
        return os::can_clock_step(kernel) && (!discovery_.knowledge->clock_waits || ready_threads(kernel).empty());
    }

    bool can_skip_polling(State state, const Moves& made, Move move) const {
        if (made.empty()) return false;
        Choices choices = {{Move{}}};
        state.digest = {};
        skip_polling(choices, state, made.back(), *discovery_.knowledge, mover_);
        return choices.moves[0] == move;
    }

    // In another order a thread may need fewer moves or more, as when it no longer finds a lock taken. So those that
    // cannot be made are passed over, and when none is left, each thread runs until it blocks.
    std::optional<Run> attempt(const Moves& wished) {
        State state = root_;
        const Kernel& kernel = state.kernel();
        Run run;
        for (size_t index = 0; index < wished.size() + most_extra_moves; index++) {
            const Pid last = run.moves.empty() ? first_pid : run.moves.back().thread;
            const bool can_go_on = is_ready(kernel, last);
            const Move fallback = {can_go_on ? last : ready_threads(kernel).empty() ? Pid{} : ready_threads(kernel)[0]};
            Move move = index < wished.size() ? wished[index] : fallback;
            if (index >= wished.size() && can_go_on && os::must_drain_first(kernel, last)) move = {.drains = last};
            if (!is_possible(kernel, move)) continue;
            if (move.delay > 0 && !can_skip_polling(state, run.moves, move)) return std::nullopt;
            if (run.moves.empty() || move.thread != last) run.starts.push_back(run.moves.size());
            if (move.thread != last && can_go_on) run.preemptions++;
            run.moves.push_back(move);

            const u64 before = os::steps_taken(kernel);
            const Effects effects = mover_.make(state, move, *discovery_.knowledge);
            effort_ += os::steps_taken(kernel) - before + effort_of_move;
            if (std::ranges::count(keys_of(discovery_.kind, state, effects), discovery_.key) > 0) return run;
            if (effects.cut != Effects::Cut::None || effort_ >= most_effort_) break;
        }
        return std::nullopt;
    }

    const State& root_;
    const Discovery& discovery_;
    Mover& mover_;
    u64 most_effort_;
    u64 effort_ = 0;
};

}  // namespace

std::vector<Move> shorten(const State& root, const Discovery& discovery, Mover& mover, size_t discoveries) {
    if (discovery.moves.empty() || discovery.kind == Discovery::Kind::Spin) return discovery.moves;
    return Shortener(root, discovery, mover, std::max(least_effort, effort_to_share / discoveries)).shorten();
}

}  // namespace cutaway::explore
