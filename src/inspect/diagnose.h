// Diagnostics about a running guest: the parts that need the machine, or the kernel's names for things.
#pragma once

#include "base/json.h"
#include "inspect/backtrace.h"
#include "report/diagnostic.h"

namespace cutaway {

static_assert(Diagnostic::first_process == first_pid);

// Fills in the process, the thread and the backtrace. The caller adds what happened.
Diagnostic begin_diagnostic(Inspector& inspector, const ThreadView& thread, const std::vector<Activation>& stack);

Json to_json(const Diagnostic& diagnostic);
Json diagnoses_to_json(const std::vector<Diagnostic>& diagnostics);
Json exit_to_json(ExitStatus exit);

}  // namespace cutaway
