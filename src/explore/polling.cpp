#include "explore/polling.h"

#include <utility>

#include "base/lists.h"
#include "explore/follower.h"

namespace cutaway::explore {
namespace {

constexpr size_t longest_round = 200;  // in moves, or in arrivals at one instruction

u64 digest_without_times(const State& state, const State& ancestor, Pid moved) {
    const Indifference indifference = {.retired = state.retired_stacks, .to_time_left = true};
    const KernelDigest digest =
        digest_kernel(state.kernel(), {ancestor.kernel(), ancestor.digest, moved}, indifference);
    return digest_of(digest.value, state.printed.digest());
}

// The state once the sleeper has woken and gone to sleep again, if there was nothing to choose meanwhile.
std::optional<State> go_round_once(State state, Pid sleeper, const Knowledge& knowledge, Mover& mover) {
    mover.make(state, {}, knowledge);
    for (size_t count = 0; count < longest_round; count++) {
        const std::vector<Pid>& ready = ready_threads(state.kernel());
        if (ready.empty() && count > 0) return state;
        if (ready != std::vector{sleeper} || mover.make(state, {sleeper}, knowledge).cut != Effects::Cut::None) break;
    }
    return std::nullopt;
}

}  // namespace

// A schedule does not list the clock's steps while every thread waits, so a longer one must be the first of its row.
void skip_polling(Choices& choices, const State& state, Move last, const Knowledge& knowledge, Mover& mover) {
    constexpr Nanoseconds fewest_rounds = 4;
    if (!knowledge.clock_waits || is_clocks(last) || choices.moves.empty() || !ready_threads(state.kernel()).empty())
        return;
    const std::vector<os::AlarmView> alarms = os::view_alarms(state.kernel());
    if (alarms.size() < 2 || !os::exists(alarms[0].sleeper)) return;
    const auto [wakes_at, sleeper] = alarms[0];
    const Nanoseconds quiet_time = alarms[1].time - wakes_at;
    if (quiet_time / fewest_rounds <= wakes_at - os::standing_time(state.kernel())) return;

    const std::optional<State> after = go_round_once(state, sleeper, knowledge, mover);
    if (!after || digest_without_times(*after, state, sleeper) != digest_without_times(state, state, {})) return;
    std::vector<os::AlarmView> later_alarms = os::view_alarms(after->kernel());
    const Nanoseconds period = std::exchange(later_alarms[0].time, wakes_at) - wakes_at;
    if (later_alarms != alarms || period <= 0) return;
    choices.moves[0].delay = std::max<Nanoseconds>((quiet_time - 1) / period - 1, 0) * period;
}

bool only_polls(const Machine& machine, Pid thread, Runner& runner) {
    constexpr u64 most_steps = 1'000'000;
    State state = {machine};
    const Kernel& kernel = state.kernel();
    const CpuState start = registers_of(kernel, thread);
    const u64 last_step = os::steps_taken(kernel) + most_steps;
    const Segment to_same_place = {.thread = thread,
                                   .offset = code_origin(kernel, process_of(kernel, thread), start.rip).offset};
    runner.on_print = [&](std::string_view bytes) { state.printed.append(bytes); };
    PlainObserver observer(state.machine);
    Follower follower(runner, state.machine, observer, [] { return false; });

    std::vector<u64> digests;
    for (size_t count = 0; count < longest_round && os::steps_taken(kernel) < last_step; count++) {
        const bool has_arrived = follower.follow(to_same_place, last_step) > 0;
        if (!has_thread(kernel, thread) || state.printed.size() > 0) return false;
        if (!has_arrived) {
            const ThreadView stopped = view_thread(kernel, thread);
            if (stopped.is_asleep && !stopped.has_timeout) return false;
            if (stopped.is_asleep) follower.follow({});
        } else if (registers_of(kernel, thread)[Rsp] == start[Rsp]) {
            const u64 digest = digest_kernel(kernel, {kernel, {}}, {.to_time_left = true}).value;
            if (contains(digests, digest)) return true;
            digests.push_back(digest);
        }
    }
    return false;
}

}  // namespace cutaway::explore
