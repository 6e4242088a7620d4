#include "explore/search.h"

#include <unordered_map>
#include <unordered_set>

#include "explore/digest.h"
#include "explore/fingerprint.h"
#include "explore/graph.h"
#include "kernel/process/turns.h"

namespace cutaway::explore {
namespace {

using Kind = Discovery::Kind;

constexpr u64 last_bounded_round = 2;
constexpr u32 longest_streak = 1000;  // of moves, after which a thread gives way as if its slice had ended
constexpr u64 most_of_a_kind = 64;

// How a state was reached, which is what a bounded round goes by.
struct Approach {
    u32 preemptions = 0;
    Pid last{};
    u32 streak = 0;

    // A move on the way hid a choice, perhaps that of taking a lock, so later conflicts may not be real ones.
    bool is_suspect = false;
};

struct Task {
    std::shared_ptr<const State> from;
    NodeId node = 0;
    Move move;
    Approach approach;  // with this move made
};

struct Arrival {
    Effects effects;
    u64 key = 0;
    std::shared_ptr<const State> state;  // null if it has been visited
    std::vector<Move> moves;             // of threads
    bool is_forced = false;
};

struct Visit {
    NodeId node = 0;
    u32 preemptions = 0;
};

class Search {
public:
    Search(const Opening& opening, const SearchOptions& options, std::span<Mover> movers, Crew& crew,
           Watchdog& watchdog)
        : opening_(opening), options_(options), movers_(movers), crew_(crew), watchdog_(watchdog) {}

    SearchResult run();

private:
    enum class Ending : u8 { Finished, Learned, OverBudget, Stopped };

    Ending run_round();
    void begin_round();
    void run_batch();
    Arrival make(Task& task, Mover& mover) const;
    void find_moves(Arrival& arrival, Host& host) const;
    void take(const Task& task, Arrival& arrival);
    void note_effects(const Task& task, const Effects& effects);
    void enter(NodeId node, Arrival& arrival, const Approach& approach);
    bool is_leaf(NodeId node, const State& state, const Arrival& arrival);
    void examine_traps();

    bool has_visited(u64 key, const Approach& approach) const;
    bool is_seen(Kind kind, u64 key) const { return seen_.contains(digest_of(kind, key)); }
    bool matters(const State& before, const Incident& incident) const {
        return incident.kind != Incident::Kind::HandlerJump || options_.is_unsafe_call(before, incident);
    }
    void discover(Kind kind, u64 key, NodeId node, std::optional<Move> then = {});
    void cut_at(NodeId node, Cut cut);
    bool should_stop();

    const Opening& opening_;
    const SearchOptions& options_;
    std::span<Mover> movers_;
    Crew& crew_;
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
    std::unordered_map<u64, Visit> visited_;
    std::vector<Task> tasks_;
    std::set<Cut> cuts_;
    bool has_withheld_ = false;
};

SearchResult Search::run() {
    learned_ = opening_.effects.learned;
    knowledge_ = std::make_shared<Knowledge>(learned_);
    for (const Incident& incident : opening_.effects.incidents) {
        seen_.insert(digest_of(Kind::Incident, incident.key()));
        if (!matters(opening_.root, incident)) continue;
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

// After it has learned something a round goes on for a while, as one lesson tends to come with others.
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
        if (tasks_.empty()) examine_traps();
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
    if (opening_.is_endless) {
        graph_[root].has_way_out = true;
        return discover(Kind::Spin, 0, root);
    }
    note_effects({}, {.cut = opening_.effects.cut});
    if (opening_.effects.cut != Effects::Cut::None) return;
    Arrival arrival = {.state = std::make_shared<State>(opening_.root)};
    find_moves(arrival, movers_[0].rig().host());
    enter(root, arrival, {.last = first_pid});
}

// Each task that waits keeps a machine alive, so when many do, the search goes deep rather than wide.
void Search::run_batch() {
    const size_t size = std::min<size_t>(tasks_.size(), tasks_.size() < 5'000 ? 256 : tasks_.size() < 15'000 ? 64 : 16);
    std::vector<Task> batch(std::make_move_iterator(tasks_.end() - static_cast<i64>(size)),
                            std::make_move_iterator(tasks_.end()));
    tasks_.resize(tasks_.size() - size);
    std::vector<Arrival> arrivals(size);
    crew_.run(size, [&](size_t worker, size_t index) { arrivals[index] = make(batch[index], movers_[worker]); });
    for (size_t index = 0; index < size && !is_over_; index++) {
        take(batch[index], arrivals[index]);
    }
}

Arrival Search::make(Task& task, Mover& mover) const {
    if (watchdog_.should_stop()) return {.effects = {.cut = Effects::Cut::Stopped}};
    const auto state = std::make_shared<State>(*task.from);
    Arrival arrival = {mover.make(*state, task.move, *knowledge_)};
    if (task.approach.is_suspect) {
        arrival.effects.conflicts.clear();
        arrival.effects.learned.sites.clear();
    }
    task.approach.is_suspect |= !arrival.effects.learned.sites.empty();
    std::erase_if(arrival.effects.conflicts, [this](const Conflict& one) { return is_seen(Kind::Race, one.key()); });
    std::erase_if(arrival.effects.incidents,
                  [this](const Incident& one) { return is_seen(Kind::Incident, one.key()); });
    arrival.key = fingerprint(*state, *task.from, task.move);
    if (bound_ != unbounded) arrival.key += digest_of(task.approach.last, task.approach.streak == longest_streak);
    if (arrival.effects.conflicts.empty() && arrival.effects.incidents.empty()) task.from.reset();
    if (has_visited(arrival.key, task.approach)) return arrival;

    arrival.state = state;
    find_moves(arrival, mover.rig().host());
    return arrival;
}

void Search::find_moves(Arrival& arrival, Host& host) const {
    const std::optional<Move> forced = unnoticed_move(*arrival.state);
    arrival.is_forced = forced.has_value();
    arrival.moves = forced ? std::vector{*forced} : moves_of_threads(*arrival.state, host);
}

bool Search::has_visited(u64 key, const Approach& approach) const {
    const auto found = visited_.find(key);
    return found != visited_.end() && (bound_ == unbounded || found->second.preemptions <= approach.preemptions);
}

void Search::take(const Task& task, Arrival& arrival) {
    note_effects(task, arrival.effects);
    if (arrival.effects.cut != Effects::Cut::None || (task.approach.is_suspect && bound_ > 0)) return;
    if (has_visited(arrival.key, task.approach)) return graph_.link(task.node, visited_.at(arrival.key).node);
    const NodeId node = graph_.add({task.node, task.move});
    graph_.link(task.node, node);
    visited_[arrival.key] = {node, task.approach.preemptions};
    enter(node, arrival, task.approach);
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

bool Search::is_leaf(NodeId node, const State& state, const Arrival& arrival) {
    const std::optional<std::string>& wanted = options_.wanted;
    if (wanted && !(*wanted + '\n').starts_with(state.printed.text())) return true;
    if (state.printed.size() > most_printed || state.kernel().threads.size() > most_threads) {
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
    return state.has_ended() || (arrival.moves.empty() && !os::can_clock_step(state.kernel()));
}

void Search::enter(NodeId node, Arrival& arrival, const Approach& approach) {
    const State& state = *arrival.state;
    if (++result_.states > options_.bounds.states) {
        is_over_ = true;
        return cut_at(node, Cut::States);
    }
    if (is_leaf(node, state, arrival)) {
        graph_[node].has_way_out = true;
        return;
    }
    if (arrival.is_forced) return tasks_.push_back({arrival.state, node, arrival.moves[0], approach});

    std::vector<Move>& moves = arrival.moves;
    const bool can_go_on = is_ready(state.kernel(), approach.last);
    const bool gives_way = can_go_on && (state.notes.at(approach.last).gives_way || approach.streak == longest_streak);
    const bool is_busy = !moves.empty() && !(gives_way && state.kernel().scheduler.ready.size() == 1);
    if (os::can_clock_step(state.kernel())) {
        graph_[node].holds_back_clock = options_.clock_waits && !moves.empty();
        if (!graph_[node].holds_back_clock) moves.emplace_back();
    }
    const bool has_others = std::ranges::any_of(moves, [&](Move move) { return move.thread != approach.last; });
    const auto is_preemption = [&](Move move) {
        if (!os::exists(move.thread)) return is_busy;
        return move.thread == approach.last ? gives_way && has_others : can_go_on && !gives_way;
    };
    // The last to be pushed is tried first.
    std::ranges::reverse(moves);
    std::ranges::stable_partition(moves, is_preemption);
    for (const Move move : moves) {
        const u32 preemptions = approach.preemptions + (is_preemption(move) ? 1 : 0);
        if (preemptions > bound_) {
            has_withheld_ = graph_[node].has_way_out = true;
            continue;
        }
        const u32 streak =
            move.thread == approach.last && has_others ? std::min(approach.streak + 1, longest_streak) : 0;
        tasks_.push_back({arrival.state, node, move, {preemptions, move.thread, streak, approach.is_suspect}});
    }
}

// Threads that only spin either wait for the clock, or hang.
void Search::examine_traps() {
    for (const std::vector<NodeId>& trap : graph_.find_traps()) {
        const auto rebuild = [this](NodeId node) {
            State now = opening_.root;
            for (const Move move : graph_.path_to(node)) {
                const State before = now;
                movers_[0].make(now, move, *knowledge_);
                fingerprint(now, before, move);
                if (watchdog_.should_stop()) return std::shared_ptr<State>();
            }
            auto state = std::make_shared<State>(now);
            return state;
        };
        const size_t tasks_before = tasks_.size();
        for (const NodeId node : trap) {
            if (!std::exchange(graph_[node].holds_back_clock, false)) continue;
            if (const auto state = rebuild(node)) tasks_.push_back({state, node});
        }
        if (watchdog_.should_stop()) return;
        if (tasks_.size() > tasks_before) continue;
        if (const auto state = counts_[Kind::Spin] < most_of_a_kind ? rebuild(trap[0]) : nullptr) {
            discover(Kind::Spin, digest_of(state->printed.digest(), state->kernel().threads.size()), trap[0]);
        }
        graph_[trap[0]].has_way_out = true;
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
    for (const auto& [id, thread] : kernel.threads) {
        const bool is_on_futex = thread.wait && thread.wait->reason == WaitReason::Futex;
        sum += digest_of(thread.cpu.rip, thread.cpu[Rsp], is_on_futex ? thread.wait->object : 0);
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
        if (state.has_ended()) keys.push_back(digest_of(kernel.first_exit->code, kernel.first_exit->signal));
        break;
    case Kind::Deadlock:
        if (!state.has_ended() && kernel.scheduler.ready.empty() && !os::can_clock_step(kernel)) {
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

SearchResult search(const Opening& opening, const SearchOptions& options, std::span<Mover> movers, Crew& crew,
                    Watchdog& watchdog) {
    return Search(opening, options, movers, crew, watchdog).run();
}

}  // namespace cutaway::explore
