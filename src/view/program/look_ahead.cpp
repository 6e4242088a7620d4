#include "view/program/look_ahead.h"

#include <algorithm>

#include "base/lists.h"
#include "view/program/moves.h"

namespace cutaway::view {
namespace {

using Fate = ComingAccess::Fate;

// Notes the accesses of one instruction.
class AccessWatcher : public Observer {
public:
    CpuInterests interests() const override { return {.instructions = true, .accesses = true}; }
    void on_instruction(VirtAddr /*address*/, unsigned size) override { length = size; }
    void on_access(const DataAccess& access) override {
        const bool follows_access = !seen.empty() && seen.back().fate == Fate::Done;
        if (!follows_access || !is_repeat(seen.back().access, access)) seen.push_back({.access = access});
    }

    void on_exception(const ExceptionEvent& event) override {
        const Stop& stop = event.stop;
        if (stop.reason != StopReason::PageFault && stop.size == 0) return;  // no address is to blame
        const DataAccess access = {.address = stop.address, .size = std::max<u8>(stop.size, 1), .access = stop.access};
        seen.push_back({.access = access, .fate = Fate::Repaired});
    }

    void on_fault(const FaultEvent& /*fault*/) override {
        if (!seen.empty()) seen.back().fate = Fate::Refused;
    }

    unsigned length = 0;
    std::vector<ComingAccess> seen;
};

bool runs_instruction(const History& history, Pid thread) {
    return history.next_step().kind == NextStep::Kind::Instruction && history.next_step().thread == thread;
}

// A thread that has a core goes on as soon as that core has its next turn.
bool pass_other_turns(Session& session, const Focus& focus) {
    constexpr Moment longest_wait = 1 << 22;
    History& history = session.history();
    const Pid thread = focus.thread.id;
    if (history.next_step().thread == thread ||
        std::ranges::count(view_cores(session.kernel()), thread, &CoreView::thread) == 0)
        return false;
    if (os::next_step_of(session.kernel(), thread).kind != NextStep::Kind::Instruction) return false;
    const Stops stops = {.breakpoints = {{focus.process(), registers_of(session.kernel(), thread).rip}},
                         .accepts = [thread](const Arrival& arrival) { return arrival.thread == thread; },
                         .bound = std::min(session.last_moment(), history.now() + longest_wait)};
    history.run(Direction::Forwards, stops);
    return runs_instruction(history, thread);
}

// Takes one step, which is an instruction of the thread.
std::vector<ComingAccess> watch_instruction(Session& session, const Focus& focus) {
    const Moment moment = session.history().now();
    const CpuState before = registers_of(session.kernel(), focus.thread.id);
    AccessWatcher watcher;
    session.history().observe(moment + 1, watcher);
    for (ComingAccess& coming : watcher.seen) {
        coming.moment = moment;
        coming.instruction = before.rip;
        coming.instruction_length = watcher.length;
        coming.segment = find_segment(session.inspector(), focus.process(), before, coming.access.address);
    }
    return watcher.seen;
}

// The signal of a fault is delivered in the very next step.
std::optional<ComingAccess> access_just_refused(Session& session, const Focus& focus) {
    if (!focus.thread.has_faulted || focus.moment == 0) return std::nullopt;
    session.history().seek(focus.moment - 1);
    std::vector<ComingAccess> made;
    if (runs_instruction(session.history(), focus.thread.id)) made = watch_instruction(session, focus);
    session.history().seek(focus.moment);
    return !made.empty() && made.back().fate == Fate::Refused ? std::optional(made.back()) : std::nullopt;
}

}  // namespace

bool is_repeat(const CpuObserver::DataAccess& earlier, const CpuObserver::DataAccess& later) {
    return earlier.address == later.address && earlier.size == later.size && earlier.access == later.access;
}

std::vector<ComingAccess> look_ahead(Session& session, const Focus& focus, size_t most) {
    constexpr Moment furthest_look = 200;
    History& history = session.history();
    const std::vector<Breakpoint> lines = line_breakpoints(session, focus.process());
    std::vector<ComingAccess> seen;
    bool follows_others = false;
    for (Moment steps = 0; steps < furthest_look && history.now() < session.last_moment() && seen.size() < most;
         steps++) {
        if (!runs_instruction(history, focus.thread.id)) {
            follows_others = true;
            if (!pass_other_turns(session, focus)) break;
        }
        const Breakpoint here = {focus.process(), registers_of(session.kernel(), focus.thread.id).rip};
        const bool has_made_access = !seen.empty() && seen.back().fate == Fate::Done;
        if (has_made_access && std::ranges::binary_search(lines, here)) break;
        for (const ComingAccess& coming : watch_instruction(session, focus)) {
            seen.push_back(coming);
            seen.back().follows_others = follows_others;
        }
    }
    history.seek(focus.moment);
    return seen;
}

std::optional<ComingAccess> access_of_interest(Session& session, const Focus& focus) {
    constexpr size_t most_in_a_line = 16;
    if (const std::optional<ComingAccess> refused = access_just_refused(session, focus)) return refused;

    const Breakpoint here = {focus.process(), focus.thread.registers.rip};
    const bool starts_line = std::ranges::binary_search(line_breakpoints(session, focus.process()), here);
    std::vector<ComingAccess> coming = look_ahead(session, focus, most_in_a_line);
    std::erase_if(coming, [&](const ComingAccess& one) {
        return one.access.access == Access::Execute && one.fate == Fate::Repaired && one.moment != focus.moment;
    });
    if (coming.empty()) return std::nullopt;
    if (!starts_line) return coming.front();
    const auto interest = [](const ComingAccess& one) {
        return std::pair(one.fate == Fate::Refused, one.fate == Fate::Repaired || one.segment);
    };
    return *std::ranges::max_element(coming, {}, interest);
}

std::vector<CpuObserver::DataAccess> next_accesses(Session& session, const Focus& focus) {
    constexpr size_t enough_after_faults = 10;  // each lane of a gather may fault
    std::vector<ComingAccess> coming = look_ahead(session, focus, enough_after_faults);
    std::erase_if(coming, [](const ComingAccess& one) { return one.fate == Fate::Repaired; });
    if (coming.empty()) return {{.address = focus.thread.registers.rip, .size = 1}};

    const ComingAccess first = coming.front();
    std::erase_if(coming, [&](const ComingAccess& one) {
        return one.moment != first.moment || one.access.size != first.access.size ||
               one.access.access != first.access.access;
    });
    return transformed(coming, &ComingAccess::access);
}

}  // namespace cutaway::view
