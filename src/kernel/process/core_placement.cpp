// Which core a ready thread gets. There is one queue for all cores, and a thread takes the core on which it could start
// soonest. But it will wait a little for the one that it last had, whose caches still hold its data. So a parent that
// forks and then waits shares one core with its child.
#include "base/bits.h"
#include "kernel/kernel.h"
#include "kernel/process/turn_length.h"

namespace cutaway::os {
namespace {

// How long a thread waits for its own core. A process is the more patient, since its data is in no other core's caches.
constexpr u64 patience_of_thread = 2'000;
constexpr u64 patience_of_process = 50'000;

struct Offer {
    u32 core = 0;
    u64 start = 0;  // by the pace
};

// -1 for an idle core, so that any thread outranks it.
i32 priority_on(const Kernel& kernel, u32 core) {
    const std::vector<Core>& started = kernel.cores.started;
    if (core >= started.size() || !exists(started[core].thread)) return -1;
    return kernel.threads.at(started[core].thread).scheduling.priority;
}

// An idle core is better than one that must be taken from a thread of lower priority.
std::optional<Offer> find_core(const Kernel& kernel, const Thread& thread) {
    const Cores& cores = kernel.cores;
    const u64 patience = has_siblings(kernel, thread) ? patience_of_thread : patience_of_process;
    std::optional<Offer> best;
    std::pair<i32, u64> best_rank;
    for (const u32 core : set_bits(allowed_cores(kernel, thread))) {
        const i32 priority = priority_on(kernel, core);
        if (priority >= thread.scheduling.priority) continue;
        const u64 free_at = core < cores.started.size() ? pace_of(cores, cores.started[core].clock) : 0;
        const u64 start = std::max(free_at, pace_of(cores, thread.placement.ready_at));
        const std::pair rank(priority, start + (core == thread.placement.core ? 0 : patience));
        if (best && rank >= best_rank) continue;
        best = {core, start};
        best_rank = rank;
    }
    return best;
}

void place(Kernel& kernel, Thread& thread, u32 number) {
    std::vector<Core>& started = kernel.cores.started;
    if (number >= started.size()) started.resize(number + 1);
    Core& core = started[number];
    if (exists(core.thread)) leave_core(kernel, core.thread);
    core.thread = thread.id;
    core.clock.catch_up(thread.placement.ready_at);
    core.slice_end = std::min(core.clock.time + draw_slice(kernel.scheduler, thread), never);
    core.turn_length = first_turn_length(kernel, thread);
    core.is_spinning = false;
    thread.placement.core = number;
}

u64 earliest_busy_pace(const Cores& cores) {
    const std::optional<u32> earliest = earliest_busy_core(cores);
    return earliest ? pace_of(cores, cores.started[*earliest].clock) : Cores::endless;
}

bool has_idle_core_by(const Kernel& kernel, u64 pace) {
    const Cores& cores = kernel.cores;
    const auto is_free = [&](const Core& core) { return !exists(core.thread) && pace_of(cores, core.clock) <= pace; };
    return cores.started.size() < kernel.hardware.core_count() || std::ranges::any_of(cores.started, is_free);
}

}  // namespace

u64 pace_of(const Cores& cores, const CoreClock& clock) {
    return cores.follows_cycles ? clock.cycles : clock.time;
}

// The running core wins a tie, which saves a switch.
std::optional<u32> earliest_busy_core(const Cores& cores) {
    std::optional<u32> earliest;
    if (exists(cores.running().thread)) earliest = cores.running_core;
    for (u32 number = 0; number < cores.started.size(); number++) {
        const Core& core = cores.started[number];
        if (!exists(core.thread)) continue;
        if (!earliest || pace_of(cores, core.clock) < pace_of(cores, cores.started[*earliest].clock)) earliest = number;
    }
    return earliest;
}

CoreSet allowed_cores(const Kernel& kernel, const Thread& thread) {
    return thread.scheduling.affinity & low_mask(kernel.hardware.core_count());
}

bool has_siblings(const Kernel& kernel, const Thread& thread) {
    const Process& process = kernel.process_of(thread);
    if (process.threads.size() > 1) return true;
    return exists(process.space) && kernel.spaces.view(process.space).users > 1 && !process.holds_parent;
}

// A thread that could start only after the earliest busy core's clock is left for later, since that core, or another,
// may fall idle in the meantime.
void place_waiting_threads(Kernel& kernel) {
    Cores& cores = kernel.cores;
    for (const Pid id : kernel.scheduler.ready) {
        if (cores.that_has(id) != nullptr) continue;
        Thread& thread = kernel.threads.at(id);
        const u64 now = earliest_busy_pace(cores);
        if (thread.scheduling.priority == 0 && !has_idle_core_by(kernel, now)) return;
        const std::optional<Offer> offer = find_core(kernel, thread);
        if (offer && offer->start <= now) place(kernel, thread, offer->core);
    }
}

bool is_running_core_wanted(Kernel& kernel) {
    const u32 core = kernel.cores.running_core;
    return std::ranges::any_of(kernel.scheduler.ready, [&](Pid id) {
        if (kernel.cores.that_has(id) != nullptr) return false;
        const Thread& thread = kernel.threads.at(id);
        return bit(thread.scheduling.affinity, core) && thread.scheduling.priority >= priority_on(kernel, core) &&
               !find_core(kernel, thread);
    });
}

}  // namespace cutaway::os
