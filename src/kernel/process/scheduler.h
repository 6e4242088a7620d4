// Which thread runs, which sleep, and what wakes them. scheduler.cpp tells the idea.
#pragma once

#include <sched.h>

#include <map>
#include <set>

#include "base/random.h"
#include "hardware/per_core.h"
#include "kernel/types.h"

namespace cutaway::os {

struct Channel {
    enum class Kind : u8 { Nothing, Children, Vfork, Signals, Vnode, AnyFile, PrivateFutex, SharedFutex, Ipc };

    Kind kind = Kind::Nothing;
    u64 object = 0;
    u64 offset = 0;

    template <typename Id>
    static Channel of(Kind kind, Id id) {
        return {kind, static_cast<u64>(id)};
    }

    auto operator<=>(const Channel&) const = default;
};

struct Wait {
    WaitReason reason = WaitReason::Sleep;
    i64 object = 0;  // as in ThreadView
    Channel channel;
    Nanoseconds until = never;
    bool needs_input = false;  // from the host
    u32 futex_mask = 0;

    // A channel's object follows from the call. Its id may differ between states that are alike.
    void digest(auto& into) const {
        into.fields(*this, reason, object, counted_as(channel, channel.offset),
                    counted_as(until, into.time_left(until)), needs_input, futex_mask);
    }
};

struct Alarm {
    enum class Kind : u8 { WakeThread, ProcessTimer, Script, PollInput };

    Nanoseconds time = 0;
    Kind kind = Kind::WakeThread;
    Pid owner{};
    i32 timer = 0;

    auto operator<=>(const Alarm&) const = default;
};

// What a thread has asked of the scheduler. A new thread starts with a copy of its creator's.
struct Scheduling {
    i32 policy = SCHED_OTHER;
    i32 priority = 0;  // from 1 to 99 under the real-time policies, SCHED_FIFO and SCHED_RR
    bool resets_on_fork = false;
    CoreSet affinity = ~CoreSet{0};  // the cores that it may run on

    // Linux lets a sleep end this much late, so that one interrupt can end several. Even sleep(0) takes that long.
    Nanoseconds timer_slack = 0;
    Nanoseconds usual_slack = 0;

    Nanoseconds slack() const { return priority > 0 ? 0 : timer_slack; }
    Scheduling for_child() const;

    void digest(auto& into) const {
        into.fields(*this, policy, priority, resets_on_fork, affinity, timer_slack, usual_slack);
    }
};

constexpr Nanoseconds shortest_usual_slice = 1 << 18;
constexpr Nanoseconds round_robin_slice = one_second / 10;

struct Scheduler {
    std::vector<Pid> ready;
    std::multimap<Channel, Pid> sleepers;  // longest asleep first, within a channel
    std::set<Alarm> alarms;
    Pid slice_owner{};
    Nanoseconds slice_end = never;
    Pid chosen{};       // for the latest step
    Pid last_to_run{};  // an instruction
    Random random;
    bool is_erratic = false;  // slices of very different lengths, which shake out races

    // For a schedule; see turns.h.
    std::shared_ptr<const std::vector<Turn>> turns;
    u64 kernel_steps = 0;
    Nanoseconds standing_time = 0;
    u64 clock_readings = 0;

    std::vector<Pid> futex_sleepers() const;

    // A search tries every ready thread, and the alarms follow from the waits and timers. The order of sleepers matters
    // only for a futex, which wakes some and not others.
    void digest(auto& into) const {
        into.fields(*this, left_out(ready), counted_as(sleepers, futex_sleepers()), left_out(alarms),
                    left_out(slice_owner), left_out(slice_end), left_out(chosen), left_out(last_to_run),
                    left_out(random), left_out(is_erratic), left_out(turns), left_out(kernel_steps),
                    left_out(standing_time), clock_readings);
    }
};

// Preempts the running thread if its time is up. Null when no thread is ready.
Thread* choose_thread(Kernel& kernel);
u64 instructions_until_interrupt(const Kernel& kernel);
Nanoseconds draw_slice(Scheduler& scheduler, const Thread& thread);

void make_ready(Kernel& kernel, const Thread& thread);
void make_unready(Kernel& kernel, const Thread& thread);
void yield(Kernel& kernel, const Thread& thread);
void set_priority(Kernel& kernel, Thread& thread, i32 policy, i32 priority);

void put_to_sleep(Kernel& kernel, Thread& thread, const Wait& wait);
void wake(Kernel& kernel, Thread& thread);
void wake_all(Kernel& kernel, const Channel& channel);
std::vector<Pid> sleepers_on(const Kernel& kernel, const Channel& channel);  // by priority, then by age

void ring_due_alarms(Kernel& kernel);
Nanoseconds next_useful_alarm(const Kernel& kernel);  // the first that can wake a thread

}  // namespace cutaway::os
