// The x87's transcendental functions. The manuals promise only an error of about one unit in the last place, and the
// makers' answers differ. Ours is the true value, rounded as any other result is. As on the hardware, even an
// exact result, such as log2(8), counts as inexact unless an operand is zero or infinite, or it is log2(1).
//
// As in arithmetic.h, no operand may be a NaN or unsupported, and the caller does the rounding.
#pragma once

#include "cpu/float/number.h"

namespace cutaway::floats {

// 2^x - 1. The instruction is defined from -1 to 1, and at the infinities. Any other operand comes back unchanged.
Number exp2_minus_one(const Number& x, Environment& environment);

// y x log2(x), and y x log2(1 + x).
Number times_log2(const Number& y, const Number& x, Environment& environment);
Number times_log2_of_one_plus(const Number& y, const Number& x, Environment& environment);

// The angle of the point (x, y), from -pi to pi.
Number arctangent(const Number& y, const Number& x);

// The angle must be less than 2^63, or infinite. Like every x87, these reduce it with a pi of only 66 bits, so near a
// multiple of pi/2 they share the hardware's well-known error.
Number sine(const Number& angle, Environment& environment);
Number cosine(const Number& angle, Environment& environment);
Number tangent(const Number& angle, Environment& environment);

}  // namespace cutaway::floats
