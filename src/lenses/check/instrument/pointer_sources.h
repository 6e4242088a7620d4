// Reads a function's machine code once, to find where pointers to variables are born.
//
// Unoptimised code is predictable: an address's constant part lies within the variable that the source names, and any
// index is added separately. An optimiser folds the two together, so its code gives no such pointers an identity.
#pragma once

#include "lenses/check/instrument/code_map.h"

namespace cutaway::check {

// For an unoptimised function whose frame has been read.
void find_pointer_sources(CodeMap& code, Function& function);

}  // namespace cutaway::check
