// The start of a run, up to the first fork, thread, timer or wait. Until then there is nothing to choose, so the search
// and every schedule begin where it ends.
#pragma once

#include "explore/mover.h"

namespace cutaway::explore {

struct Opening {
    State root;
    Effects effects;
    bool is_endless = false;  // the program came back to an earlier state
    Tail errors;
};

Opening run_opening(Mover& mover);

}  // namespace cutaway::explore
