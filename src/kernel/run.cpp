#include "kernel/run.h"

#include "kernel/kernel.h"
#include "kernel/process/turns.h"

namespace cutaway::os {
namespace {

// The user's Ctrl-C is looked for each time that the count of instructions passes a multiple of this, however the run
// is cut into calls, and after this many of the kernel's own steps.
constexpr u64 longest_burst = 8'000'000;
constexpr u64 steps_per_look = 32;

void switch_to(Kernel& kernel, const Thread& thread) {
    const SpaceId space = kernel.process_of(thread).space;
    if (kernel.loaded_space != space) {
        kernel.loaded_space = space;
        kernel.hardware.switch_address_space(kernel.spaces.view(space).root);
    }
    const Pid previous = std::exchange(kernel.scheduler.last_to_run, thread.id);
    if (previous == thread.id) return;
    if (exists(previous)) kernel.counters.context_switches++;
    kernel.observer->on_switch(thread.process, thread.id);
}

}  // namespace

Attachment::Attachment(Kernel& kernel, Host& host, Observer& observer) : kernel_(kernel) {
    kernel.host = &host;
    kernel.observer = &observer;
}

Attachment::~Attachment() {
    kernel_.host = nullptr;
    kernel_.observer = nullptr;
}

Step next_step(const Kernel& kernel, const Thread& thread) {
    if (thread.call && !thread.call->has_blocked) return Step::PerformSystemCall;
    const int signal = next_signal(kernel, thread);
    if (!thread.call) return signal != 0 ? Step::DeliverSignal : Step::RunInstructions;

    // A handler can start only when the call has ended, but a thread can be stopped or killed inside it.
    const bool acts_inside = signal != 0 && !kernel.process_of(thread).action(signal).has_handler();
    return acts_inside ? Step::DeliverSignal : Step::PerformSystemCall;
}

StopReason run_instructions(Kernel& kernel, Cpu& cpu, Thread& thread, u64 budget) {
    switch_to(kernel, thread);
    if (budget == 0) return StopReason::Budget;
    Process& process = kernel.process_of(thread);
    budget = std::min(budget, instructions_until_cpu_timer(process));

    const u64 before = kernel.hardware.instructions;
    const Stop stop = cpu.run(kernel.hardware, thread.cpu, budget, *kernel.observer);
    const u64 retired = kernel.hardware.instructions - before;
    thread.instructions += retired;
    process.usage.instructions += retired;
    if (retired > 0) thread.faults_in_a_row = 0;

    fire_cpu_timers(kernel, process);
    handle_trap(kernel, thread, stop);
    return stop.reason;
}

bool pass_idle_time(Kernel& kernel) {
    if (current_turn(kernel) != nullptr) {
        if (!can_clock_step(kernel)) return false;
        step_clock(kernel);
        return true;
    }
    if (kernel.script && hurry_script(kernel)) return true;
    const Nanoseconds alarm = next_useful_alarm(kernel);
    if (should_wait_for_input(kernel, alarm != never)) {
        if (wait_for_input(kernel, alarm) || kernel.host->is_interrupted()) return true;
    }
    if (alarm == never) return false;
    if (alarm > kernel.now()) kernel.hardware.idle_time += alarm - kernel.now();
    return true;
}

Outcome run(Kernel& kernel, Cpu& cpu, u64 instructions) {
    if (!std::exchange(kernel.has_started, true)) kernel.observer->on_exec(first_pid);
    const u64 start = kernel.hardware.instructions;
    for (u64 steps = 1;; steps++) {
        if (kernel.threads.empty()) return Outcome::Ended;
        if (kernel.observer->wants_stop()) return Outcome::Requested;
        ring_alarms(kernel);
        Thread* thread = choose_thread(kernel);

        if (thread == nullptr || steps % steps_per_look == 0 ||
            kernel.hardware.instructions / longest_burst != kernel.last_look / longest_burst) {
            if (kernel.host->is_interrupted()) return Outcome::Interrupted;
            kernel.last_look = kernel.hardware.instructions;
        }
        if (thread == nullptr) {
            if (!pass_idle_time(kernel)) return Outcome::BlockedForGood;
            continue;
        }

        switch (next_step(kernel, *thread)) {
        case Step::PerformSystemCall: perform_system_call(kernel, *thread); break;
        case Step::DeliverSignal: deliver_signal(kernel, *thread); break;
        case Step::RunInstructions: {
            const u64 left = instructions - (kernel.hardware.instructions - start);
            const u64 budget = std::min({left, longest_burst, instructions_until_interrupt(kernel)});
            const StopReason reason = run_instructions(kernel, cpu, *thread, budget);
            if (reason == StopReason::Requested) return Outcome::Requested;
            if (left == 0) return Outcome::Budget;
        }
        }
    }
}

}  // namespace cutaway::os
