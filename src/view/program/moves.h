// The ways of moving through a run. Each works in both directions, and a step back stops where a step forwards does.
#pragma once

#include "history/writers.h"
#include "view/program/session.h"

namespace cutaway::view {

using answers::Destination;

// A move under way. Each call goes on with it, and gives nothing if it paused before arriving.
using Journey = std::function<std::optional<Destination>(const ShouldPause&)>;

// Where there are no lines these two go by the user's instructions.
Journey step_into(Session& session, const Focus& focus, Direction direction);
Journey step_over(Session& session, const Focus& focus, Direction direction);

Journey step_out(Session& session, const Focus& focus, Direction direction);
Journey step_instruction(Session& session, const Focus& focus, Direction direction);

// One instruction, and then on out of a library, or with `skips_calls` out of any call that it entered.
Journey step_users_instruction(Session& session, const Focus& focus, Direction direction, bool skips_calls);

Journey run_to_any_line(Session& session, const Focus& focus);
Journey run_to_breakpoint(Session& session, const Focus& focus, Direction direction,
                          const std::vector<UserBreakpoint>& breakpoints);

// The end of a file's path is enough here, and no file stands for the one that the focus is in.
Journey run_to_line(Session& session, const Focus& focus, const UserBreakpoint& line);

// To the next instruction that misses the first data cache.
enum class MissesOf : u8 { FirstCache, Coherence };
Journey run_to_miss(Session& session, const Focus& focus, Direction direction, MissesOf kind);

// Backwards, to just before the last write; forwards, to just after the next.
Journey run_to_write(Session& session, const Focus& focus, Direction direction, VirtAddr start, u64 size);
Journey run_to_write(Session& session, const Focus& focus, RegisterName name);

// The addresses at which lines start, in all of the process's own code.
std::vector<Breakpoint> line_breakpoints(Session& session, Pid process);

}  // namespace cutaway::view
