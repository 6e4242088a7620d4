// Which thread each core has, and whose turn it is. cores.cpp tells the idea.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "hardware/per_core.h"
#include "kernel/types.h"

namespace cutaway::os {

// How far a core has got since boot.
struct CoreClock {
    u64 cycles = 0;        // without the time in which every core was idle
    Nanoseconds time = 0;  // as the guest sees it

    void catch_up(const CoreClock& other) {
        cycles = std::max(cycles, other.cycles);
        time = std::max(time, other.time);
    }
};

// What the cores need to know of a thread.
struct Placement {
    CoreClock ready_at;       // it cannot run sooner
    std::optional<u32> core;  // that has its data: where it last ran, or where it was made
};

struct Core {
    Pid thread{};  // 0 while it is idle
    Pid last_thread{};
    SpaceId loaded_space{};  // whose page tables it uses
    Nanoseconds slice_end = never;

    // See turn_length.h. The last two are from its last turn.
    u64 turn_length = 0;
    std::vector<u64> missed_blocks;
    bool is_spinning = false;

    // As they were at the end of its last turn, or at the start of the turn that it now has.
    CoreClock clock;
    u64 instructions = 0;
    u64 busy_cycles = 0;
};

struct Cores {
    static constexpr u64 endless = ~u64{0};

    bool follows_cycles = false;       // otherwise the cores keep in step by their instructions
    std::vector<Core> started = {{}};  // as far as the last that has had a thread
    u32 running_core = 0;
    bool is_same_core_again = false;  // it had the last turn too
    u64 turn_end = 0;                 // in instructions of all cores
    Costs before_turn;                // the machine's totals
    Nanoseconds latest_turn_start = 0;
    Nanoseconds latest_time = 0;  // at which the kernel has done anything
    bool has_followed_cycles = false;

    Core& running() { return started[running_core]; }
    const Core& running() const { return started[running_core]; }
    Core* that_has(Pid thread);  // null if none does
    CoreSet that_have_loaded(SpaceId space) const;
};

// For a machine with several cores. The first is null when no thread is ready.
Thread* choose_among_cores(Kernel& kernel);
u64 instructions_left_in_turn(const Kernel& kernel);

// The scheduler calls these as threads join and leave its queue.
void note_ready(Kernel& kernel, Pid thread);
void leave_core(Kernel& kernel, Pid thread);
void end_turn_early(Kernel& kernel);

CoreClock running_clock(const Kernel& kernel);

// The running core has learned of something that another did at this moment, and so cannot be earlier.
void wait_until(Kernel& kernel, const CoreClock& moment);

// From now on, no core sees an earlier time than the running core has.
void publish_time(Kernel& kernel);

// core_placement.cpp

u64 pace_of(const Cores& cores, const CoreClock& clock);
std::optional<u32> earliest_busy_core(const Cores& cores);

CoreSet allowed_cores(const Kernel& kernel, const Thread& thread);  // by its affinity

// Whether another thread uses the same address space.
bool has_siblings(const Kernel& kernel, const Thread& thread);

// Gives cores to the ready threads that have none, as far as their time has come.
void place_waiting_threads(Kernel& kernel);

// Whether a thread of no lower priority is waiting for the running core.
bool is_running_core_wanted(Kernel& kernel);

}  // namespace cutaway::os
