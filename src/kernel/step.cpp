// The kernel's main loop (CS:APP 8.1 and 8.2).
//
// A real kernel has no loop of its own. It hands the CPU to a thread, and gets it back at the next exception: a system
// call, a fault, or the timer's interrupt. Here the CPU is a function, so that handing over is a call of cpu.run(),
// and an exception is its return. A whole run is then a row of steps, each of one of four kinds:
//
//     choose a thread --- none is ready ---------> Idle         skip to the next alarm, or wait for input
//           |
//           +------------ it is in a call -------> SystemCall   try it; it returns, or the thread sleeps
//           +------------ a signal is pending ---> Signal       start its handler, or stop or kill the process
//           +------------ otherwise -------------> Instruction  run until an exception or the end of the budget
//
// An exception only leaves work for a later step (trap.cpp). The syscall instruction records a pending call, and a bad
// access makes a signal pending. Only a page fault is repaired at once. So no step is ever half done: between two
// steps all of the kernel's state is data, and the machine can be copied.
//
// step() is the only place where steps are taken. What differs from one use to another is a StepPolicy, which is asked
// who goes next, and how far:
//
//     a plain run    the scheduler chooses; stop after so many instructions, or at Ctrl-C      (RunPolicy, below)
//     a debugger     the scheduler chooses; stop at a given moment                             (history/player.cpp)
//     a search       it chooses itself; stop before anything that another thread could notice  (explore/mover.cpp)
//     a replay       the schedule chooses; stop at a given call or instruction                 (explore/follower.cpp)
//
// A policy can only cut the run into pieces and order them. It has no way to change what a step does, so the same
// choices always give the same run. The CPU that step() is given acts as whichever core has its turn.
#include "kernel/step.h"

#include "kernel/abi/abi.h"
#include "kernel/kernel.h"
#include "kernel/process/turns.h"
#include "kernel/run.h"

namespace cutaway::os {
namespace {

using StepKind = NextStep::Kind;
using Status = StepResult::Status;

void switch_to(Kernel& kernel, const Thread& thread) {
    const SpaceId space = kernel.process_of(thread).space;
    Core& core = kernel.cores.running();
    if (std::exchange(core.loaded_space, space) != space)
        kernel.hardware.switch_address_space(kernel.spaces.view(space).root);
    if (const Pid previous = std::exchange(core.last_thread, thread.id); previous != thread.id) {
        if (exists(previous)) kernel.counters.context_switches++;
        kernel.observer->raise(&Observer::on_context_switch, thread.process, thread.id);
    }
    if (std::exchange(kernel.scheduler.last_to_run, thread.id) == thread.id) return;
    kernel.observer->raise(&Observer::on_switch, thread.process, thread.id);
}

NextStep dispatch(Kernel& kernel, const Thread& thread) {
    const NextStep next = next_step_of(kernel, thread);
    kernel.scheduler.chosen = thread.id;
    if (next.kind == StepKind::Instruction) switch_to(kernel, thread);
    return next;
}

NextStep follow_choice(Kernel& kernel, Choice choice) {
    if (!exists(choice.thread)) return {StepKind::Idle};
    if (!is_ready(kernel, choice.thread)) return {};
    const Thread& thread = kernel.threads.at(choice.thread);
    put_child_first(kernel.process_of(thread), choice.reaps);
    return dispatch(kernel, thread);
}

// Waits for input or skips to the next alarm. It returns false if neither can ever come.
bool pass_idle_time(Kernel& kernel, const StepPolicy& policy) {
    if (current_turn(kernel) != nullptr) return step_without_thread(kernel, choice_in_force(kernel, policy));
    if (kernel.script && hurry_script(kernel)) return true;
    const Nanoseconds alarm = next_useful_alarm(kernel);
    if (should_wait_for_input(kernel, alarm != never)) {
        if (wait_for_input(kernel, alarm) || kernel.host->is_interrupted()) return true;
    }
    if (alarm == never) return false;
    if (alarm > kernel.now()) kernel.hardware.idle_time += alarm - kernel.now();
    return true;
}

// Undoes the instruction that made a call, so that a signal can still land before it. The instruction has also
// overwritten rcx and r11, but it will do the same when it runs again.
void take_back_call(Kernel& kernel, Thread& thread) {
    thread.call.reset();
    thread.cpu.rip -= system_call_length;
    thread.instructions--;
    kernel.process_of(thread).usage.instructions--;
    kernel.hardware.instructions--;
}

void report_sharing(Kernel& kernel) {
    std::vector<SharingMiss>& verdicts = kernel.hardware.bus.monitor.verdicts;
    for (const SharingMiss& miss : verdicts) {
        kernel.observer->raise(&Observer::on_sharing, miss);
    }
    verdicts.clear();
}

StepResult run_instructions(Kernel& kernel, Cpu& cpu, StepPolicy& policy, const NextStep& next, u64 budget) {
    Thread& thread = kernel.threads.at(next.thread);
    Process& process = kernel.process_of(thread);
    budget = std::min({budget, instructions_until_interrupt(kernel), instructions_until_cpu_timer(process)});
    const bool is_stepped = thread.tracing && thread.tracing->pace == Tracing::Pace::ByInstructions;
    if (is_stepped) budget = 1;
    if (thread.tracing) thread.tracing->call_number.reset();

    if (thread.early_load) finish_early_load(kernel, thread);

    const u64 before = kernel.hardware.instructions;
    const bool is_buffering = !thread.store_buffer.stores.empty() || choice_in_force(kernel, policy).holds;
    const Stop stop = is_buffering ? run_with_store_buffer(kernel, cpu, thread, budget)
                                   : cpu.run(kernel.hardware, thread.cpu, budget, *kernel.observer);
    StepResult result = {next, Status::Taken, kernel.hardware.instructions - before, stop.reason};
    thread.instructions += result.retired;
    process.usage.instructions += result.retired;
    if (result.retired > 0) thread.faults_in_a_row = 0;

    report_sharing(kernel);
    fire_cpu_timers(kernel, process);
    handle_trap(kernel, thread, stop);
    if (is_stepped && result.retired > 0) trace_instruction(kernel, thread);
    if (!result.has_faulted() || !has_thread(kernel, next.thread)) return result;
    if (has(thread.pending.set, fault_signals) && !policy.allows_fault()) {
        thread.pending.discard(fault_signals);
        result.status = Status::Refused;
    }
    return result;
}

// Allows a number of instructions, and looks for the user's Ctrl-C now and then.
class RunPolicy : public StepPolicy {
public:
    RunPolicy(Kernel& kernel, u64 instructions) : kernel_(kernel), left_(instructions) {}

    u64 allow(const NextStep& next) override {
        if (next.kind == StepKind::Instruction) return std::min(left_, longest_burst);
        return next.kind == StepKind::Idle && kernel_.host->is_interrupted() ? 0 : 1;
    }

    void count(const StepResult& result) { left_ -= result.retired; }

    bool is_interrupted() {
        const u64 now = kernel_.hardware.instructions;
        if (++steps_ % steps_per_look != 0 && now / longest_burst == kernel_.last_look / longest_burst) return false;
        if (kernel_.host->is_interrupted()) return true;
        kernel_.last_look = now;
        return false;
    }

private:
    // It looks each time that the count of instructions passes a multiple of the first, however the run is cut into
    // calls, and after as many steps as the second.
    static constexpr u64 longest_burst = 8'000'000;
    static constexpr u64 steps_per_look = 32;

    Kernel& kernel_;
    u64 left_;
    u64 steps_ = 0;
};

}  // namespace

Attachment::Attachment(Kernel& kernel, Host& host, Observer& observer) : kernel_(kernel) {
    kernel.host = &host;
    kernel.observer = &observer;
}

Attachment::~Attachment() {
    kernel_.host = nullptr;
    kernel_.observer = nullptr;
}

void start(Kernel& kernel) {
    if (!std::exchange(kernel.has_started, true)) kernel.observer->raise(&Observer::on_exec, first_pid);
}

NextStep next_step_of(const Kernel& kernel, const Thread& thread) {
    const NextStep call = {StepKind::SystemCall, thread.process, thread.id, 0, thread.call && thread.call->has_blocked};
    if (thread.call && !call.is_retry) return call;

    // A handler can start only when the call has ended, but a thread can be stopped or killed inside it.
    const int signal = next_signal(kernel, thread);
    if (signal != 0 && (!thread.call || !kernel.process_of(thread).action(signal).has_handler())) {
        return {StepKind::Signal, thread.process, thread.id, signal};
    }
    return thread.call ? call
                       : NextStep{StepKind::Instruction, thread.process, thread.id, 0, thread.faults_in_a_row > 0};
}

NextStep next_step_of(const Kernel& kernel, Pid thread) {
    return is_ready(kernel, thread) ? next_step_of(kernel, kernel.threads.at(thread)) : NextStep{};
}

NextStep schedule(Kernel& kernel) {
    if (kernel.threads.empty()) return {};
    if (current_turn(kernel) == nullptr) ring_due_alarms(kernel);  // otherwise the schedule says when
    const Thread* thread = choose_thread(kernel);
    return thread != nullptr ? dispatch(kernel, *thread) : NextStep{StepKind::Idle};
}

StepResult step(Kernel& kernel, Cpu& cpu, StepPolicy& policy) {
    const std::optional<Choice> choice = policy.choose();
    const NextStep next = choice ? follow_choice(kernel, *choice) : schedule(kernel);
    const u64 budget = next.kind != StepKind::None ? policy.allow(next) : 0;
    if (budget == 0) {
        if (next.begins_system_call()) take_back_call(kernel, kernel.threads.at(next.thread));
        return {next, Status::Refused};
    }
    if (next.kind != StepKind::Instruction) publish_time(kernel);
    switch (next.kind) {
    case StepKind::Instruction: return run_instructions(kernel, cpu, policy, next, budget);
    case StepKind::SystemCall: perform_system_call(kernel, kernel.threads.at(next.thread)); break;
    case StepKind::Signal: deliver_signal(kernel, kernel.threads.at(next.thread)); break;
    case StepKind::Idle: return {next, pass_idle_time(kernel, policy) ? Status::Taken : Status::BlockedForGood};
    case StepKind::None: break;
    }
    return {next, Status::Taken};
}

Outcome run(Kernel& kernel, Cpu& cpu, u64 instructions) {
    start(kernel);
    RunPolicy policy(kernel, instructions);
    while (!kernel.threads.empty()) {
        if (kernel.observer->wants_stop()) return Outcome::Requested;
        if (policy.is_interrupted()) return Outcome::Interrupted;
        const StepResult result = step(kernel, cpu, policy);
        policy.count(result);
        if (result.reason == StopReason::Requested) return Outcome::Requested;
        if (result.status == Status::BlockedForGood) return Outcome::BlockedForGood;
        if (!result.is_taken()) return result.step.kind == StepKind::Idle ? Outcome::Interrupted : Outcome::Budget;
    }
    return Outcome::Ended;
}

}  // namespace cutaway::os
