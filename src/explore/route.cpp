#include "explore/route.h"

#include "explore/calls.h"
#include "explore/walker.h"
#include "kernel/process/turns.h"

namespace cutaway::explore {
namespace {

// The leg that ends where this thread now is, without its count.
Leg leg_up_to_here(const Kernel& kernel, Host& host, Pid id, Pid reaps) {
    Leg leg = {id, reaps};
    if (!is_ready(kernel, id)) return leg;
    const os::Thread& thread = kernel.threads.at(id);
    if (os::next_step(kernel, thread) == os::Step::RunInstructions)
        leg.call = name_of_coming_call(kernel, host, thread);
    if (leg.call.empty()) leg.offset = code_origin(kernel, thread.process, thread.cpu.rip).offset;
    return leg;
}

// A child that is first already needs no mention.
Pid child_to_mention(const Kernel& kernel, Move move) {
    if (!os::exists(move.reaps)) return {};
    const std::vector<Pid>& children = kernel.process_of(kernel.threads.at(move.thread)).children;
    return children.empty() || children.front() == move.reaps ? Pid{} : move.reaps;
}

bool find_legs(Route& route, const std::vector<Move>& moves, const Knowledge& knowledge, Mover& mover,
               Watchdog& watchdog) {
    const Kernel& kernel = route.end.kernel();
    std::vector<Leg>& legs = route.schedule.legs;
    for (const Move move : moves) {
        const u64 before = os::steps_taken(kernel);
        const bool was_idle = kernel.scheduler.ready.empty();
        Pid reaps = child_to_mention(kernel, move);
        route.effects = mover.make(route.end, {move.thread, reaps}, knowledge);
        if (watchdog.should_stop()) return false;
        const u64 after = os::steps_taken(kernel);
        const bool has_moved = after != before || !is_ready(kernel, move.thread);
        if (was_idle || !has_moved) continue;

        const bool goes_on = !legs.empty() && legs.back().thread == move.thread && legs.back().has_stop() &&
                             route.ends.back() == before && !os::exists(reaps);
        if (goes_on) {
            reaps = legs.back().reaps;
            legs.pop_back();
            route.ends.pop_back();
        }
        legs.push_back(leg_up_to_here(kernel, mover.rig().host(), move.thread, reaps));
        route.ends.push_back(after);
    }
    return true;
}

// The search does not see every arrival at a stop, so they are counted on a second trip.
void count_arrivals(Route& route, const State& root, Rig& rig, Watchdog& watchdog) {
    State state = root;
    rig.on_print = [&](std::string_view bytes) { state.printed.append(bytes); };
    PlainObserver observer(state.machine);
    Walker walker(rig, state.machine, observer, [&] { return watchdog.should_stop(); });
    for (size_t index = 0; index < route.ends.size() && !watchdog.should_stop(); index++) {
        Leg& leg = route.schedule.legs[index];
        walker.wait_for_a_thread();
        leg.count = unbounded;
        const u64 arrivals = walker.walk(leg, leg.has_stop() ? route.ends[index] : unbounded);
        leg.count = leg.offset ? arrivals : arrivals + 1;
        invariant(watchdog.should_stop() || (leg.count > 0 && os::steps_taken(state.kernel()) == route.ends[index]),
                  "a schedule went differently from the search");
    }
    route.schedule.seal = seal_of(state.printed, state.kernel());
}

}  // namespace

std::optional<Route> plot_route(const State& root, const std::vector<Move>& moves, const Knowledge& knowledge,
                                Mover& mover, Watchdog& watchdog) {
    Route route = {.schedule = {mover.rig().setup().streams.has_terminal_output}, .end = root};
    if (!find_legs(route, moves, knowledge, mover, watchdog)) return std::nullopt;
    if (route.ends.empty()) {
        route.schedule.legs = {{first_pid}};
        return route;
    }
    count_arrivals(route, root, mover.rig(), watchdog);
    return watchdog.should_stop() ? std::nullopt : std::optional(std::move(route));
}

}  // namespace cutaway::explore
