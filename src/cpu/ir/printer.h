// Shows a region as text, one operation a line. docs/architecture.md has an example.
#pragma once

#include <string>

#include "cpu/ir/ir.h"

namespace cutaway::ir {

// A value is written as v and its position. A Constant has no line, and stands as a number wherever it is used.
std::string print(const Region& region);

}  // namespace cutaway::ir
