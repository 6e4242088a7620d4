// Checks a call of a string or memory routine by what the C standard says that it reads and writes, as
// AddressSanitizer's interceptors do.
#pragma once

#include "lenses/check/rules/arguments.h"

namespace cutaway::check {

void check_contract(Checker& checker, const Arguments& arguments);

}  // namespace cutaway::check
