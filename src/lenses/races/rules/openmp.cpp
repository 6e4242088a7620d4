// What OpenMP orders, as gcc compiles it.
//
// The body of a parallel region becomes a function, which is handed to GOMP_parallel. The library has each thread of a
// team call it. Those threads wait in a pool between regions, on barriers of the library's own, so none of this shows
// as pthreads. Tasks are functions too. They are not told apart: one starts after the making of all its team's tasks so
// far, and a wait for some is taken as a wait for all that have ended. That can hide a race, and never makes one up.
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

// Zero outside any parallel region. A worker still belongs to its team while it runs the tasks that are left at the
// end.
u64 current_team(Watcher& watcher) {
    std::vector<u64>& teams = watcher.thread().teams;
    std::erase_if(teams, [&](u64 team) { return !watcher.process().teams.contains(team); });
    return teams.empty() ? 0 : teams.back();
}

Team* find_team(Watcher& watcher, u64 number) {
    const auto found = watcher.process().teams.find(number);
    return found != watcher.process().teams.end() ? &found->second : nullptr;
}

const SyncFunction* innermost_call(const Thread& thread) {
    return thread.pending.empty() ? nullptr : thread.pending.back().sync;
}

// The team that has this function to run, or zero if it is a task's. A worker is called from no function of OpenMP's.
u64 team_running(Watcher& watcher, VirtAddr function, VirtAddr data) {
    const auto has_it = [&](const Team& team) {
        return !team.function || (team.function == function && team.data == data);
    };
    if (!watcher.thread().pending.empty()) {
        const SyncFunction* call = innermost_call(watcher.thread());
        const u64 own = current_team(watcher);
        const bool leads = call != nullptr && call->action == SyncFunction::Action::Parallel;
        return leads && has_it(*find_team(watcher, own)) ? own : 0;
    }
    const std::map<u64, Team>& teams = watcher.process().teams;
    const auto latest = std::find_if(teams.rbegin(), teams.rend(), [&](const auto& row) { return has_it(row.second); });
    return latest != teams.rend() ? latest->first : 0;
}

bool has_dependences(Watcher& watcher) {
    constexpr unsigned flags_argument = 6;
    constexpr u64 depend_flag = 1 << 3;
    return (watcher.argument(flags_argument) & depend_flag) != 0;
}

}  // namespace

void open_team(Watcher& watcher, const SyncFunction& parallel, VirtAddr function, VirtAddr data) {
    const u64 number = ++watcher.process().last_team;
    Team& team = watcher.process().teams[number] = {function, data};
    watcher.release(team.started);
    watcher.thread().teams.push_back(number);
    await_return(watcher, {.sync = &parallel, .number = number});
}

void enter_openmp_function(Watcher& watcher, const SyncFunction& function) {
    using enum SyncFunction::Action;
    if (function.action == Parallel) {
        return open_team(watcher, function, VirtAddr(watcher.argument(0)), VirtAddr(watcher.argument(1)));
    }
    Team* team = find_team(watcher, current_team(watcher));
    if (team == nullptr) return;
    PendingCall call = {.sync = &function};
    if (function.action == TeamPost) return watcher.release(team->posted);
    if (function.action == TeamBarrier) call.number = arrive_at(watcher, team->barrier);
    if (function.action == Task) team->has_dependent_tasks |= has_dependences(watcher);
    if (function.action == Task || function.action == TaskLoop) watcher.release(team->tasks_made);
    await_return(watcher, call);
}

void leave_openmp_function(Watcher& watcher, const PendingCall& call, CallResult result) {
    using enum SyncFunction::Action;
    Team* team = find_team(watcher, call.sync->action == Parallel ? call.number : current_team(watcher));
    if (team == nullptr) return;
    switch (call.sync->action) {
    case Parallel:
        watcher.acquire(team->barrier.arrived);
        watcher.process().teams.erase(call.number);
        return;
    case TeamBarrier: return depart_from(watcher, team->barrier, call.number);
    case TeamWait:
        if (has_succeeded(*call.sync, result)) watcher.acquire(team->posted);
        return;
    case TaskLoop:
    case TaskWait: return watcher.acquire(team->tasks_done);
    default: return;
    }
}

void enter_callback(Watcher& watcher, VirtAddr target) {
    const CodeOrigin origin = code_origin(watcher.inspector.kernel(), watcher.thread().process, target);
    if (watcher.code.function_at(target, origin).owner != Owner::Program) return;
    const VirtAddr data(watcher.argument(0));
    if (const u64 number = team_running(watcher, target, data); number != 0) {
        Team& team = *find_team(watcher, number);
        team.function = target;
        team.data = data;
        if (current_team(watcher) != number) watcher.thread().teams.push_back(number);
        watcher.acquire(team.started);
        return await_return(watcher, {.kind = PendingCall::Kind::TeamFunction, .number = number});
    }
    const u64 number = current_team(watcher);
    const Team* team = find_team(watcher, number);
    if (team == nullptr) return;
    watcher.acquire(team->tasks_made);
    if (team->has_dependent_tasks) watcher.acquire(team->tasks_done);
    await_return(watcher, {.kind = PendingCall::Kind::Task, .number = number});
}

// The next barrier waits for it, as does the end of the region.
void leave_callback(Watcher& watcher, const PendingCall& call) {
    using enum SyncFunction::Action;
    Team* team = find_team(watcher, call.number);
    if (team == nullptr) return;
    watcher.release(team->barrier.arrived);
    if (call.kind != PendingCall::Kind::Task) return;
    watcher.release(team->tasks_done);

    // What is called back while a task is being made may be the function that copies its variables.
    const SyncFunction* outer = innermost_call(watcher.thread());
    if (outer != nullptr && (outer->action == Task || outer->action == TaskLoop)) watcher.release(team->tasks_made);
}

}  // namespace cutaway::races
