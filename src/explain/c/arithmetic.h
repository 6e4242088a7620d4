// C's operators and conversions on exact values, with every case that the standard leaves undefined.
#pragma once

#include <string>

#include "explain/c/syntax.h"
#include "explain/numbers/float_format.h"

namespace cutaway::explain {

// Thrown when an evaluation has undefined behaviour.
struct Undefined {
    std::string reason;
};

struct Outcome {
    Real value;
    std::string remark;  // what may surprise
};

Real whole(const Integer& value);
Integer whole_part(const Real& real);

Shape promoted(const Shape& shape);
Outcome convert(const Real& value, const Shape& from, const Shape& to);

// Both operands already have the type `shape`, except for the count of a shift.
Outcome operate(const Real& left, const std::string& operation, const Real& right, const Shape& shape);

Integer to_bits(const Real& value, const Shape& shape);
Real from_bits(const Integer& bits, const Shape& shape);
std::string value_text(const Real& value, const Shape& shape);

}  // namespace cutaway::explain
