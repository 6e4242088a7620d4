// Makes moves. A thread's first step in a move may be anything. It then runs on for as long as no other thread and no
// handler could tell the difference, and notes what it touches, so that a wrong guess about that comes to light.
#pragma once

#include "explore/knowledge.h"
#include "explore/setup.h"
#include "explore/state.h"

namespace cutaway::explore {

// Two accesses to the same byte, at least one a write, with nothing to order them.
struct Conflict {
    Pid earlier_thread{};
    Touch earlier;
    Pid later_thread{};
    Touch later;
    int signal = 0;  // if the later one is in its handler, which interrupted the earlier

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

    // The state that is left is not one to go on from.
    enum class Cut : u8 { None, Stopped, Instructions, Unsupported };
    Cut cut = Cut::None;
};

class Mover {
public:
    // `should_stop` is asked now and then during a long move.
    Mover(Rig& rig, std::function<bool()> should_stop) : rig_(rig), should_stop_(std::move(should_stop)) {}

    Rig& rig() { return rig_; }
    Effects make(State& state, Move move, const Knowledge& knowledge);

private:
    class Making;

    Rig& rig_;
    std::function<bool()> should_stop_;
    TouchLog touches_;
};

}  // namespace cutaway::explore
