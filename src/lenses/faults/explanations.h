// Why a run went wrong: it crashed, hung, or was cut short.
#pragma once

#include <vector>

#include "inspect/diagnose.h"

namespace cutaway {

// crash.cpp

// These tell why a thread cannot go on. Each must be asked while its process is still whole.
Diagnostic explain_fault(Inspector& inspector, const FaultEvent& fault);
// For a fault that is past, with the thread as it was then.
Diagnostic explain_fault(Inspector& inspector, const FaultEvent& fault, const ThreadView& thread);
Diagnostic explain_abort(Inspector& inspector, const ThreadView& thread);
Diagnostic explain_fatal_signal(Inspector& inspector, const SignalEvent& signal);
Diagnostic explain_lack_of_memory(Inspector& inspector, Pid thread);
Diagnostic explain_missing_call(Inspector& inspector, const SystemCallEvent& call);

// misalignment.cpp

// Fills in the story of a diagnosis that has its access and instruction.
void explain_misalignment(Inspector& inspector, const ThreadView& thread, const std::vector<Activation>& stack,
                          Diagnostic& result);

// hang.cpp

// For a machine that is blocked for good: who waits for what, and on which line.
std::vector<Diagnostic> explain_hang(Inspector& inspector);

// Adds that for a run that is blocked for good, and what it was doing for one that was cut short.
void explain_early_end(Inspector& inspector, Outcome outcome, std::vector<Diagnostic>& diagnostics);

}  // namespace cutaway
