// Tells a violation as a teaching assistant would: what happened on which line, the arithmetic, and the likely cause.
#pragma once

#include "lenses/check/rules/violations.h"

namespace cutaway::check {

Diagnostic tell(Checker& checker, const Violation& violation);

// A diagnosis of the selected thread with this backtrace, and no story yet.
Diagnostic begin_story(const Checker& checker, Backtrace backtrace);

}  // namespace cutaway::check
