// A run is a row of steps. Most are instructions; the others are the kernel's. Each has one number, whatever is
// watching and however the run is cut, so a number is enough to name a state of the whole machine.
#pragma once

#include <variant>

#include "kernel/events.h"
#include "kernel/step.h"

namespace cutaway {

// How many steps have been taken. "The step at m" leads from moment m to m + 1. An instruction that faults takes a
// step, and once its page is repaired, another.
using Moment = u64;
constexpr Moment end_of_time = ~Moment{0};

// Something that happened in the step at `moment`.
struct Event {
    struct CallMade {
        SystemCallEvent call;
        bool is_missing = false;  // Cutaway lacks it
    };
    struct CallReturned {
        std::string_view name;
        u64 number = 0;
        SystemCallResult result;
    };
    struct Output {
        StandardStream stream = StandardStream::Output;
        u64 offset = 0;  // in History::output()
        u64 size = 0;
    };
    struct Exec {};
    struct ThreadExit {};
    struct Reap {
        Pid child{};
    };
    struct Switch {};

    Moment moment = 0;
    Pid process{};  // to which it happened; for a fork or a reap, the parent
    Pid thread{};   // 0 when it is no one thread's
    std::variant<CallMade, CallReturned, Output, ForkEvent, Exec, ThreadExit, ExitStatus, Reap, Switch, SignalEvent,
                 FaultEvent, PageFaultEvent, MappingEvent>
        what;

    template <typename Kind>
    const Kind* as() const {
        return std::get_if<Kind>(&what);
    }
};

}  // namespace cutaway
