// Decides whose a function is, what the checker knows it to do, and how closely it can be checked.
#pragma once

#include "lenses/check/instrument/code_map.h"

namespace cutaway::check {

FileFacts examine_file(Binary& binary);

// For a function that has only its file, symbol and place filled in.
void classify(CodeMap& code, Function& function);

}  // namespace cutaway::check
