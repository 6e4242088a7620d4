// Makes moves. A thread's first step in a move may be anything: it is the step that the search has chosen. The thread
// then runs on for as long as no other thread and no handler could tell the difference. Its accesses are logged, so
// that a wrong guess about that comes to light.
#pragma once

#include "explore/effects.h"
#include "explore/setup.h"
#include "explore/state.h"

namespace cutaway::explore {

class Mover {
public:
    // `should_stop` is asked now and then during a long move.
    Mover(Runner& runner, std::function<bool()> should_stop) : runner_(runner), should_stop_(std::move(should_stop)) {}

    Runner& runner() { return runner_; }
    Effects make(State& state, Move move, const Knowledge& knowledge);

private:
    Runner& runner_;
    std::function<bool()> should_stop_;
    AccessLog log_;  // kept from move to move, to save allocating it
};

struct Prefix {
    State root;
    Effects effects;
    bool is_endless = false;  // the program came back to an earlier state
    Tail errors;
};

Prefix run_prefix(Mover& mover);

}  // namespace cutaway::explore
