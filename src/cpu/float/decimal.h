// The x87's packed binary-coded decimal: an integer of 18 digits, four bits to each, with its sign in bit 79.
#pragma once

#include "cpu/float/number.h"

namespace cutaway::floats {

Number from_decimal(u128 bits);

// Takes any operand. One that does not fit is invalid, and gives the bits of the default NaN.
u128 to_decimal(const Number& number, Environment& environment);

}  // namespace cutaway::floats
