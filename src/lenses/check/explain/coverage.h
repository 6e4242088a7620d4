// Works out what a run's check did not cover, from the code that ran and what the checker saw it do.
#pragma once

#include "base/verdict.h"
#include "lenses/check/checker.h"

namespace cutaway::check {

// As of now. The processes that still live count as ended.
Coverage find_coverage(const Checker& checker);

}  // namespace cutaway::check
