#include "kernel/process/turns.h"

#include "base/lists.h"
#include "kernel/kernel.h"

namespace cutaway::os {
namespace {

// The time is the sum of the instructions and the idle time, so a clock that stands still needs an idle time that
// falls. It may wrap round below zero, and the sum is still right.
void set_clock(Kernel& kernel, Nanoseconds time) {
    kernel.scheduler.standing_time = time;
    kernel.hardware.idle_time = time - kernel.hardware.instructions;
}

bool is_script_ready(const Kernel& kernel) {
    if (!kernel.script || kernel.script->is_sleeping || !kernel.scheduler.ready.empty()) return false;
    const ScriptPlayer& player = *kernel.script;
    if (player.next == player.steps->size()) return false;
    return (*player.steps)[player.next].kind != ScriptStep::Kind::Wait || kernel.first_exit;
}

// The script's next line counts as an alarm.
void step_clock(Kernel& kernel, Nanoseconds delay) {
    begin_kernel_step(kernel);
    if (is_script_ready(kernel)) {
        advance_script(kernel);
        return;
    }
    set_clock(kernel, std::max(kernel.scheduler.standing_time, next_useful_alarm(kernel)) + delay);
    ring_due_alarms(kernel);
}

}  // namespace

u64 steps_taken(const Kernel& kernel) {
    return kernel.hardware.instructions + kernel.scheduler.kernel_steps;
}

u64 clock_readings(const Kernel& kernel) {
    return kernel.scheduler.clock_readings;
}

bool has_timers(const Kernel& kernel) {
    return std::ranges::any_of(kernel.scheduler.alarms,
                               [](const Alarm& one) { return one.kind != Alarm::Kind::Script; });
}

const Turn* current_turn(const Kernel& kernel) {
    if (!kernel.scheduler.turns) return nullptr;
    const std::vector<Turn>& turns = *kernel.scheduler.turns;
    const auto turn = std::ranges::upper_bound(turns, steps_taken(kernel), {}, &Turn::ends_at);
    return turn != turns.end() ? &*turn : nullptr;
}

void begin_kernel_step(Kernel& kernel) {
    if (current_turn(kernel) != nullptr) set_clock(kernel, kernel.scheduler.standing_time);
    kernel.scheduler.kernel_steps++;
}

void nudge_clock(Kernel& kernel) {
    constexpr Nanoseconds nudge = one_second / 1000;
    kernel.scheduler.clock_readings++;
    set_clock(kernel, kernel.scheduler.standing_time + nudge);
}

bool can_clock_step(const Kernel& kernel) {
    return is_script_ready(kernel) || next_useful_alarm(kernel) != never;
}

std::vector<AlarmView> view_alarms(const Kernel& kernel) {
    return transformed(kernel.scheduler.alarms, [](const Alarm& alarm) {
        return AlarmView{alarm.time, alarm.kind == Alarm::Kind::WakeThread ? alarm.owner : Pid{}};
    });
}

Nanoseconds standing_time(const Kernel& kernel) {
    return kernel.scheduler.standing_time;
}

Choice choice_in_force(const Kernel& kernel, const StepPolicy& policy) {
    const Turn* turn = current_turn(kernel);
    if (turn == nullptr) return {};
    return policy.choose().value_or(Choice{turn->thread, turn->reaps, turn->holds, turn->drains, turn->delay});
}

bool step_without_thread(Kernel& kernel, const Choice& choice) {
    if (exists(choice.drains)) {
        begin_kernel_step(kernel);
        if (has_thread(kernel, choice.drains)) drain_oldest_store(kernel, kernel.threads.at(choice.drains));
        return true;
    }
    if (!can_clock_step(kernel)) return false;
    step_clock(kernel, choice.delay);
    return true;
}

void put_child_first(Process& parent, Pid child) {
    const auto found = std::ranges::find(parent.children, child);
    if (found != parent.children.end()) std::rotate(parent.children.begin(), found, found + 1);
}

}  // namespace cutaway::os
