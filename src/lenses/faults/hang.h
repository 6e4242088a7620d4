// Tells where the threads are when a run stops before its end.
#pragma once

#include <vector>

#include "inspect/diagnose.h"

namespace cutaway {

// For a machine that is blocked for good: who waits for what, and on which line.
std::vector<Diagnostic> explain_hang(Inspector& inspector);

// For a run that met its limit or was interrupted: what it was doing. Nothing if no thread is left.
std::optional<Diagnostic> explain_cut(Inspector& inspector, Outcome outcome);

// Adds whichever of those two suits the outcome, if either does.
void explain_early_end(Inspector& inspector, Outcome outcome, std::vector<Diagnostic>& diagnostics);

}  // namespace cutaway
