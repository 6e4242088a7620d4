#include "explore/choices.h"

#include <csignal>
#include <ranges>
#include <utility>

#include "explore/early_calls.h"
#include "explore/twins.h"

namespace cutaway::explore {
namespace {

bool is_at_choice(const State& state, Pid thread) {
    const auto notes = state.notes.find(thread);
    return notes != state.notes.end() && notes->second.is_at_choice;
}

// If no load can pass the oldest store, the thread may as well wait until that has drained; see store_order.h.
bool waits_for_its_buffer(const Kernel& kernel, const Knowledge& knowledge, const Rules& rules, Pid thread) {
    const std::span<const BufferedStore> stores = buffered_stores(kernel, thread);
    if (stores.empty()) return false;
    const auto is_fenced = [&](const BufferedStore& store) { return rules.fences.contains(store.site); };
    if (!knowledge.passed_stores.contains(stores.front().site) || std::ranges::any_of(stores, is_fenced)) return true;

    // Each of the library's known calls has a locked instruction.
    const VirtAddr next = registers_of(kernel, thread).rip;
    return os::must_drain_first(kernel, thread) ||
           knowledge.library.has_entry_point(kernel, process_of(kernel, thread), next);
}

bool may_hold(const Kernel& kernel, const Knowledge& knowledge, const Rules& rules, Pid thread) {
    if (!rules.holds_stores || !buffered_stores(kernel, thread).empty()) return false;
    const VirtAddr next = registers_of(kernel, thread).rip;
    const bool is_passed = knowledge.passed_stores.contains(next) && !rules.fences.contains(next);
    return (is_passed || knowledge.unlocked_updates.contains(next)) &&
           os::next_step_of(kernel, thread).kind == NextStep::Kind::Instruction;
}

std::optional<Choices> early_stream_call(const State& state, const Knowledge& knowledge, Host& host, Pid thread) {
    const Kernel& kernel = state.kernel();
    const Pid process = process_of(kernel, thread);
    const std::optional<os::StreamUse> use = os::coming_stream_use(kernel, host, thread, knowledge.about(process));
    if (!use || !can_be_early(state, knowledge, thread, *use)) return std::nullopt;
    return Choices{{{thread}}, true, {.any_descriptor_will_do = contends_for_descriptors(state, *use)}};
}

// A signal that a whole process gets, and dies of, does the same whichever thread takes it. So the oldest does.
bool leaves_signal_to_older(const Kernel& kernel, Pid thread) {
    const NextStep next = os::next_step_of(kernel, thread);
    if (next.signal != SIGKILL && next.signal != SIGTERM && next.signal != SIGINT) return false;
    const auto takes_it_too = [&](Pid other) {
        return other < thread && os::next_step_of(kernel, other).signal == next.signal;
    };
    return os::only_kill(kernel, next.process, os::signal_bit(next.signal)) &&
           std::ranges::any_of(threads_of(kernel, next.process), takes_it_too);
}

void add_moves_of(Pid thread, const Kernel& kernel, Host& host, std::vector<Move>& moves) {
    const std::vector<Pid> children = os::children_to_choose_from(kernel, host, thread);
    if (children.empty()) moves.push_back({thread});
    for (const Pid child : children) {
        moves.push_back({thread, child});
    }
}

// Threads that are about to wait must really do so before the machine counts as idle, or as deadlocked. If nothing can
// ever wake them, their order does not matter.
void let_waiters_sleep(Choices& choices, bool can_clock_step) {
    choices.is_reduced = !can_clock_step;
    if (choices.is_reduced) choices.waiters.resize(1);
    for (const Pid waiter : std::exchange(choices.waiters, {})) {
        choices.moves.push_back({waiter});
    }
}

}  // namespace

Choices find_choices(const State& state, const Knowledge& knowledge, const Rules& rules, Host& host) {
    const Kernel& kernel = state.kernel();
    std::vector<Pid> ready = ready_threads(kernel);
    std::ranges::sort(ready);

    // The youngest comes first, so that a child which only exits is gone before the next is made.
    for (const Pid thread : std::views::reverse(ready)) {
        if (!is_at_choice(state, thread)) return {{{thread}}, true};
    }
    Choices choices;
    for (const Pid thread : ready) {
        if (waits_for_its_buffer(kernel, knowledge, rules, thread) || leaves_signal_to_older(kernel, thread)) continue;
        const std::optional<LibraryCall> call = knowledge.library.coming_call(kernel, host, thread);
        if (call && can_be_early(state, knowledge, host, thread, *call)) return {{{thread}}, true};
        if (auto early = call ? std::nullopt : early_stream_call(state, knowledge, host, thread)) return *early;
        if (rules.uses_symmetry && has_older_twin(state, knowledge, thread)) {
            choices.guesses.twins_are_alike = true;
            continue;
        }
        if (call && would_wait(kernel, host, thread, *call) && are_calls_undisturbed(state, knowledge, thread)) {
            choices.waiters.push_back(thread);
            continue;
        }
        add_moves_of(thread, kernel, host, choices.moves);
        if (may_hold(kernel, knowledge, rules, thread)) choices.moves.push_back({.thread = thread, .holds = true});
    }
    for (const Pid thread : rules.holds_stores && !ready.empty() ? thread_ids(kernel) : std::vector<Pid>()) {
        if (!buffered_stores(kernel, thread).empty()) choices.moves.push_back({.drains = thread});
    }

    const bool can_clock_step = os::can_clock_step(kernel);
    if (choices.moves.empty() && !choices.waiters.empty() && (knowledge.clock_waits || !can_clock_step))
        let_waiters_sleep(choices, can_clock_step);
    choices.holds_back_clock = can_clock_step && knowledge.clock_waits && !choices.moves.empty();
    if (can_clock_step && !choices.holds_back_clock) choices.moves.emplace_back();
    return choices;
}

}  // namespace cutaway::explore
