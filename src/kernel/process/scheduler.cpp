// The scheduler: round robin (CS:APP 8.2.2 and 8.2.5).
//
// Many threads seem to run at once because they take turns. Each is in one of three states:
//
//                  put_to_sleep()                    a stop signal
//       asleep  <------------------  ready  ---------------------------->  stopped
//               ------------------>         <----------------------------
//                      wake()                           SIGCONT
//
// The ready threads stand in one queue, and the one at its front has the CPU. It keeps it until it sleeps, yields or
// ends, or until its time slice is over. It is then preempted: it goes to the back, whatever it was doing. A thread
// that is new or has been woken joins at the back too, and a thread that is alone has no slice.
//
// All threads are equal, unless one asks for a real-time policy. It then has a priority, and "the back" is for it only
// behind the threads of that priority or a higher one. Under SCHED_FIFO it has no slice either.
//
// That is all there is to it on one core. On several, cores.cpp hands the threads of the same queue out to them.
//
// A real kernel is told of a slice's end by a timer's interrupt. Here an instruction takes a nanosecond, so
// instructions_until_interrupt() can say beforehand how many may run, and the CPU stops after exactly that many. The
// lengths of slices are drawn from the seed. So a run repeats, and another seed gives another interleaving.
//
// A context switch has nothing to save, since each Thread holds its own registers. If the next thread is in another
// address space, step.cpp loads that space's page tables, which flushes the TLBs.
//
// A thread sleeps on a channel, as in xv6: a value that names what it waits for, such as a pipe or its children.
// Whoever changes that thing calls wake_all() with the same value. Waking only makes a thread try its system call
// again, so too many wake-ups do no harm. file/pipe.cpp follows one from start to end.
//
// Whatever must happen at a certain time is an alarm: the end of a sleep or a timeout, or a timer's signal. When no
// thread is ready, the clock jumps to the next alarm, so a long sleep takes no real time. A schedule can take the place
// of the queue and of the clock; see turns.h.
#include "kernel/process/scheduler.h"

#include "kernel/kernel.h"
#include "kernel/process/turns.h"

namespace cutaway::os {
namespace {

// A traced thread stops and goes on as its tracer says, whatever the rest of its process does.
bool is_halted(const Kernel& kernel, const Thread& thread) {
    return thread.tracing ? thread.tracing->is_stopped() : kernel.process_of(thread).is_stopped;
}

void sort_by_priority(const Kernel& kernel, std::vector<Pid>& threads) {
    const auto priority_of = [&](Pid id) { return kernel.threads.at(id).scheduling.priority; };
    if (!std::ranges::is_sorted(threads, std::greater(), priority_of))
        std::ranges::stable_sort(threads, std::greater(), priority_of);
}

bool is_useful(const Kernel& kernel, const Alarm& alarm) {
    if (alarm.kind != Alarm::Kind::ProcessTimer) return alarm.kind != Alarm::Kind::PollInput;
    const Process& process = kernel.processes.at(alarm.owner);
    return would_be_noticed(kernel, process, process.timers.at(alarm.timer));
}

}  // namespace

Nanoseconds draw_slice(Scheduler& scheduler, const Thread& thread) {
    if (thread.scheduling.policy == SCHED_FIFO) return never;
    if (thread.scheduling.policy == SCHED_RR) return round_robin_slice;
    constexpr u64 erratic_range = 12;  // down to 64 instructions
    const u64 shortest = shortest_usual_slice >> (scheduler.is_erratic ? scheduler.random.below(erratic_range + 1) : 0);
    return static_cast<Nanoseconds>(shortest + scheduler.random.below(shortest));
}

Scheduling Scheduling::for_child() const {
    Scheduling inherited = resets_on_fork ? Scheduling{.policy = priority > 0 ? SCHED_OTHER : policy} : *this;
    inherited.affinity = affinity;
    inherited.timer_slack = inherited.usual_slack = timer_slack;
    return inherited;
}

std::vector<Pid> Scheduler::futex_sleepers() const {
    std::vector<Pid> found;
    for (const auto& [channel, thread] : sleepers) {
        if (channel.kind == Channel::Kind::PrivateFutex || channel.kind == Channel::Kind::SharedFutex)
            found.push_back(thread);
    }
    return found;
}

Thread* choose_thread(Kernel& kernel) {
    Scheduler& scheduler = kernel.scheduler;
    std::vector<Pid>& ready = scheduler.ready;
    if (const Turn* turn = current_turn(kernel)) {
        if (!exists(turn->thread)) return nullptr;
        if (std::ranges::count(ready, turn->thread) > 0) {
            Thread& thread = kernel.threads.at(turn->thread);
            put_child_first(kernel.process_of(thread), turn->reaps);
            return &thread;
        }
        scheduler.turns.reset();  // as after a debugger has changed the run
    }
    if (kernel.hardware.core_count() > 1) return choose_among_cores(kernel);
    if (ready.size() < 2) {
        scheduler.slice_owner = {};
        scheduler.slice_end = never;
        return ready.empty() ? nullptr : &kernel.threads.at(ready.front());
    }
    if (ready.front() == scheduler.slice_owner && kernel.now() >= scheduler.slice_end) {
        kernel.observer->raise(&Observer::on_timer_interrupt, TimerCause::SliceEnds);
        yield(kernel, kernel.threads.at(ready.front()));
        scheduler.slice_owner = {};
    }
    if (ready.front() != scheduler.slice_owner) {
        scheduler.slice_owner = ready.front();
        scheduler.slice_end = kernel.after(draw_slice(scheduler, kernel.threads.at(ready.front())));
    }
    return &kernel.threads.at(ready.front());
}

u64 instructions_until_interrupt(const Kernel& kernel) {
    if (const Turn* turn = current_turn(kernel)) return turn->ends_at - steps_taken(kernel);
    const Scheduler& scheduler = kernel.scheduler;
    const Nanoseconds alarm = scheduler.alarms.empty() ? never : scheduler.alarms.begin()->time;
    const auto now = static_cast<Nanoseconds>(kernel.hardware.time_stamp());
    const u64 until_timer = std::max<Nanoseconds>(std::min(alarm, scheduler.slice_end) - now, 1);
    return kernel.hardware.core_count() > 1 ? std::min(until_timer, instructions_left_in_turn(kernel)) : until_timer;
}

void make_ready(Kernel& kernel, const Thread& thread) {
    if (thread.wait || is_halted(kernel, thread)) return;
    std::vector<Pid>& ready = kernel.scheduler.ready;
    const i32 priority = thread.scheduling.priority;
    const auto is_lower = [&](Pid other) { return kernel.threads.at(other).scheduling.priority < priority; };
    ready.insert(priority > 0 ? std::ranges::find_if(ready, is_lower) : ready.end(), thread.id);
    note_ready(kernel, thread.id);
}

void make_unready(Kernel& kernel, const Thread& thread) {
    std::erase(kernel.scheduler.ready, thread.id);
    leave_core(kernel, thread.id);
}

void yield(Kernel& kernel, const Thread& thread) {
    make_unready(kernel, thread);
    make_ready(kernel, thread);
}

void set_priority(Kernel& kernel, Thread& thread, i32 policy, i32 priority) {
    Scheduler& scheduler = kernel.scheduler;
    const i32 before = std::exchange(thread.scheduling.priority, priority);
    if (std::exchange(thread.scheduling.policy, policy) != policy && scheduler.slice_owner == thread.id)
        scheduler.slice_owner = {};
    if (priority > before) return yield(kernel, thread);
    end_turn_early(kernel);

    // A thread that steps down stays ahead of its new equals, as POSIX asks.
    sort_by_priority(kernel, scheduler.ready);
}

void put_to_sleep(Kernel& kernel, Thread& thread, const Wait& wait) {
    make_unready(kernel, thread);
    thread.wait = wait;
    kernel.scheduler.sleepers.emplace(wait.channel, thread.id);
    if (wait.until != never) kernel.scheduler.alarms.insert({wait.until, Alarm::Kind::WakeThread, thread.id});
    if (wait.needs_input) keep_polling_input(kernel);
}

void wake(Kernel& kernel, Thread& thread) {
    if (!thread.wait) return;
    Scheduler& scheduler = kernel.scheduler;
    const auto [first, last] = scheduler.sleepers.equal_range(thread.wait->channel);
    scheduler.sleepers.erase(std::find_if(first, last, [&](const auto& row) { return row.second == thread.id; }));
    scheduler.alarms.erase({thread.wait->until, Alarm::Kind::WakeThread, thread.id});
    thread.wait.reset();
    make_ready(kernel, thread);
}

std::vector<Pid> sleepers_on(const Kernel& kernel, const Channel& channel) {
    std::vector<Pid> found;
    const auto [first, last] = kernel.scheduler.sleepers.equal_range(channel);
    for (auto row = first; row != last; ++row) {
        found.push_back(row->second);
    }
    sort_by_priority(kernel, found);
    return found;
}

void wake_all(Kernel& kernel, const Channel& channel) {
    for (const Pid sleeper : sleepers_on(kernel, channel)) {
        wake(kernel, kernel.threads.at(sleeper));
    }
}

void ring_due_alarms(Kernel& kernel) {
    std::set<Alarm>& alarms = kernel.scheduler.alarms;
    while (!alarms.empty() && alarms.begin()->time <= kernel.now()) {
        const Alarm alarm = alarms.extract(alarms.begin()).value();
        publish_time(kernel);
        switch (alarm.kind) {
        case Alarm::Kind::WakeThread:
            kernel.observer->raise(&Observer::on_timer_interrupt, TimerCause::SleepEnds);
            wake(kernel, kernel.threads.at(alarm.owner));
            break;
        case Alarm::Kind::ProcessTimer:
            kernel.observer->raise(&Observer::on_timer_interrupt, TimerCause::ProcessTimer);
            fire_timer(kernel, kernel.processes.at(alarm.owner), alarm.timer);
            break;
        case Alarm::Kind::Script: advance_script(kernel); break;
        case Alarm::Kind::PollInput: poll_input(kernel); break;
        }
    }
}

Nanoseconds next_useful_alarm(const Kernel& kernel) {
    for (const Alarm& alarm : kernel.scheduler.alarms) {
        if (is_useful(kernel, alarm)) return alarm.time;
    }
    return never;
}

}  // namespace cutaway::os
