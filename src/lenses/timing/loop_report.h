#pragma once

#include "lenses/timing/loops.h"
#include "lenses/timing/timing_report.h"

namespace cutaway::timing {

// Works out a loop's bounds, says in words which limit holds it, and gathers what its pictures need.
LoopReport report_loop(const Loop& loop, const Accounts& accounts, const CoreConfig& core, Inspector& inspector);

std::string mnemonic_of(const std::string& assembly);

}  // namespace cutaway::timing
