#include "explore/route.h"

#include "base/error.h"
#include "explore/follower.h"

namespace cutaway::explore {
namespace {

// The segment that ends where this thread now is, without its count.
Segment segment_up_to_here(const Kernel& kernel, Host& host, Pid id, Pid reaps) {
    Segment segment = {id, reaps};
    if (!is_ready(kernel, id)) return segment;
    const NextStep next = os::next_step_of(kernel, id);

    // To stop at a call is to take its instruction back, and by then that would have drained the buffer.
    if (next.kind == NextStep::Kind::Instruction && buffered_stores(kernel, id).empty())
        segment.call = os::name_of_coming_call(kernel, host, id);
    if (segment.call.empty()) segment.offset = code_origin(kernel, next.process, registers_of(kernel, id).rip).offset;
    return segment;
}

// A child that is first already needs no mention.
Pid child_to_mention(const Kernel& kernel, Move move) {
    if (!os::exists(move.reaps)) return {};
    const std::vector<Pid> children = view_process(kernel, process_of(kernel, move.thread)).children;
    return children.empty() || children.front() == move.reaps ? Pid{} : move.reaps;
}

// Adds the segment for a move that has just been made, or lengthens the last one.
void add_segment(Route& route, Move move, u64 before, Host& host) {
    const Kernel& kernel = route.end.kernel();
    std::vector<Segment>& segments = route.schedule.segments;
    const u64 after = os::steps_taken(kernel);
    const bool drains = os::exists(move.drains);
    Segment segment = drains ? Segment{.thread = move.drains, .drains = after - before}
                             : segment_up_to_here(kernel, host, move.thread, move.reaps);
    segment.holds = move.holds;
    segment.delay = move.delay;

    const bool follows_on =
        !segments.empty() && segments.back().thread == segment.thread && route.ends.back() == before;
    const bool runs_on = !drains && !move.holds && !os::exists(move.reaps);
    if (follows_on && (segments.back().drains > 0 ? drains : runs_on && segments.back().has_stop())) {
        segment.reaps = segments.back().reaps;
        segment.holds = segments.back().holds;
        segment.drains += drains ? segments.back().drains : 0;
        segments.pop_back();
        route.ends.pop_back();
    }
    if (drains && buffered_stores(kernel, move.drains).empty()) segment.drains = Segment::all_stores;
    segments.push_back(segment);
    route.ends.push_back(after);
}

bool find_segments(Route& route, const std::vector<Move>& moves, const Knowledge& knowledge, Mover& mover,
                   Watchdog& watchdog) {
    const Kernel& kernel = route.end.kernel();
    for (Move move : moves) {
        const u64 before = os::steps_taken(kernel);
        const bool goes_without_saying = ready_threads(kernel).empty() && move.delay == 0;
        move.reaps = child_to_mention(kernel, move);
        route.effects = mover.make(route.end, move, knowledge);
        if (watchdog.should_stop()) return false;
        const bool has_moved = os::steps_taken(kernel) != before || !is_ready(kernel, move.thread);
        if (has_moved && !goes_without_saying) add_segment(route, move, before, mover.runner().host());
    }
    return true;
}

// The search does not see every arrival at a stop, so they are counted in a second run.
void count_arrivals(Route& route, const State& root, Runner& runner, Watchdog& watchdog) {
    State state = root;
    runner.on_print = [&](std::string_view bytes) { state.printed.append(bytes); };
    PlainObserver observer(state.machine);
    Follower follower(runner, state.machine, observer, [&] { return watchdog.should_stop(); });
    for (size_t index = 0; index < route.ends.size() && !watchdog.should_stop(); index++) {
        Segment& segment = route.schedule.segments[index];
        follower.wait_for_a_thread(segment);
        segment.count = unbounded;
        const u64 arrivals = follower.follow(segment, segment.has_stop() ? route.ends[index] : unbounded);
        segment.count = segment.offset ? arrivals : arrivals + 1;
        invariant(watchdog.should_stop() || (segment.count > 0 && os::steps_taken(state.kernel()) == route.ends[index]),
                  "a schedule went differently from the search");
    }
    invariant(watchdog.should_stop() || state.printed.digest() == route.end.printed.digest(),
              "a schedule printed something other than the search saw");
    route.schedule.checksum = checksum_of(state.printed, state.kernel());
}

}  // namespace

std::optional<Route> plot_route(const State& root, const std::vector<Move>& moves, const Knowledge& knowledge,
                                Mover& mover, Watchdog& watchdog) {
    const Setup& setup = mover.runner().setup();
    Route route = {.schedule = {.has_terminal_output = setup.streams.has_terminal_output,
                                .has_atomic_marks = setup.has_atomic_marks,
                                .edition = setup.machine.kernel.edition},
                   .end = root};
    if (!find_segments(route, moves, knowledge, mover, watchdog)) return std::nullopt;
    if (route.ends.empty()) {
        route.schedule.segments = {{first_pid}};
        return route;
    }
    count_arrivals(route, root, mover.runner(), watchdog);
    return watchdog.should_stop() ? std::nullopt : std::optional(std::move(route));
}

}  // namespace cutaway::explore
