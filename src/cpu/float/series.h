// Quick estimates of the transcendental functions, from their Taylor series. All operands are finite and not zero.
#pragma once

#include "cpu/float/number.h"

namespace cutaway::floats {

// Each is cut off after 128 bits.
constexpr Number pi = positive(1, join(0xc90f'daa2'2168'c234, 0xc4c6'628b'80dc'1cd1));
constexpr Number ln_of_2 = positive(-1, join(0xb172'17f7'd1cf'79ab, 0xc9e3'b398'03f2'f6af));
constexpr Number log2_of_e = positive(0, join(0xb8aa'3b29'5c17'f0bb, 0xbe87'fed0'691d'3e88));
constexpr Number log2_of_10 = positive(1, join(0xd49a'784b'cd1b'8afe, 0x492b'f6ff'4daf'db4c));
constexpr Number log10_of_2 = positive(-2, join(0x9a20'9a84'fbcf'f798, 0x8f89'59ac'0b7c'9178));

namespace estimate {

// The number of leading bits that are right in every estimate.
constexpr unsigned good_bits = 78;

// These two take operands of 128 bits, and are wrong only in the last few.
Number product(const Number& a, const Number& b);
Number quotient(const Number& a, const Number& b);

Number exp2_minus_one(const Number& x);    // from -1 to 1
Number log2_of_one_plus(const Number& x);  // above -1
Number log2(const Number& x);              // above 0
Number arctangent(const Number& y, const Number& x);
Number sine(const Number& x);  // from -pi/4 to pi/4
Number cosine(const Number& x);

}  // namespace estimate
}  // namespace cutaway::floats
