// The sequential prefix of a run: up to the first fork, thread, timer or wait. Until then there is nothing to choose,
// so the search and every schedule begin where it ends.
#pragma once

#include "explore/mover.h"

namespace cutaway::explore {

struct Prefix {
    State root;
    Effects effects;
    bool is_endless = false;  // the program came back to an earlier state
    Tail errors;
};

Prefix run_prefix(Mover& mover);

}  // namespace cutaway::explore
