// Tells a fault as a teaching assistant would: what happened on which line, the arithmetic, and the likely cause.
#pragma once

#include "lenses/check/faults.h"

namespace cutaway::check {

Diagnostic tell(Checker& checker, const Fault& fault);

// A diagnosis of the thread in focus with this backtrace, and no story yet.
Diagnostic begin_story(const Checker& checker, Backtrace backtrace);

}  // namespace cutaway::check
