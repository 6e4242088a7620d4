#include "view/program/moves.h"

#include "base/lists.h"
#include "inspect/arguments.h"
#include "inspect/machine_code.h"
#include "view/program/stack.h"

namespace cutaway::view {
namespace {

using Reason = Destination::Reason;

Journey staying(const Focus& focus, Reason reason) {
    return [=](const ShouldPause&) { return Destination{focus.moment, focus.thread.id, reason}; };
}

// Goes by the stops, but never beyond the survey, which it runs on when it has to.
Journey travel(Session& session, const Focus& focus, Direction direction, Stops stops) {
    return [&session, direction, stops = std::move(stops), thread = focus.thread.id,
            position = focus.moment](const ShouldPause& should_pause) mutable -> std::optional<Destination> {
        History& history = session.history();
        const bool is_forwards = direction == Direction::Forwards;
        if (is_forwards && position >= session.last_moment()) session.run_on(should_pause);
        if (is_forwards) stops.bound = session.last_moment();
        history.seek(position);
        const Arrival arrival = history.run(direction, stops, should_pause);
        position = history.now();
        switch (arrival.cause) {
        case StopCause::Paused: return std::nullopt;
        case StopCause::Start: return Destination{position, thread, Reason::Start};
        case StopCause::Bound:
            if (!is_forwards) return Destination{position, thread, Reason::Start};
            if (session.ending() == StopCause::Paused) return std::nullopt;
            return Destination{position, {}, Reason::End};
        default: return Destination{position, arrival.thread};
        }
    };
}

// A move that follows one thread ends where the thread does, and a move back from main's first line goes nowhere.
// A thread that is born or that changes its program has moved too.
Journey follow(Session& session, const Focus& focus, Direction direction, Stops stops) {
    const Pid thread = focus.thread.id;
    const Moment first = session.first_moment();
    if (direction == Direction::Backwards && focus.moment >= first && stops.steps_thread == Pid{}) stops.bound = first;
    stops.accepts = [thread, also = std::move(stops.accepts)](const Arrival& arrival) {
        return arrival.thread == thread && (!also || also(arrival));
    };
    stops.events = [thread, process = focus.process()](const Event& event) {
        if (const auto* fork = event.as<ForkEvent>()) return fork->child_thread == thread;
        if (event.as<Event::ThreadExit>()) return event.thread == thread;
        return event.process == process && (event.as<Event::Exec>() || event.as<ExitStatus>());
    };
    return [&session, thread, from = focus.moment,
            journey = travel(session, focus, direction, std::move(stops))](const ShouldPause& should_pause) {
        std::optional<Destination> destination = journey(should_pause);
        if (!destination) return destination;
        const Moment ended = session.notes().lanes.at(thread).ended;
        if (destination->at > ended && from < ended) destination = {ended, thread, Reason::ThreadEnds};
        return destination;
    };
}

// `next` is asked, where the first journey arrives, for another to follow it. If that one fails, the first stands.
Journey chain(Session& session, Journey first, std::function<Journey(const Focus&)> next) {
    return [&session, first = std::move(first), next = std::move(next), waypoint = std::optional<Destination>(),
            second = Journey()](const ShouldPause& should_pause) mutable {
        if (!waypoint) {
            waypoint = first(should_pause);
            if (!waypoint || waypoint->reason != Reason::Arrived) return waypoint;
            second = next(session.focus(waypoint->at, waypoint->thread));
            if (!second) return waypoint;
        }
        const std::optional<Destination> end = second(should_pause);
        return end && (end->reason == Reason::Start || end->reason == Reason::NotFound) ? waypoint : end;
    };
}

u64 stack_pointer_of(const Session& session, Pid thread) {
    return view_thread(session.kernel(), thread).registers[Rsp];
}

// The addresses at which lines start in the functions of these calls.
std::vector<Breakpoint> lines_of_calls(Session& session, Pid process, std::span<const Call> calls) {
    std::set<const Symbol*> functions;
    for (const Call& call : calls) {
        functions.insert(call.place.function());
    }
    return filtered(line_breakpoints(session, process), [&](const Breakpoint& line) {
        return functions.contains(session.inspector().locate(line.process, line.address).function());
    });
}

// Every `ret` in the process's own code.
std::set<VirtAddr> find_returns(Session& session, Pid process) {
    std::set<VirtAddr> returns;
    for (const LoadedCode& code : loaded_code(session.inspector(), process)) {
        for (const Symbol& function : code.binary->symbols().functions()) {
            scan_function(*code.binary, function, code.bias, [&](const ScannedInstruction& instruction) {
                if (instruction.is_return()) returns.insert(instruction.address);
                return true;
            });
        }
    }
    return returns;
}

Journey arriving_astray(Journey journey) {
    return [journey = std::move(journey)](const ShouldPause& should_pause) {
        std::optional<Destination> destination = journey(should_pause);
        if (destination && destination->reason == Reason::Arrived) destination->reason = Reason::Astray;
        return destination;
    };
}

// Forwards by the stops, or to just after a `ret` whose address has been overwritten. It looks at every return, which
// makes it slow.
Journey follow_every_return(Session& session, const Focus& focus, Stops stops) {
    const std::set<VirtAddr> returns = find_returns(session, focus.process());
    const auto is_about_to_stray = [&session, returns](const ThreadView& thread) {
        if (!returns.contains(thread.registers.rip)) return false;
        // A function may well start just after a call, if that call never returns. But no true return leads there.
        const CodePlace target =
            session.inspector().locate(thread.process, read_return_address(session.inspector(), thread));
        const bool enters_function = target.is_users() && target.function()->start == target.address;
        return enters_function || find_calls(session.inspector(), thread, 1)[0].returns_astray;
    };
    const auto take_stray_return = [&session, is_about_to_stray](const Focus& there) {
        if (!is_about_to_stray(there.thread)) return Journey();
        return arriving_astray(step_instruction(session, there, Direction::Forwards));
    };
    if (Journey at_once = take_stray_return(session.focus(focus.moment, focus.thread.id))) return at_once;

    stops.accepts = [&session, is_about_to_stray, wanted = stops](const Arrival& arrival) {
        const ThreadView thread = view_thread(session.kernel(), arrival.thread);
        if (is_about_to_stray(thread)) return true;
        return contains(wanted.breakpoints, Breakpoint{arrival.process, thread.registers.rip}) &&
               wanted.accepts(arrival);
    };
    for (const VirtAddr address : returns) {
        stops.breakpoints.push_back({focus.process(), address});
    }
    return chain(session, follow(session, focus, Direction::Forwards, std::move(stops)), take_stray_return);
}

// Whether the call is still on the thread's stack at that moment, with no return address overwritten up to there.
bool is_intact(Session& session, Moment moment, Pid thread, const Call& call) {
    const Focus there = session.focus(moment, thread);
    if (there.thread.id != thread) return false;
    return std::ranges::any_of(find_calls(session.inspector(), there.thread), [&](const Call& other) {
        return other.activation.frame_address == call.activation.frame_address &&
               other.place.function() == call.place.function() && !other.returns_astray;
    });
}

// Stops in a call and in its callers are never met if a return goes astray. So this sets out at full speed, and
// whenever it halts without having arrived, it looks for the call. If that is gone, it starts again with more care.
Journey follow_call(Session& session, const Focus& focus, const Call& call, const Stops& stops) {
    if (call.returns_astray) return follow_every_return(session, focus, stops);
    return [&session, focus, call, stops, quick = follow(session, focus, Direction::Forwards, stops),
            careful = Journey()](const ShouldPause& should_pause) mutable {
        if (careful) return careful(should_pause);
        const std::optional<Destination> destination = quick(should_pause);
        if (destination && destination->reason == Reason::Arrived) return destination;
        const Moment reached = destination ? destination->at : session.history().now();
        if (is_intact(session, reached, focus.thread.id, call)) return destination;
        session.history().seek(focus.moment);
        careful = follow_every_return(session, focus, stops);
        return careful(should_pause);
    };
}

// An overwritten return address no longer says where the call was made. The instruction before its first one does.
Journey go_back_through_entry(Session& session, const Focus& focus, const Call& call) {
    const Symbol* function = call.place.function();
    if (function == nullptr) return staying(focus, Reason::NotFound);
    Stops stops{.breakpoints = {{focus.process(), VirtAddr(function->start.value + bias_of(call))}}};
    stops.accepts = [&session, slot = call.activation.frame_address.value - focus.word_size()](const Arrival& arrival) {
        return stack_pointer_of(session, arrival.thread) == slot;
    };
    const auto step_back = [&session](const Focus& entry) {
        return step_instruction(session, entry, Direction::Backwards);
    };
    return chain(session, follow(session, focus, Direction::Backwards, std::move(stops)), step_back);
}

// Where a move finds itself in a caller: at the return address, or going backwards, at the call just before it.
std::vector<Breakpoint> places_in_caller(const Focus& focus, VirtAddr return_address, Direction direction) {
    constexpr unsigned longest_call = 8;
    if (direction == Direction::Forwards) return {{focus.process(), return_address}};
    std::vector<Breakpoint> places;
    for (unsigned back = 1; back <= longest_call; back++) {
        places.push_back({focus.process(), return_address - back});
    }
    return places;
}

// Forwards to just after the first of the calls is over, or back to the instruction that made it.
Journey leave(Session& session, const Focus& focus, Direction direction, std::span<const Call> calls) {
    const Call& call = calls[0];
    const unsigned program_counter = numbering_of(focus.thread.registers.mode).program_counter;
    if (!call.unwound || !call.unwound->caller[program_counter]) return staying(focus, Reason::NotFound);
    const VirtAddr return_address(*call.unwound->caller[program_counter]);

    Stops stops;
    stops.accepts = [&session, frame = call.unwound->frame_address.value](const Arrival& arrival) {
        return stack_pointer_of(session, arrival.thread) >= frame;
    };
    if (direction == Direction::Forwards) {
        // longjmp and exceptions use no return address, but they too come to a line of some caller.
        stops.breakpoints = lines_of_calls(session, focus.process(), calls.subspan(1));
        stops.breakpoints.push_back({focus.process(), return_address});
        return follow_call(session, focus, call, stops);
    }
    if (call.returns_astray) return go_back_through_entry(session, focus, call);
    stops.breakpoints = places_in_caller(focus, return_address, direction);
    return follow(session, focus, direction, std::move(stops));
}

bool is_library(const Call& call) {
    return call.place.function() != nullptr && !call.is_users();
}

// `search` asks again about the process or thread that the last try had reached.
Journey search_back(Session& session, const Focus& focus,
                    std::function<Writer(const Writer&, const ShouldPause&)> search) {
    return [&session, search = std::move(search), position = focus.moment,
            writer = Writer{.process = focus.process(), .thread = focus.thread.id},
            focus](const ShouldPause& should_pause) mutable -> std::optional<Destination> {
        session.history().seek(position);
        writer = search(writer, should_pause);
        position = session.history().now();
        if (writer.kind == Writer::Kind::Unfinished) return std::nullopt;
        if (writer.kind == Writer::Kind::Loader) return Destination{focus.moment, focus.thread.id, Reason::Loader};
        return Destination{position, writer.thread};
    };
}

}  // namespace

std::vector<Breakpoint> line_breakpoints(Session& session, Pid process) {
    std::vector<Breakpoint> breakpoints;
    for (const LoadedCode& code : loaded_code(session.inspector(), process)) {
        for (const Statement& start : session.line_starts(*code.binary)) {
            breakpoints.push_back({process, code.place(start.address)});
        }
    }
    return breakpoints;
}

Journey step_instruction(Session& session, const Focus& focus, Direction direction) {
    return follow(session, focus, direction, {.steps_thread = focus.thread.id});
}

Journey step_users_instruction(Session& session, const Focus& focus, Direction direction, bool skips_calls) {
    const std::vector<Call> before = find_calls(session.inspector(), focus.thread, 1);
    const VirtAddr frame = before[0].activation.frame_address;
    const auto leave_callee = [&session, direction, skips_calls, frame](const Focus& there) {
        const std::vector<Call> calls = find_calls(session.inspector(), there.thread);
        const size_t users = users_call(calls);
        if (users > 0 && is_library(calls[0]))
            return leave(session, there, direction, std::span(calls).subspan(users - 1));
        if (!skips_calls || calls[0].activation.frame_address >= frame || calls[0].returns_astray) return Journey();
        return leave(session, there, direction, calls);
    };
    return chain(session, step_instruction(session, focus, direction), leave_callee);
}

Journey run_to_any_line(Session& session, const Focus& focus) {
    Stops stops{.breakpoints = line_breakpoints(session, focus.process())};
    for (Breakpoint& line : stops.breakpoints) {
        line.process = {};
    }
    stops.accepts = [&session](const Arrival& arrival) {
        const VirtAddr address = view_thread(session.kernel(), arrival.thread).registers.rip;
        const CodePlace place = session.inspector().locate(arrival.process, address);
        return place.binary != nullptr && !place.binary->is_system_library() &&
               std::ranges::binary_search(session.line_starts(*place.binary), place.address, {}, &Statement::address);
    };
    return travel(session, focus, Direction::Forwards, std::move(stops));
}

Journey step_into(Session& session, const Focus& focus, Direction direction) {
    Stops stops{.breakpoints = line_breakpoints(session, focus.process())};
    if (stops.breakpoints.empty()) return step_users_instruction(session, focus, direction, false);
    return follow(session, focus, direction, std::move(stops));
}

Journey step_over(Session& session, const Focus& focus, Direction direction) {
    if (line_breakpoints(session, focus.process()).empty())
        return step_users_instruction(session, focus, direction, true);
    const std::vector<Call> calls = find_calls(session.inspector(), focus.thread);
    const bool is_forwards = direction == Direction::Forwards;
    if (!calls.back().unwound || (calls.back().returns_astray && !is_forwards))
        return step_into(session, focus, direction);

    // Only the functions on the stack need breakpoints, so the calls that are stepped over run at full speed.
    const size_t index = users_call(calls);
    const std::vector<Breakpoint> lines = lines_of_calls(session, focus.process(), calls);
    const auto is_at_line = [lines](const ThreadView& thread) {
        return contains(lines, Breakpoint{thread.process, thread.registers.rip});
    };
    Stops stops{.breakpoints = lines};
    stops.accepts = [&session, is_at_line, frame = calls[index].activation.frame_address](const Arrival& arrival) {
        const ThreadView thread = view_thread(session.kernel(), arrival.thread);
        const VirtAddr reached = unwind_stack(session.inspector(), thread, 1)[0].frame_address;
        return is_at_line(thread) ? reached >= frame : reached > frame;
    };

    // In f(1) + f(2), the second call has its frame where the first had. So the move halts in the caller on its way,
    // and goes on over the rest of the caller's line.
    if (index + 1 < calls.size() && calls[index + 1].is_users()) {
        extend(stops.breakpoints, places_in_caller(focus, calls[index + 1].activation.address + 1, direction));
    }
    const auto go_on_in_caller = [&session, is_at_line, direction](const Focus& there) {
        const bool is_in_users_code = find_calls(session.inspector(), there.thread, 1)[0].is_users();
        return is_at_line(there.thread) || !is_in_users_code ? Journey() : step_over(session, there, direction);
    };
    return chain(
        session,
        is_forwards ? follow_call(session, focus, calls[index], stops) : follow(session, focus, direction, stops),
        go_on_in_caller);
}

Journey step_out(Session& session, const Focus& focus, Direction direction) {
    const std::vector<Call> calls = find_calls(session.inspector(), focus.thread);
    return leave(session, focus, direction, std::span(calls).subspan(std::max<size_t>(users_call(calls), 1) - 1));
}

Journey run_to_breakpoint(Session& session, const Focus& focus, Direction direction,
                          const std::vector<UserBreakpoint>& breakpoints) {
    std::map<VirtAddr, CodeOrigin> places;
    const auto add = [&](VirtAddr address) {
        places[address] = code_origin(session.kernel(), focus.process(), address);
    };
    const std::vector<LoadedCode> all_code = loaded_code(session.inspector(), focus.process());
    for (const UserBreakpoint& wanted : breakpoints) {
        if (wanted.file.empty()) add(VirtAddr(wanted.place));
        for (const LoadedCode& code : all_code) {
            // A line without code stands for the next that has some.
            std::multimap<u64, LinkAddr> later;
            for (const Statement& start : session.line_starts(*code.binary)) {
                if (start.line.file == wanted.file && start.line.line >= wanted.place) {
                    later.emplace(start.line.line, start.address);
                }
            }
            for (const auto& [line, address] : later) {
                if (line == later.begin()->first) add(code.place(address));
            }
        }
    }

    Stops stops;
    for (const auto& [address, origin] : places) {
        stops.breakpoints.push_back({.address = address});
    }
    // Another process may have other code at the same address.
    stops.accepts = [&session, places](const Arrival& arrival) {
        const VirtAddr address = view_thread(session.kernel(), arrival.thread).registers.rip;
        return code_origin(session.kernel(), arrival.process, address) == places.at(address);
    };
    const Moment first = session.first_moment();
    if (direction == Direction::Backwards && focus.moment >= first) stops.bound = first;
    return travel(session, focus, direction, std::move(stops));
}

Journey run_to_line(Session& session, const Focus& focus, const UserBreakpoint& line) {
    const std::optional<SourceLine> here = find_calls(session.inspector(), focus.thread, 1)[0].line();
    const std::string ending = line.file.empty() && here ? std::string(here->file) : line.file;
    const auto is_meant = [&](std::string_view file) { return file == ending || file.ends_with('/' + ending); };
    if (here && is_meant(here->file) && here->line == line.place) return staying(focus, Reason::Arrived);
    for (const LoadedCode& code : loaded_code(session.inspector(), focus.process())) {
        for (const Statement& start : session.line_starts(*code.binary)) {
            if (!is_meant(start.line.file)) continue;
            return run_to_breakpoint(session, focus, Direction::Forwards, {{std::string(start.line.file), line.place}});
        }
    }
    return staying(focus, Reason::NotFound);
}

// The count of misses only grows, so the step that changes it is found by doubling the distance and then halving it.
Journey run_to_miss(Session& session, const Focus& focus, Direction direction, MissesOf kind) {
    return [&session, focus, direction, kind](const ShouldPause& /*should_pause*/) {
        const auto misses_at = [&](Moment moment) {
            session.history().seek(moment);
            const Costs totals = session.inspector().hardware().totals();
            return kind == MissesOf::Coherence ? totals.coherence_misses : totals.cache_misses[L1d];
        };
        const bool is_forwards = direction == Direction::Forwards;
        const Moment origin = is_forwards ? std::min(focus.moment + 1, session.last_moment()) : focus.moment;
        const Moment room = is_forwards ? session.last_moment() - origin : origin;
        const u64 misses = misses_at(origin);
        const auto differs = [&](Moment away) {
            return misses_at(is_forwards ? origin + away : origin - away) != misses;
        };

        Moment same = 0;
        Moment changed = std::min<Moment>(64, room);
        while (!differs(changed)) {
            if (changed == room) return Destination{focus.moment, focus.thread.id, Reason::NotFound};
            same = std::exchange(changed, std::min(8 * changed, room));
        }
        while (changed - same > 1) {
            const Moment middle = same + (changed - same) / 2;
            (differs(middle) ? changed : same) = middle;
        }
        return Destination{is_forwards ? origin + same : origin - changed};
    };
}

Journey run_to_write(Session& session, const Focus& focus, Direction direction, VirtAddr start, u64 size) {
    if (direction == Direction::Backwards) {
        return search_back(session, focus,
                           [&session, start, size](const Writer& last, const ShouldPause& should_pause) {
                               return find_writer(session.history(), last.process, start, size, should_pause);
                           });
    }
    const Journey journey = travel(session, focus, direction, {.watchpoints = {{focus.process(), start, size}}});
    return [journey, focus](const ShouldPause& should_pause) {
        const std::optional<Destination> found = journey(should_pause);
        const bool is_never = found && found->reason == Reason::End;
        return is_never ? Destination{focus.moment, focus.thread.id, Reason::NotFound} : found;
    };
}

Journey run_to_write(Session& session, const Focus& focus, RegisterName name) {
    return search_back(session, focus, [&session, name](const Writer& last, const ShouldPause& should_pause) {
        return find_writer(session.history(), last.thread, name, should_pause);
    });
}

}  // namespace cutaway::view
