// The search of schedules, which is explicit-state model checking. CS:APP 12.5.1 draws the same space as a progress
// graph.
//
// A concurrent program's result depends on the order in which its threads take their steps, and a test sees only one
// order. But a machine is a value. So wherever several threads could go next, the search copies the machine once for
// each, and goes on depth first from every copy. Three ideas keep the number of states small enough.
//
// The visited set. Different orders often lead to the same state. Each state is hashed (kernel/digest.cpp), and one
// that has been met before is not searched again. That also ends the search of a program that loops for ever.
//
//                  x = 0, y = 0
//        A: x = 1   /        \   B: y = 1
//           x = 1, y = 0    x = 0, y = 1
//        B: y = 1   \        /   A: x = 1
//                  x = 1, y = 1           <- reached twice, searched once
//
// Partial-order reduction (Godefroid, "Partial-Order Methods for the Verification of Concurrent Systems"). Steps that
// cannot affect each other commute, as A and B do above, so one order of them is enough. Most steps are like that. So a
// move (mover.h) runs a thread on, without a choice, up to the next step that another could notice: a system call whose
// row says so, a signal's delivery, or an access to memory that is known to be contended. Which accesses those are is
// learned as the search goes, from conflicts between the moves' footprints (footprint.h and knowledge.h). A round that
// learns of one is begun again. choices.h leaves out some more orders, from what it knows of locks, pipes and like
// threads.
//
// Preemption bounding (Musuvathi and Qadeer, "Iterative Context Bounding for Systematic Testing of Multithreaded
// Programs"). Most bugs need only one or two switches away from a thread that could have gone on. So the search works
// in rounds: with no preemptions, with one, with two, and then with any number. If it runs out of time, it can still
// say how much it has covered.
//
// A state with no thread left gives an output and an exit status. One in which nothing can move is a deadlock. A set of
// states with no way out is a livelock, which the graph of states shows at a round's end (graph.h).
//
// A pool of workers makes the moves in batches. Each batch's results are taken in order, so the number of host threads
// changes nothing but the speed.
#include "explore/search.h"

#include <unordered_map>
#include <utility>

#include "base/lists.h"
#include "explore/graph.h"
#include "explore/polling.h"

namespace cutaway::explore {
namespace {

constexpr u64 last_bounded_round = 2;
constexpr u64 small_round = 20'000;  // these two count states
constexpr u64 trial_budget = 100'000;
constexpr u32 longest_streak = 1000;  // of moves, after which a thread gives way as if its slice had ended

// How a state was reached. A bounded round needs that to count preemptions.
struct Path {
    u32 preemptions = 0;
    Pid last{};
    u32 streak = 0;
    bool is_suspect = false;  // see drop_suspect_conflicts()
};

struct Task {
    std::shared_ptr<const State> from;
    NodeId node = 0;
    Move move;
    Path path;  // with this move made
};

struct Successor {
    Effects effects;
    u64 key = 0;
    std::shared_ptr<const State> state;  // null if it has been visited
    Choices choices;
};

struct Visit {
    NodeId node = 0;
    u32 preemptions = 0;
};

// One search of the states, with one bound on preemptions and one body of knowledge.
struct Round {
    std::shared_ptr<const Knowledge> knowledge;
    Graph graph;
    std::unordered_map<u64, Visit> visited;  // the visited set, by fingerprint
    std::vector<Task> tasks;
    std::set<Cut> cuts;
    bool has_withheld = false;
    Guesses guesses;
};

// Each task that waits keeps a machine alive, so when many do, the search goes deep rather than wide.
size_t batch_size(size_t waiting) {
    if (waiting >= 15'000) return 16;
    if (waiting >= 5'000) return 64;
    return std::min<size_t>(waiting, 256);
}

class Search {
public:
    Search(const SearchTools& tools, const SearchOptions& options, Knowledge& knowledge, Findings& findings, u64 states)
        : tools_(tools), options_(options), findings_(findings), result_{.states = states}, learned_(knowledge) {}

    SearchResult run();

private:
    enum class Ending : u8 { Finished, Learned, OverBudget, Stopped };

    Ending run_round();
    void choose_next_bound(Ending ending);
    void begin_round();
    void run_batch();
    Successor make(Task& task, Mover& mover) const;
    void take(const Task& task, Successor& successor);
    void note_cut(NodeId node, Effects::Cut cut);
    void enter(NodeId node, Successor& successor, const Path& path);
    void add_tasks(NodeId node, Successor& successor, const Path& path);
    bool is_leaf(NodeId node, const Successor& successor);
    void examine_livelocks();
    bool try_what_was_held_back(const std::vector<NodeId>& livelock);
    std::shared_ptr<const State> rebuild(NodeId node);

    bool has_visited(u64 key, const Path& path) const;
    Trail trail_to(NodeId node, std::optional<Move> then = {}) const;
    void cut_at(NodeId node, Cut cut);
    bool is_over() const { return findings_.is_over() || round_.cuts.contains(Cut::States); }
    bool should_stop();

    const SearchTools& tools_;
    const SearchOptions& options_;
    Findings& findings_;
    SearchResult result_;

    Knowledge& learned_;

    u64 bound_ = 0;
    bool is_trial_ = false;
    Round round_;
    std::optional<Round> paused_trial_;
};

SearchResult Search::run() {
    const u64 limit = options_.bounds.preemptions;
    while (true) {
        const Ending ending = run_round();
        if (ending == Ending::Learned) result_.preemptions_covered.reset();
        if (ending == Ending::Learned) continue;
        if (ending == Ending::Stopped || (ending == Ending::Finished && !round_.has_withheld)) break;
        if (ending == Ending::Finished && round_.cuts.empty()) result_.preemptions_covered = bound_;
        if (bound_ == limit && !is_trial_) {
            round_.cuts.insert(Cut::Preemptions);
            break;
        }
        choose_next_bound(ending);
    }
    result_.cuts = round_.cuts;
    result_.guesses = round_.guesses;
    if (findings_.has_too_many_outputs) result_.cuts.insert(Cut::Outputs);
    return std::move(result_);
}

// A program that is small with one preemption can most likely be searched in full, and then the round with two would be
// wasted. So the full search is tried first, but only for a while. If that is not enough, it goes on later.
void Search::choose_next_bound(Ending ending) {
    const bool has_limit = options_.bounds.preemptions != unbounded;
    if (std::exchange(is_trial_, false)) {
        paused_trial_ = std::move(round_);
        bound_ = last_bounded_round;
    } else if (!has_limit && bound_ + 1 == last_bounded_round && ending == Ending::Finished &&
               round_.graph.size() < small_round) {
        is_trial_ = true;
        bound_ = unbounded;
    } else {
        bound_ = bound_ < last_bounded_round || has_limit ? bound_ + 1 : unbounded;
    }
}

// A round that has learned of a missing choice goes on for a while before it starts again, since it is likely to learn
// of more.
Search::Ending Search::run_round() {
    constexpr u64 least_to_go_on = 100;
    const u64 usual_budget = options_.bounds.states / 20 + 1000;
    const u64 budget = is_trial_                               ? std::min(trial_budget, usual_budget)
                       : bound_ == options_.bounds.preemptions ? unbounded
                                                               : usual_budget;
    u64 restart_at = unbounded;
    begin_round();
    while (!should_stop()) {
        const bool has_learned = learned_ != *round_.knowledge;
        if (has_learned && restart_at == unbounded) restart_at = round_.graph.size() * 5 / 4 + least_to_go_on;
        if (has_learned && (round_.tasks.empty() || round_.graph.size() >= restart_at)) return Ending::Learned;
        if (round_.graph.size() >= budget) return has_learned ? Ending::Learned : Ending::OverBudget;
        if (round_.tasks.empty()) examine_livelocks();
        if (round_.tasks.empty()) return should_stop() ? Ending::Stopped : Ending::Finished;
        run_batch();
    }
    return Ending::Stopped;
}

bool Search::should_stop() {
    Watchdog& watchdog = tools_.watchdog;
    watchdog.note({result_.states, findings_.count(Discovery::Kind::Output), bound_});
    if (watchdog.should_stop()) round_.cuts.insert(*watchdog.reason());
    return is_over() || watchdog.reason();
}

void Search::begin_round() {
    const Prefix& prefix = tools_.prefix;
    if (paused_trial_ && *paused_trial_->knowledge != learned_) paused_trial_.reset();
    if (paused_trial_ && bound_ == unbounded) {
        round_ = *std::exchange(paused_trial_, std::nullopt);
        return;
    }
    round_ = {std::make_shared<Knowledge>(learned_)};
    const NodeId root = round_.graph.add({});
    if (prefix.is_endless) {
        round_.graph[root].has_way_out = true;
        return findings_.discover(Discovery::Kind::Spin, 0, trail_to(root));
    }
    if (prefix.effects.cut != Effects::Cut::None) return note_cut(root, prefix.effects.cut);
    Successor successor = {
        .state = std::make_shared<State>(prefix.root),
        .choices = find_choices(prefix.root, *round_.knowledge, options_.rules, tools_.movers[0].runner().host())};
    enter(root, successor, {.last = first_pid});
}

void Search::run_batch() {
    const size_t size = batch_size(round_.tasks.size());
    std::vector<Task> batch(std::make_move_iterator(round_.tasks.end() - static_cast<i64>(size)),
                            std::make_move_iterator(round_.tasks.end()));
    round_.tasks.resize(round_.tasks.size() - size);
    std::vector<Successor> successors(size);
    tools_.pool.run(
        size, [&](size_t worker, size_t index) { successors[index] = make(batch[index], tools_.movers[worker]); });
    for (size_t index = 0; index < size && !is_over(); index++) {
        take(batch[index], successors[index]);
    }
}

Successor Search::make(Task& task, Mover& mover) const {
    if (tools_.watchdog.should_stop()) return {.effects = {.cut = Effects::Cut::Stopped}};
    const auto state = std::make_shared<State>(*task.from);
    Successor successor = {mover.make(*state, task.move, *round_.knowledge)};
    drop_suspect_conflicts(successor.effects, task.path.is_suspect);
    findings_.drop_seen(successor.effects);
    successor.key = fingerprint(*state, *task.from, task.move, *round_.knowledge);
    if (bound_ != unbounded) successor.key += digest_of(task.path.last, task.path.streak == longest_streak);
    if (successor.effects.conflicts.empty() && successor.effects.incidents.empty()) task.from.reset();
    if (has_visited(successor.key, task.path)) return successor;

    successor.state = state;
    successor.choices = find_choices(*state, *round_.knowledge, options_.rules, mover.runner().host());
    skip_polling(successor.choices, *state, task.move, *round_.knowledge, mover);
    return successor;
}

bool Search::has_visited(u64 key, const Path& path) const {
    const auto found = round_.visited.find(key);
    return found != round_.visited.end() && (bound_ == unbounded || found->second.preemptions <= path.preemptions);
}

void Search::take(const Task& task, Successor& successor) {
    learned_.add(successor.effects.learned);
    findings_.note_effects(task.from.get(), successor.effects, trail_to(task.node, task.move));
    if (successor.effects.cut != Effects::Cut::None) return note_cut(task.node, successor.effects.cut);
    if (task.path.is_suspect && bound_ > 0) return;
    if (has_visited(successor.key, task.path))
        return round_.graph.link(task.node, round_.visited.at(successor.key).node);
    const NodeId node = round_.graph.add({task.node, task.move});
    round_.graph.link(task.node, node);
    round_.visited[successor.key] = {node, task.path.preemptions};
    enter(node, successor, task.path);
}

void Search::note_cut(NodeId node, Effects::Cut cut) {
    switch (cut) {
    case Effects::Cut::None: break;
    case Effects::Cut::Stopped: cut_at(node, tools_.watchdog.reason().value_or(Cut::Time)); break;
    case Effects::Cut::Instructions: cut_at(node, Cut::Instructions); break;
    case Effects::Cut::Unsupported: cut_at(node, Cut::Unsupported); break;
    }
}

bool Search::is_leaf(NodeId node, const Successor& successor) {
    const State& state = *successor.state;
    if (findings_.is_unwanted(state)) return true;
    if (const std::optional<Cut> cut = bound_passed_by(state)) {
        cut_at(node, *cut);
        return true;
    }
    if (!state.has_ended() && !successor.choices.moves.empty()) return false;
    findings_.note_state(state, trail_to(node));
    return true;
}

void Search::enter(NodeId node, Successor& successor, const Path& path) {
    if (++result_.states > options_.bounds.states) return cut_at(node, Cut::States);
    if (is_leaf(node, successor)) {
        round_.graph[node].has_way_out = true;
        return;
    }
    round_.guesses.add(successor.choices.guesses);
    round_.graph[node].holds_back_clock = successor.choices.holds_back_clock;
    round_.graph[node].holds_back_waiter = !successor.choices.waiters.empty();
    if (successor.choices.is_reduced)
        return round_.tasks.push_back({successor.state, node, successor.choices.moves[0], path});
    add_tasks(node, successor, path);
}

// To hold a store counts as a preemption, since it too lets other threads in between two steps of one.
void Search::add_tasks(NodeId node, Successor& successor, const Path& path) {
    std::vector<Move>& moves = successor.choices.moves;
    const auto is_last_threads = [&](Move move) { return os::exists(move.thread) && move.thread == path.last; };
    const auto is_other_threads = [&](Move move) { return os::exists(move.thread) && move.thread != path.last; };
    const bool can_go_on = std::ranges::any_of(moves, is_last_threads);
    const bool gives_way =
        can_go_on && (successor.state->notes.at(path.last).gives_way || path.streak == longest_streak);
    const bool is_busy = (can_go_on && !gives_way) || std::ranges::any_of(moves, is_other_threads);
    const bool has_others = !std::ranges::all_of(moves, is_last_threads);
    const auto is_switch = [&](Move move) {
        if (!os::exists(move.thread)) return is_clocks(move) && is_busy;
        return move.thread == path.last ? gives_way && has_others : can_go_on && !gives_way;
    };
    const auto cost_of = [&](Move move) { return (is_switch(move) ? 1U : 0U) + (move.holds ? 1U : 0U); };

    // The last to be pushed is tried first.
    std::ranges::reverse(moves);
    std::ranges::stable_partition(moves, [&](Move move) { return cost_of(move) > 0; });
    for (const Move move : moves) {
        const u32 preemptions = path.preemptions + cost_of(move);
        if (preemptions > bound_) {
            round_.has_withheld = round_.graph[node].has_way_out = true;
            continue;
        }
        const u32 streak = move.thread == path.last && has_others ? std::min(path.streak + 1, longest_streak) : 0;
        const Pid last = os::exists(move.drains) ? path.last : move.thread;
        round_.tasks.push_back({successor.state, node, move, {preemptions, last, streak, path.is_suspect}});
    }
}

void Search::examine_livelocks() {
    for (const std::vector<NodeId>& livelock : round_.graph.find_livelocks()) {
        const bool may_have_way_out = try_what_was_held_back(livelock);
        if (tools_.watchdog.should_stop()) return;
        if (may_have_way_out) continue;
        if (const auto state = findings_.has_room_for(Discovery::Kind::Spin) ? rebuild(livelock[0]) : nullptr) {
            const u64 key = digest_of(state->printed.digest(), thread_count(state->kernel()));
            findings_.discover(Discovery::Kind::Spin, key, trail_to(livelock[0]));
        }
        round_.graph[livelock[0]].has_way_out = true;
    }
}

// Threads that only spin may be waiting for the clock, so its move is tried first. If that is no way out, they hang.
// Those that are about to wait for them then do so, and are not taken to be spinning too.
bool Search::try_what_was_held_back(const std::vector<NodeId>& livelock) {
    const size_t tasks_before = round_.tasks.size();
    for (const NodeId node : livelock) {
        if (!std::exchange(round_.graph[node].holds_back_clock, false)) continue;
        if (const auto state = rebuild(node)) round_.tasks.push_back({state, node});
    }
    for (const NodeId node : livelock) {
        if (round_.tasks.size() > tasks_before || !std::exchange(round_.graph[node].holds_back_waiter, false)) continue;
        const auto state = rebuild(node);
        if (!state) continue;
        const Choices choices =
            find_choices(*state, *round_.knowledge, options_.rules, tools_.movers[0].runner().host());
        round_.tasks.push_back({state, node, {choices.waiters.at(0)}});
    }
    return round_.tasks.size() > tasks_before;
}

// Null if it was stopped.
std::shared_ptr<const State> Search::rebuild(NodeId node) {
    State now = tools_.prefix.root;
    for (const Move move : round_.graph.path_to(node)) {
        const State before = now;
        tools_.movers[0].make(now, move, *round_.knowledge);
        fingerprint(now, before, move, *round_.knowledge);
        if (tools_.watchdog.should_stop()) return nullptr;
    }
    return std::make_shared<State>(now);
}

Trail Search::trail_to(NodeId node, std::optional<Move> then) const {
    return {round_.knowledge, [this, node, then] {
                std::vector<Move> moves = round_.graph.path_to(node);
                if (then) moves.push_back(*then);
                return moves;
            }};
}

void Search::cut_at(NodeId node, Cut cut) {
    round_.graph[node].has_way_out = true;
    round_.cuts.insert(cut);
}

}  // namespace

SearchResult search(const SearchTools& tools, const SearchOptions& options, Knowledge& knowledge, Findings& findings,
                    u64 states) {
    return Search(tools, options, knowledge, findings, states).run();
}

}  // namespace cutaway::explore
