// A crash on a bad address is a finding too, unless an earlier finding is its cause.
#pragma once

#include "lenses/check/checker.h"

namespace cutaway::check {

void report_crash(Checker& checker, const FaultEvent& fault);
// For a crash whose story is told already.
void report_crash(Checker& checker, const FaultEvent& fault, Diagnostic crash);

}  // namespace cutaway::check
