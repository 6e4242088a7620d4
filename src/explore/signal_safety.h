// Finds handlers' calls to functions that are not async-signal-safe.
#pragma once

#include "explore/mover.h"
#include "inspect/diagnose.h"

namespace cutaway::explore {

// The name of the function, if the jump is such a call.
std::optional<std::string> unsafe_function(Inspector& inspector, const Incident& jump);

// The thread is about to make the call.
Diagnostic explain_unsafe_call(Inspector& inspector, const ThreadView& thread, const Incident& jump);

}  // namespace cutaway::explore
