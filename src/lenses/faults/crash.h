// Tells why a thread cannot go on. Each of these must be asked while its process is still whole.
#pragma once

#include "inspect/diagnose.h"

namespace cutaway {

Diagnostic explain_fault(Inspector& inspector, const FaultEvent& fault);
// For a fault that is past, with the thread as it was then.
Diagnostic explain_fault(Inspector& inspector, const FaultEvent& fault, const ThreadView& thread);
Diagnostic explain_abort(Inspector& inspector, const ThreadView& thread);
Diagnostic explain_fatal_signal(Inspector& inspector, const SignalEvent& signal);
Diagnostic explain_lack_of_memory(Inspector& inspector, Pid thread);
Diagnostic explain_missing_call(Inspector& inspector, const SystemCallEvent& call);

}  // namespace cutaway
