// What a move has brought to light.
#pragma once

#include "explore/footprint.h"
#include "explore/knowledge.h"

namespace cutaway::explore {

// Two accesses to the same byte, at least one a write, neither of which happens before the other.
struct Conflict {
    Pid earlier_thread{};
    WordAccess earlier;
    Pid later_thread{};
    WordAccess later;
    int signal = 0;  // if the later one is in its handler, which interrupted the earlier
    VirtAddr frame;  // of that handler; it tells one caller of the interrupted function from another

    u64 key() const;
};

struct Incident {
    enum class Kind : u8 { Crash, Unsupported, HandlerJump, FailedStart };

    Kind kind = Kind::Crash;
    Pid thread{};
    u64 step = 0;
    int signal = 0;
    CodeOrigin from;
    CodeOrigin to;   // of a jump or call that the program's own code makes
    VirtAddr stack;  // of a crash; it tells one failed assertion from another

    u64 key() const;
};

struct Effects {
    Knowledge learned;  // only what is new
    std::vector<Conflict> conflicts;
    std::vector<Incident> incidents;

    // Why the move was cut short. The search cannot go on from the state that such a move leaves.
    enum class Cut : u8 { None, Stopped, Instructions, Unsupported };
    Cut cut = Cut::None;
};

}  // namespace cutaway::explore
