// A schedule as people pass it around: "10:write.2,11,10=4f1cv3". It names where each thread is set aside, rather than
// counting instructions, so it fits under another environment too.
//
//   schedule = ["tty,"] ["atomics,"] segment {"," segment} ["=" checksum ["v" EDITION]]
//   segment  = "t" ["+" NANOSECONDS] | THREAD "d" ["." COUNT]
//            | THREAD ["h"] ["+" CHILD] [(":" CALL | "@" OFFSET) ["." COUNT]]
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/types.h"
#include "kernel/options.h"

namespace cutaway::explore {

// A thread runs until it is about to make a call or to run an instruction, or else until it blocks or ends.
struct Segment {
    Pid thread{};  // 0 lets time pass, up to the next alarm
    Pid reaps{};   // the child that its wait finds
    std::string call;
    std::optional<u64> offset;  // of the instruction, in its file
    u64 count = 1;              // it stops when it gets there for this time, counted from 1

    bool holds = false;     // the store of its first instruction stays in its buffer
    u64 drains = 0;         // it does not run, but so many of its buffered stores reach memory
    Nanoseconds delay = 0;  // time passes this far beyond the alarm

    static constexpr u64 all_stores = ~u64{0};

    bool has_stop() const { return !call.empty() || offset; }
};

struct Schedule {
    bool has_terminal_output = false;
    bool has_atomic_marks = false;  // its offsets are those of sources that were compiled with the marks
    std::vector<Segment> segments;
    std::optional<u16> checksum;  // a check on what the run has done by the end of the last segment

    // The kernel that it was found on. A checksum without an edition is from the first.
    KernelEdition edition = latest_edition;
};

std::string to_text(const Schedule& schedule);

// Throws an Error that names the faulty part.
Schedule parse_schedule(std::string_view text);

}  // namespace cutaway::explore
