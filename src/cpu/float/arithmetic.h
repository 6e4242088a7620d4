// The operations of IEEE 754. Each gives its result exactly, but for the sticky bit, and leaves the rounding to its
// caller. Unless a comment says otherwise, no operand may be a NaN or unsupported.
#pragma once

#include "cpu/float/number.h"

namespace cutaway::floats {

// These operands may use all 128 bits.
Number add(const Number& a, const Number& b, Environment& environment);

Number multiply(const Number& a, const Number& b, Environment& environment);
Number divide(const Number& a, const Number& b, Environment& environment);
Number square_root(const Number& a, Environment& environment);

// a x 2^b, with b cut to an integer.
Number scale(const Number& a, const Number& b, Environment& environment);

// a - b x quotient, where the quotient is a / b rounded to an integer: to the nearest, or else toward zero.
// The exponent of a must exceed that of b by less than 64.
struct Remainder {
    Number rest;
    u64 quotient = 0;  // its magnitude
};
Remainder remainder(const Number& a, const Number& b, bool to_nearest, Environment& environment);

// These take any operands. A NaN is unordered with everything. A quiet comparison accepts a quiet NaN, as `==` does in
// C. For a signalling one, such as `<`, it is invalid.
enum class Order : u8 { Less, Equal, Greater, Unordered };
enum class Comparison : u8 { Quiet, Signalling };
Order compare(const Number& a, const Number& b, Comparison comparison, Environment& environment);

// The zero, parity and carry flags by which x86 reports an order.
u64 flags_of(Order order);

Number from_integer(i64 integer);

// Takes any operand. One that does not fit is invalid, and gives the most negative integer of that many bits.
u64 to_integer(const Number& number, unsigned bits, Environment& environment);

}  // namespace cutaway::floats
