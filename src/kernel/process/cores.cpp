// Several cores on one thread of the host (CS:APP 1.9.2 and 12.6).
//
// Each core has a clock of its own, and the one whose clock is furthest behind has the next turn. A turn is a number of
// instructions, and the core's clock moves on by the cycles that they took. So all the clocks stay within a turn of one
// another, a core that often waits for memory gets through fewer instructions, and a run repeats exactly.
//
//     core 0   |--- 1 ---|---- 4 ----|-- 6 --|
//     core 1   |----- 2 -----|------ 5 ------|          the numbers give the order of the turns
//     core 2   |-------- 3 --------|   idle
//              -------------------------------> cycles
//
// A thread that is woken starts at its waker's clock, and the core that takes it has been idle until then. So the run's
// elapsed cycles are simply the clock that is furthest ahead. Without a model of the caches every instruction is one
// cycle, and CorePace::Instructions asks for the same order of turns with one.
//
// A turn is not a time slice. At the end of a turn the thread keeps its core, and nothing happens that the guest can
// see. Slices matter only when there are more ready threads than cores, and then they work as in scheduler.cpp.
//
// turn_length.h says how long a turn is, core_placement.cpp which core a thread gets, and early_load.h what happens to
// an instruction that a turn's end cuts in two.
#include "kernel/process/cores.h"

#include "kernel/kernel.h"
#include "kernel/process/turn_length.h"

namespace cutaway {
namespace os {
namespace {

// What the running core has done in its turn.
Costs costs_of_turn(const Kernel& kernel) {
    Costs costs = kernel.hardware.totals();
    return costs -= kernel.cores.before_turn;
}

bool has_turn_begun(const Kernel& kernel) {
    return kernel.hardware.instructions != kernel.cores.before_turn.instructions;
}

void set_time(Hardware& hardware, Nanoseconds time) {
    hardware.overlap = hardware.counter() - time;
}

bool is_turn_over(const Kernel& kernel) {
    const Core& core = kernel.cores.running();
    if (!exists(core.thread) || kernel.hardware.instructions >= kernel.cores.turn_end) return true;

    // Before a thread's system call, the others get to the same moment, so that the kernel hears of all in order.
    const Thread& thread = kernel.threads.at(core.thread);
    return thread.call && kernel.scheduler.ready.size() > 1 && has_turn_begun(kernel) && has_siblings(kernel, thread);
}

void end_turn(Kernel& kernel) {
    Core& core = kernel.cores.running();
    const Costs turn = costs_of_turn(kernel);
    core.clock = {core.clock.cycles + turn.cycles(), static_cast<Nanoseconds>(kernel.hardware.time_stamp())};
    core.instructions += turn.instructions;
    core.busy_cycles += turn.cycles();
    kernel.cores.before_turn += turn;
    adjust_turn_lengths(kernel, turn.instructions);

    if (!exists(core.thread) || core.clock.time < core.slice_end || !is_running_core_wanted(kernel)) return;
    kernel.observer->raise(&Observer::on_timer_interrupt, TimerCause::SliceEnds);
    yield(kernel, kernel.threads.at(core.thread));
}

// The guest's clock counts instructions. A core that stalls would fall ever further behind by it, so it is moved on.
void begin_turn(Kernel& kernel, u32 number) {
    Cores& cores = kernel.cores;
    cores.is_same_core_again = number == cores.running_core;
    if (!cores.is_same_core_again && exists(cores.running().thread))
        begin_early_load(kernel, kernel.threads.at(cores.running().thread));
    cores.running_core = number;
    kernel.hardware.switch_core(number);

    Core& core = cores.running();
    const bool is_alone = kernel.scheduler.ready.size() == 1;
    core.clock.time = cores.latest_turn_start = std::max(core.clock.time, cores.latest_turn_start);
    set_time(kernel.hardware, core.clock.time);
    cores.turn_end = is_alone ? Cores::endless : kernel.hardware.instructions + draw_turn(kernel);
}

}  // namespace

Core* Cores::that_has(Pid thread) {
    const auto found = std::ranges::find(started, thread, &Core::thread);
    return found != started.end() ? &*found : nullptr;
}

CoreSet Cores::that_have_loaded(SpaceId space) const {
    CoreSet found = 0;
    for (u32 core = 0; core < started.size(); core++) {
        if (started[core].loaded_space == space) found |= only_core(core);
    }
    return found;
}

Thread* choose_among_cores(Kernel& kernel) {
    Cores& cores = kernel.cores;
    if (!is_turn_over(kernel)) return &kernel.threads.at(cores.running().thread);
    end_turn(kernel);
    place_waiting_threads(kernel);
    const std::optional<u32> next = earliest_busy_core(cores);
    if (!next) {
        for (const Core& core : cores.started) {
            wait_until(kernel, core.clock);
        }
        return nullptr;
    }
    begin_turn(kernel, *next);
    return &kernel.threads.at(cores.running().thread);
}

u64 instructions_left_in_turn(const Kernel& kernel) {
    return kernel.cores.turn_end - kernel.hardware.instructions;
}

// The running thread may have been alone, with no end to its turn. A sibling or a real-time thread must start at once.
void note_ready(Kernel& kernel, Pid id) {
    Cores& cores = kernel.cores;
    if (kernel.hardware.core_count() == 1) return;
    Thread& thread = kernel.threads.at(id);
    thread.placement.ready_at.catch_up(running_clock(kernel));
    if (!thread.placement.core) thread.placement.core = cores.running_core;
    cores.has_followed_cycles |= cores.follows_cycles && kernel.threads.size() > 1;

    Core& core = cores.running();
    if (!exists(core.thread)) return;
    if (thread.scheduling.priority > 0 || has_siblings(kernel, thread)) {
        if (kernel.threads.at(core.thread).process == thread.process)
            core.turn_length = std::min(core.turn_length, first_turn_length(kernel, thread));
        end_turn_early(kernel);
    } else if (cores.turn_end == Cores::endless) {
        cores.turn_end = kernel.hardware.instructions + draw_turn(kernel);
    }
}

void leave_core(Kernel& kernel, Pid id) {
    Core* const core = kernel.cores.that_has(id);
    if (core == nullptr) return;
    Thread& thread = kernel.threads.at(id);
    thread.placement.ready_at = core == &kernel.cores.running() ? running_clock(kernel) : core->clock;
    thread.early_load.reset();
    core->thread = {};
}

void end_turn_early(Kernel& kernel) {
    kernel.cores.turn_end = 0;
}

CoreClock running_clock(const Kernel& kernel) {
    return {kernel.cores.running().clock.cycles + costs_of_turn(kernel).cycles(),
            static_cast<Nanoseconds>(kernel.hardware.time_stamp())};
}

void wait_until(Kernel& kernel, const CoreClock& moment) {
    if (kernel.cores.started.size() == 1) return;
    const CoreClock now = running_clock(kernel);
    kernel.cores.running().clock.cycles += std::max(moment.cycles, now.cycles) - now.cycles;
    set_time(kernel.hardware, std::max(moment.time, now.time));
}

void publish_time(Kernel& kernel) {
    if (kernel.cores.started.size() > 1) kernel.cores.latest_time = kernel.now();
}

}  // namespace os

std::vector<CoreView> view_cores(const Kernel& kernel) {
    std::vector<CoreView> views;
    views.reserve(kernel.hardware.core_count());
    for (const os::Core& core : kernel.cores.started) {
        views.push_back({core.thread, core.last_thread, core.instructions, core.busy_cycles});
    }
    views.resize(kernel.hardware.core_count());
    CoreView& running = views[kernel.cores.running_core];
    const Costs turn = os::costs_of_turn(kernel);
    running.instructions += turn.instructions;
    running.busy_cycles += turn.cycles();

    // One core, or a schedule, has no need to place threads.
    if (kernel.cores.started.size() == 1 && is_ready(kernel, kernel.scheduler.chosen))
        running.thread = kernel.scheduler.chosen;
    return views;
}

u64 cycles_of_running_core(const Kernel& kernel) {
    return os::running_clock(kernel).cycles;
}

u64 elapsed_cycles(const Kernel& kernel) {
    os::CoreClock latest = os::running_clock(kernel);
    for (const os::Core& core : kernel.cores.started) {
        latest.catch_up(core.clock);
    }
    return latest.cycles;
}

bool has_followed_cycles(const Kernel& kernel) {
    return kernel.cores.has_followed_cycles;
}

}  // namespace cutaway
