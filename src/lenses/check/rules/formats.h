// Compares the arguments of printf and scanf with what their formats want.
#pragma once

#include "inspect/format_strings.h"
#include "lenses/check/rules/details.h"

namespace cutaway::check {

// Whether an argument will do. One of the right size always does as a number, whatever its sign.
bool suits(const Conversion& conversion, const ArgumentNote& argument, unsigned word_size);

}  // namespace cutaway::check
