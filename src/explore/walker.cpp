#include "explore/walker.h"

#include "explore/calls.h"
#include "explore/digest.h"
#include "kernel/process/turns.h"

namespace cutaway::explore {

using namespace os;

Walker::Walker(Rig& rig, Machine& machine, PlainObserver& observer, std::function<bool()> should_stop)
    : rig_(rig),
      kernel_(machine.kernel()),
      observer_(observer),
      attachment_(kernel_, rig.host(), observer),
      should_stop_(std::move(should_stop)) {}

// Any of the process's files may have code at that offset. Code that is in no file goes by its address.
std::vector<VirtAddr> Walker::addresses_of(u64 offset, const Thread& thread) const {
    std::vector<VirtAddr> found;
    for (const auto& [start, region] : kernel_.spaces.view(kernel_.process_of(thread).space).regions) {
        if (!region.allows(Access::Execute)) continue;
        const u64 first = code_origin(kernel_, thread.process, start).offset;
        if (offset - first < region.size()) found.push_back(start + (offset - first));
    }
    return found;
}

u64 Walker::walk(const Leg& leg, u64 last_step) {
    constexpr u64 longest_stride = 1 << 22;
    if (!exists(leg.thread)) {
        step_clock(kernel_);
        return 0;
    }
    u64 arrivals = 0;
    std::vector<VirtAddr> stops;
    std::optional<u64> stops_found_at;  // the kernel's steps may change the map
    while (is_ready(kernel_, leg.thread) && steps_taken(kernel_) < last_step && !should_stop_()) {
        Thread& thread = kernel_.threads.at(leg.thread);
        observer_.running = thread.process;
        put_child_first(kernel_.process_of(thread), leg.reaps);
        if (leg.offset &&
            std::exchange(stops_found_at, kernel_.scheduler.kernel_steps) != kernel_.scheduler.kernel_steps) {
            stops = addresses_of(*leg.offset, thread);
        }
        const u64 before = steps_taken(kernel_);
        switch (next_step(kernel_, thread)) {
        case Step::DeliverSignal: deliver_signal(kernel_, thread); break;
        case Step::PerformSystemCall:
            if (!leg.call.empty() && !thread.call->has_blocked &&
                name_of_coming_call(kernel_, rig_.host(), thread) == leg.call && ++arrivals == leg.count) {
                take_back_call(kernel_, thread);
                return arrivals;
            }
            perform_system_call(kernel_, thread);
            break;
        case Step::RunInstructions:
            run_instructions(kernel_, rig_.engine(stops), thread, std::min(longest_stride, last_step - before));
            observer_.on_pause();
            break;
        }
        if (stops.empty() || steps_taken(kernel_) == before || !is_ready(kernel_, leg.thread)) continue;

        // Between a system call's instruction and its work there is nowhere to stop.
        const Thread& moved = kernel_.threads.at(leg.thread);
        const bool is_entering_call = moved.call && !moved.call->has_blocked;
        if (!is_entering_call && std::ranges::count(stops, moved.cpu.rip) > 0 && ++arrivals == leg.count) break;
    }
    return arrivals;
}

bool Walker::wait_for_a_thread() {
    const u64 before = steps_taken(kernel_);
    while (kernel_.scheduler.ready.empty() && can_clock_step(kernel_) && !should_stop_()) {
        step_clock(kernel_);
    }
    return steps_taken(kernel_) != before;
}

u16 seal_of(const Printed& printed, const Kernel& kernel) {
    return static_cast<u16>(digest_of(printed.digest(), kernel.last_pid, kernel.threads.size()));
}

}  // namespace cutaway::explore
