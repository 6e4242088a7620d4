// Puts what the search found into the terms of the user's program.
#pragma once

#include "explore/mover.h"
#include "inspect/diagnose.h"
#include "inspect/inspector.h"
#include "inspect/variable_names.h"

namespace cutaway::explore {

// hangs.cpp

// What each thread waits for. A cycle of mutexes comes first.
std::vector<Diagnostic> explain_deadlock(Inspector& inspector);

// For a machine that only goes round the same states from now on.
std::vector<Diagnostic> explain_spin(Inspector& inspector);

// signal_safety.cpp

// The name of the function, if the jump is such a call.
std::optional<std::string> unsafe_function(Inspector& inspector, const Incident& jump);

// The thread is about to make the call.
Diagnostic explain_unsafe_call(Inspector& inspector, const ThreadView& thread, const Incident& jump);

}  // namespace cutaway::explore
