// Turns a schedule into the exact turns that the kernel follows, by running it once without output.
#include "base/error.h"
#include "base/messages.h"
#include "explore/follower.h"
#include "explore/mover.h"
#include "explore/setup.h"

namespace cutaway::explore {
namespace {

[[noreturn]] void refuse(const std::string& reason) {
    throw Error(
        tr("The schedule does not fit this program. {} A schedule needs the program, arguments, input and "
           "options that 'cutaway explore' had.",
           reason));
}

// A schedule for another program may leave a thread to run for ever.
class StepLimit {
public:
    bool is_spent(const Kernel& kernel) {
        constexpr u64 most = 4'000'000'000;
        constexpr u64 kernel_step = 2'000;  // counted as this many instructions
        const u64 instructions = hardware_of(kernel).instructions;
        const u64 now = instructions + kernel_step * (os::steps_taken(kernel) - instructions);
        if (!start_) start_ = now;
        if (now - *start_ > most) refuse(tr("A thread runs on and on where it should stop."));
        return false;
    }

    void renew() { start_.reset(); }

private:
    std::optional<u64> start_;
};

void check_start(const Kernel& kernel, const Segment& segment, size_t place) {
    const i32 id = os::number(segment.thread);
    if (!os::exists(segment.thread)) {
        if (!os::can_clock_step(kernel)) refuse(tr("Its part {} lets time pass, but no timer is set.", place));
        if (segment.delay > latest_date - os::standing_time(kernel))
            refuse(tr("Its part {} lets too much time pass.", place));
    } else if (!has_thread(kernel, segment.thread)) {
        refuse(tr("Its part {} runs thread {}, but there is no such thread then.", place, id));
    } else if (segment.drains > 0) {
        const u64 least = segment.drains == Segment::all_stores ? 1 : segment.drains;
        if (buffered_stores(kernel, segment.thread).size() < least)
            refuse(tr("Its part {} drains stores that the buffer of thread {} does not hold then.", place, id));
    } else if (!is_ready(kernel, segment.thread)) {
        refuse(tr("Its part {} runs thread {}, which is blocked then.", place, id));
    }
}

// A turn that holds would hold each store in it, so the first step gets a turn of its own.
void add_turns(std::vector<Turn>& turns, const Segment& segment, u64 start, u64 end) {
    if (segment.drains > 0) return turns.push_back({.ends_at = end, .drains = segment.thread});
    if (segment.holds && start < end) turns.push_back({segment.thread, start + 1, segment.reaps, true});
    turns.push_back({.thread = segment.thread, .ends_at = end, .reaps = segment.reaps, .delay = segment.delay});
}

// It is the schedule of a program that never has a choice.
bool is_trivial(const Schedule& schedule) {
    const Segment& first = schedule.segments.front();
    return schedule.segments.size() == 1 && first.thread == first_pid && !first.has_stop() && first.drains == 0 &&
           !schedule.checksum;
}

}  // namespace

std::vector<Turn> resolve(const Schedule& schedule, const Setup& setup) {
    if (is_trivial(schedule)) return {endless_turn};
    Runner runner(setup);
    Mover mover(runner, [] { return false; });
    return find_turns(schedule, run_prefix(mover).root, runner);
}

std::vector<Turn> find_turns(const Schedule& schedule, State state, Runner& runner) {
    if (is_trivial(schedule)) return {endless_turn};
    if (!state.is_past_prefix || state.has_ended())
        refuse(tr("The program never starts another process, a thread or a timer."));

    const Kernel& kernel = state.kernel();
    runner.on_print = [&](std::string_view bytes) { state.printed.append(bytes); };
    PlainObserver observer(state.machine);
    StepLimit limit;
    Follower follower(runner, state.machine, observer, [&] { return limit.is_spent(kernel); });
    std::vector<Turn> turns = {{first_pid, os::steps_taken(kernel)}};
    for (size_t index = 0; index < schedule.segments.size(); index++) {
        const Segment& segment = schedule.segments[index];
        limit.renew();
        if (follower.wait_for_a_thread(segment)) turns.push_back({Pid{}, os::steps_taken(kernel)});
        check_start(kernel, segment, index + 1);
        const u64 start = os::steps_taken(kernel);
        if (follower.follow(segment) < segment.count && segment.has_stop()) {
            refuse(tr("In its part {}, thread {} never gets to where it should stop.", index + 1,
                      os::number(segment.thread)));
        }
        add_turns(turns, segment, start, os::steps_taken(kernel));
    }
    if (schedule.checksum && schedule.checksum != checksum_of(state.printed, kernel)) {
        refuse(tr("It leads to another outcome than the one that it was made for."));
    }

    // The usual scheduler knows nothing of buffers, so it must find them empty.
    for (const Pid thread : thread_ids(kernel)) {
        const u64 count = buffered_stores(kernel, thread).size();
        if (count > 0) turns.push_back({.ends_at = turns.back().ends_at + count, .drains = thread});
    }
    return turns;
}

}  // namespace cutaway::explore
