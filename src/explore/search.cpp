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
// learns of one is begun again.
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

#include <unordered_set>
#include <utility>

#include "explore/graph.h"

namespace cutaway::explore {
namespace {

using Kind = Discovery::Kind;

constexpr u64 last_bounded_round = 2;
constexpr u32 longest_streak = 1000;  // of moves, after which a thread gives way as if its slice had ended
constexpr u64 most_of_a_kind = 64;

// How a state was reached. A bounded round needs that to count preemptions.
struct Path {
    u32 preemptions = 0;
    Pid last{};
    u32 streak = 0;

    // A move on this path ran past a choice that was not yet known, such as that of taking a lock. The synchronisation
    // there went unseen, so the conflicts that follow may not be real ones.
    bool is_suspect = false;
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
    std::vector<Move> moves;             // of threads
    bool is_reduced = false;
};

struct Visit {
    NodeId node = 0;
    u32 preemptions = 0;
};

class Search {
public:
    Search(const Prefix& prefix, const SearchOptions& options, std::span<Mover> movers, WorkerPool& pool,
           Watchdog& watchdog)
        : prefix_(prefix), options_(options), movers_(movers), pool_(pool), watchdog_(watchdog) {}

    SearchResult run();

private:
    enum class Ending : u8 { Finished, Learned, OverBudget, Stopped };

    Ending run_round();
    void begin_round();
    void run_batch();
    Successor make(Task& task, Mover& mover) const;
    void find_moves(Successor& successor, Host& host) const;
    void take(const Task& task, Successor& successor);
    void note_effects(const Task& task, const Effects& effects);
    void enter(NodeId node, Successor& successor, const Path& path);
    bool is_leaf(NodeId node, const State& state, const Successor& successor);
    void examine_livelocks();

    bool has_visited(u64 key, const Path& path) const;
    bool is_seen(Kind kind, u64 key) const { return seen_.contains(digest_of(kind, key)); }
    bool matters(const State& before, const Incident& incident) const {
        return incident.kind != Incident::Kind::HandlerJump || options_.is_unsafe_call(before, incident);
    }
    void discover(Kind kind, u64 key, NodeId node, std::optional<Move> then = {});
    void cut_at(NodeId node, Cut cut);
    bool should_stop();

    const Prefix& prefix_;
    const SearchOptions& options_;
    std::span<Mover> movers_;
    WorkerPool& pool_;
    Watchdog& watchdog_;

    SearchResult result_;
    std::unordered_set<u64> seen_;
    std::map<Kind, u64> counts_;
    bool is_over_ = false;

    // The present round.
    u64 bound_ = 0;
    std::shared_ptr<const Knowledge> knowledge_;
    Knowledge learned_;
    Graph graph_;
    std::unordered_map<u64, Visit> visited_;  // the visited set, by fingerprint
    std::vector<Task> tasks_;
    std::set<Cut> cuts_;
    bool has_withheld_ = false;
};

SearchResult Search::run() {
    learned_ = prefix_.effects.learned;
    knowledge_ = std::make_shared<Knowledge>(learned_);
    for (const Incident& incident : prefix_.effects.incidents) {
        seen_.insert(digest_of(Kind::Incident, incident.key()));
        if (!matters(prefix_.root, incident)) continue;
        result_.discoveries.push_back({Kind::Incident, incident.key(), knowledge_, {}, incident});
    }
    const u64 limit = options_.bounds.preemptions;
    while (true) {
        const Ending ending = run_round();
        if (ending == Ending::Learned) result_.preemptions_covered.reset();
        if (ending == Ending::Learned) continue;
        if (ending == Ending::Stopped || (ending == Ending::Finished && !has_withheld_)) break;
        if (ending == Ending::Finished && cuts_.empty()) result_.preemptions_covered = bound_;
        if (bound_ == limit) {
            cuts_.insert(Cut::Preemptions);
            break;
        }
        bound_ = bound_ < last_bounded_round || limit != unbounded ? bound_ + 1 : unbounded;
    }
    result_.cuts = cuts_;
    return std::move(result_);
}

// A round that has learned of a missing choice goes on for a while before it starts again, since it is likely to learn
// of more.
Search::Ending Search::run_round() {
    constexpr u64 least_to_go_on = 100;
    const u64 budget = bound_ == options_.bounds.preemptions ? unbounded : options_.bounds.states / 20 + 1000;
    u64 restart_at = unbounded;
    begin_round();
    while (!should_stop()) {
        const bool has_learned = learned_ != *knowledge_;
        if (has_learned && restart_at == unbounded) restart_at = graph_.size() * 5 / 4 + least_to_go_on;
        if (has_learned && (tasks_.empty() || graph_.size() >= restart_at)) return Ending::Learned;
        if (graph_.size() >= budget) return has_learned ? Ending::Learned : Ending::OverBudget;
        if (tasks_.empty()) examine_livelocks();
        if (tasks_.empty()) return should_stop() ? Ending::Stopped : Ending::Finished;
        run_batch();
    }
    return Ending::Stopped;
}

bool Search::should_stop() {
    watchdog_.note({result_.states, counts_[Kind::Output], bound_});
    if (watchdog_.should_stop()) cuts_.insert(*watchdog_.reason());
    return is_over_ || watchdog_.reason();
}

void Search::begin_round() {
    knowledge_ = std::make_shared<Knowledge>(learned_);
    tasks_.clear();
    visited_.clear();
    cuts_.clear();
    graph_ = {};
    has_withheld_ = false;
    const NodeId root = graph_.add({});
    if (prefix_.is_endless) {
        graph_[root].has_way_out = true;
        return discover(Kind::Spin, 0, root);
    }
    note_effects({}, {.cut = prefix_.effects.cut});
    if (prefix_.effects.cut != Effects::Cut::None) return;
    Successor successor = {.state = std::make_shared<State>(prefix_.root)};
    find_moves(successor, movers_[0].runner().host());
    enter(root, successor, {.last = first_pid});
}

// Each task that waits keeps a machine alive, so when many do, the search goes deep rather than wide.
void Search::run_batch() {
    const size_t size = std::min<size_t>(tasks_.size(), tasks_.size() < 5'000 ? 256 : tasks_.size() < 15'000 ? 64 : 16);
    std::vector<Task> batch(std::make_move_iterator(tasks_.end() - static_cast<i64>(size)),
                            std::make_move_iterator(tasks_.end()));
    tasks_.resize(tasks_.size() - size);
    std::vector<Successor> successors(size);
    pool_.run(size, [&](size_t worker, size_t index) { successors[index] = make(batch[index], movers_[worker]); });
    for (size_t index = 0; index < size && !is_over_; index++) {
        take(batch[index], successors[index]);
    }
}

Successor Search::make(Task& task, Mover& mover) const {
    if (watchdog_.should_stop()) return {.effects = {.cut = Effects::Cut::Stopped}};
    const auto state = std::make_shared<State>(*task.from);
    Successor successor = {mover.make(*state, task.move, *knowledge_)};
    if (task.path.is_suspect) {
        successor.effects.conflicts.clear();
        successor.effects.learned.sites.clear();
    }
    task.path.is_suspect |= !successor.effects.learned.sites.empty();
    std::erase_if(successor.effects.conflicts, [this](const Conflict& one) { return is_seen(Kind::Race, one.key()); });
    std::erase_if(successor.effects.incidents,
                  [this](const Incident& one) { return is_seen(Kind::Incident, one.key()); });
    successor.key = fingerprint(*state, *task.from, task.move);
    if (bound_ != unbounded) successor.key += digest_of(task.path.last, task.path.streak == longest_streak);
    if (successor.effects.conflicts.empty() && successor.effects.incidents.empty()) task.from.reset();
    if (has_visited(successor.key, task.path)) return successor;

    successor.state = state;
    find_moves(successor, mover.runner().host());
    return successor;
}

void Search::find_moves(Successor& successor, Host& host) const {
    const std::optional<Move> local = local_move(*successor.state);
    successor.is_reduced = local.has_value();
    successor.moves = local ? std::vector{*local} : moves_of_threads(*successor.state, host);
}

bool Search::has_visited(u64 key, const Path& path) const {
    const auto found = visited_.find(key);
    return found != visited_.end() && (bound_ == unbounded || found->second.preemptions <= path.preemptions);
}

void Search::take(const Task& task, Successor& successor) {
    note_effects(task, successor.effects);
    if (successor.effects.cut != Effects::Cut::None || (task.path.is_suspect && bound_ > 0)) return;
    if (has_visited(successor.key, task.path)) return graph_.link(task.node, visited_.at(successor.key).node);
    const NodeId node = graph_.add({task.node, task.move});
    graph_.link(task.node, node);
    visited_[successor.key] = {node, task.path.preemptions};
    enter(node, successor, task.path);
}

void Search::note_effects(const Task& task, const Effects& effects) {
    learned_.add(effects.learned);
    for (const Conflict& conflict : effects.conflicts) {
        if (is_seen(Kind::Race, conflict.key())) continue;
        if (options_.is_race(*task.from, conflict)) discover(Kind::Race, conflict.key(), task.node, task.move);
        seen_.insert(digest_of(Kind::Race, conflict.key()));
    }
    for (const Incident& incident : effects.incidents) {
        if (is_seen(Kind::Incident, incident.key())) continue;
        if (matters(*task.from, incident)) discover(Kind::Incident, incident.key(), task.node, task.move);
        seen_.insert(digest_of(Kind::Incident, incident.key()));
    }
    switch (effects.cut) {
    case Effects::Cut::None: break;
    case Effects::Cut::Stopped: cut_at(task.node, watchdog_.reason().value_or(Cut::Time)); break;
    case Effects::Cut::Instructions: cut_at(task.node, Cut::Instructions); break;
    case Effects::Cut::Unsupported: cut_at(task.node, Cut::Unsupported); break;
    }
}

bool Search::is_leaf(NodeId node, const State& state, const Successor& successor) {
    const std::optional<std::string>& wanted = options_.wanted;
    if (wanted && !(*wanted + '\n').starts_with(state.printed.text())) return true;
    if (state.printed.size() > most_printed || thread_count(state.kernel()) > most_threads) {
        cut_at(node, state.printed.size() > most_printed ? Cut::Printing : Cut::Threads);
        return true;
    }
    if (state.has_ended() && wanted && !is_wanted(*wanted, state.printed.text())) return true;
    for (const Kind kind : {Kind::Output, Kind::Exit, Kind::Deadlock}) {
        for (const u64 key : keys_of(kind, state, {})) {
            discover(kind, key, node);
        }
    }
    is_over_ |= wanted && state.has_ended();
    return state.has_ended() || (successor.moves.empty() && !os::can_clock_step(state.kernel()));
}

void Search::enter(NodeId node, Successor& successor, const Path& path) {
    const State& state = *successor.state;
    if (++result_.states > options_.bounds.states) {
        is_over_ = true;
        return cut_at(node, Cut::States);
    }
    if (is_leaf(node, state, successor)) {
        graph_[node].has_way_out = true;
        return;
    }
    if (successor.is_reduced) return tasks_.push_back({successor.state, node, successor.moves[0], path});

    std::vector<Move>& moves = successor.moves;
    const bool can_go_on = is_ready(state.kernel(), path.last);
    const bool gives_way = can_go_on && (state.notes.at(path.last).gives_way || path.streak == longest_streak);
    const bool is_busy = !moves.empty() && !(gives_way && ready_threads(state.kernel()).size() == 1);
    if (os::can_clock_step(state.kernel())) {
        graph_[node].holds_back_clock = options_.clock_waits && !moves.empty();
        if (!graph_[node].holds_back_clock) moves.emplace_back();
    }
    const bool has_others = std::ranges::any_of(moves, [&](Move move) { return move.thread != path.last; });
    const auto is_preemption = [&](Move move) {
        if (!os::exists(move.thread)) return is_busy;
        return move.thread == path.last ? gives_way && has_others : can_go_on && !gives_way;
    };
    // The last to be pushed is tried first.
    std::ranges::reverse(moves);
    std::ranges::stable_partition(moves, is_preemption);
    for (const Move move : moves) {
        const u32 preemptions = path.preemptions + (is_preemption(move) ? 1 : 0);
        if (preemptions > bound_) {
            has_withheld_ = graph_[node].has_way_out = true;
            continue;
        }
        const u32 streak = move.thread == path.last && has_others ? std::min(path.streak + 1, longest_streak) : 0;
        tasks_.push_back({successor.state, node, move, {preemptions, move.thread, streak, path.is_suspect}});
    }
}

// Threads that only spin may be waiting for the clock, so its move is tried first. If that is no way out, they hang.
void Search::examine_livelocks() {
    for (const std::vector<NodeId>& livelock : graph_.find_livelocks()) {
        const auto rebuild = [this](NodeId node) {
            State now = prefix_.root;
            for (const Move move : graph_.path_to(node)) {
                const State before = now;
                movers_[0].make(now, move, *knowledge_);
                fingerprint(now, before, move);
                if (watchdog_.should_stop()) return std::shared_ptr<State>();
            }
            return std::make_shared<State>(now);
        };
        const size_t tasks_before = tasks_.size();
        for (const NodeId node : livelock) {
            if (!std::exchange(graph_[node].holds_back_clock, false)) continue;
            if (const auto state = rebuild(node)) tasks_.push_back({state, node});
        }
        if (watchdog_.should_stop()) return;
        if (tasks_.size() > tasks_before) continue;
        if (const auto state = counts_[Kind::Spin] < most_of_a_kind ? rebuild(livelock[0]) : nullptr) {
            discover(Kind::Spin, digest_of(state->printed.digest(), thread_count(state->kernel())), livelock[0]);
        }
        graph_[livelock[0]].has_way_out = true;
    }
}

void Search::discover(Kind kind, u64 key, NodeId node, std::optional<Move> then) {
    if (!seen_.insert(digest_of(kind, key)).second) return;
    if (kind == Kind::Output && counts_[kind] == options_.bounds.outputs) {
        is_over_ = true;
        return cut_at(node, Cut::Outputs);
    }
    const bool is_plentiful = kind == Kind::Deadlock || kind == Kind::Race || kind == Kind::Incident;
    if (is_plentiful && counts_[kind] == most_of_a_kind) return;
    counts_[kind]++;
    result_.discoveries.push_back({kind, key, knowledge_, graph_.path_to(node)});
    if (then) result_.discoveries.back().moves.push_back(*then);
}

void Search::cut_at(NodeId node, Cut cut) {
    graph_[node].has_way_out = true;
    cuts_.insert(cut);
}

// Deadlocks in which the same code waits for the same things count as one.
u64 digest_waits(const Kernel& kernel) {
    u64 sum = 0;
    for (const Pid id : thread_ids(kernel)) {
        const ThreadView thread = view_thread(kernel, id);
        sum += digest_of(thread.registers.rip, thread.registers[Rsp],
                         thread.waits_for == WaitReason::Futex ? thread.object : 0);
    }
    return sum;
}

}  // namespace

std::vector<u64> keys_of(Kind kind, const State& state, const Effects& effects) {
    const Kernel& kernel = state.kernel();
    std::vector<u64> keys;
    switch (kind) {
    case Kind::Output:
        if (state.has_ended()) keys.push_back(state.printed.digest());
        break;
    case Kind::Exit:
        if (state.has_ended())
            keys.push_back(digest_of(first_exit_status(kernel)->code, first_exit_status(kernel)->signal));
        break;
    case Kind::Deadlock:
        if (!state.has_ended() && ready_threads(kernel).empty() && !os::can_clock_step(kernel)) {
            keys.push_back(digest_waits(kernel));
        }
        break;
    case Kind::Race: std::ranges::transform(effects.conflicts, std::back_inserter(keys), &Conflict::key); break;
    case Kind::Incident: std::ranges::transform(effects.incidents, std::back_inserter(keys), &Incident::key); break;
    case Kind::Spin: break;
    }
    return keys;
}

bool is_wanted(std::string_view wanted, std::string_view printed) {
    return printed == wanted || (printed.ends_with('\n') && printed.substr(0, printed.size() - 1) == wanted);
}

SearchResult search(const Prefix& prefix, const SearchOptions& options, std::span<Mover> movers, WorkerPool& pool,
                    Watchdog& watchdog) {
    return Search(prefix, options, movers, pool, watchdog).run();
}

}  // namespace cutaway::explore
