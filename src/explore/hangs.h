// Tells why a run never ends.
#pragma once

#include "inspect/diagnose.h"

namespace cutaway::explore {

// What each thread waits for. A cycle of mutexes comes first.
std::vector<Diagnostic> explain_deadlock(Inspector& inspector);

// For a machine that only goes round the same states from now on.
std::vector<Diagnostic> explain_spin(Inspector& inspector);

}  // namespace cutaway::explore
