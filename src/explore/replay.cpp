#include "explore/replay.h"

#include "base/messages.h"
#include "explore/opening.h"
#include "explore/walker.h"
#include "kernel/process/turns.h"

namespace cutaway::explore {
namespace {

[[noreturn]] void refuse(const std::string& reason) {
    throw Error(
        tr("The schedule does not fit this program. {} A schedule needs the program, arguments, input and "
           "options that 'cutaway explore' had.",
           reason));
}

// A schedule for another program may leave a thread to run for ever.
class Patience {
public:
    bool is_spent(const Kernel& kernel) {
        constexpr u64 most = 4'000'000'000;
        constexpr u64 kernel_step = 2'000;
        const u64 now = kernel.hardware.instructions + kernel_step * kernel.scheduler.kernel_steps;
        if (!start_) start_ = now;
        if (now - *start_ > most) refuse(tr("A thread runs on and on where it should stop."));
        return false;
    }

    void renew() { start_.reset(); }

private:
    std::optional<u64> start_;
};

void check_start(const Kernel& kernel, const Leg& leg, size_t place) {
    const i32 id = os::number(leg.thread);
    if (!os::exists(leg.thread)) {
        if (!os::can_clock_step(kernel)) refuse(tr("Its part {} lets time pass, but no timer is set.", place));
    } else if (!kernel.threads.contains(leg.thread)) {
        refuse(tr("Its part {} runs thread {}, but there is no such thread then.", place, id));
    } else if (!is_ready(kernel, leg.thread)) {
        refuse(tr("Its part {} runs thread {}, which is blocked then.", place, id));
    }
}

}  // namespace

std::vector<Turn> resolve(const Schedule& schedule, const Setup& setup) {
    const Leg& first = schedule.legs.front();
    if (schedule.legs.size() == 1 && first.thread == first_pid && !first.has_stop() && !schedule.seal) {
        return {{.thread = first_pid, .ends_at = ~u64{0}}};
    }
    Rig rig(setup);
    Mover mover(rig, [] { return false; });
    State state = run_opening(mover).root;
    if (!state.has_opened || state.has_ended())
        refuse(tr("The program never starts another process, a thread or a timer."));

    const Kernel& kernel = state.kernel();
    rig.on_print = [&](std::string_view bytes) { state.printed.append(bytes); };
    PlainObserver observer(state.machine);
    Patience patience;
    Walker walker(rig, state.machine, observer, [&] { return patience.is_spent(kernel); });
    std::vector<Turn> turns = {{first_pid, os::steps_taken(kernel)}};
    for (size_t index = 0; index < schedule.legs.size(); index++) {
        const Leg& leg = schedule.legs[index];
        patience.renew();
        if (walker.wait_for_a_thread()) turns.push_back({Pid{}, os::steps_taken(kernel)});
        check_start(kernel, leg, index + 1);
        if (walker.walk(leg) < leg.count && leg.has_stop()) {
            refuse(
                tr("In its part {}, thread {} never gets to where it should stop.", index + 1, os::number(leg.thread)));
        }
        turns.push_back({leg.thread, os::steps_taken(kernel), leg.reaps});
    }
    if (schedule.seal && schedule.seal != seal_of(state.printed, kernel)) {
        refuse(tr("It leads to another outcome than the one that it was made for."));
    }
    return turns;
}

}  // namespace cutaway::explore
