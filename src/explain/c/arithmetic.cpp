#include "explain/c/arithmetic.h"

#include <algorithm>
#include <array>

#include "base/messages.h"

namespace cutaway::explain {
namespace {

using Kind = Shape::Kind;

constexpr u64 int_size = 4;

FloatFormat format_of(const Shape& shape) {
    if (shape.type.kind() == CXType_LongDouble) return FloatFormat::named("x87");
    return FloatFormat::named(fmt::format("f{}", 8 * shape.size));
}

std::string name_of(const Shape& shape) {
    return shape.type.kind() == CXType_Invalid ? "int" : shape.name();
}

Integer wrapped(const Integer& value, const Shape& shape) {
    return wrap_around(value, 8 * shape.size, shape.is_signed);
}

Outcome rounded(const Real& exact, const Shape& shape) {
    const Real stored = format_of(shape).round(exact);
    if (!exact.is_finite()) return {stored};
    if (!stored.is_finite()) return {stored, tr("too large for {}, so it becomes an infinity", shape.name())};
    return {stored, stored.magnitude == exact.magnitude ? "" : tr("rounded to the nearest {}", shape.name())};
}

// Below 0, 0 or above 0. Neither is a NaN.
int order_of(const Real& left, const Real& right) {
    if (left.is_finite() && right.is_finite()) return cmp(left.value(), right.value());
    const auto side = [](const Real& real) { return real.is_finite() ? 0 : (real.is_negative ? -1 : 1); };
    return side(left) - side(right);
}

Outcome compare(const Real& left, const std::string& operation, const Real& right) {
    if (left.kind == Real::Kind::NotANumber || right.kind == Real::Kind::NotANumber) {
        return {whole(operation == "!=" ? 1 : 0), tr("a NaN is neither less than, equal to nor greater than anything")};
    }
    const int order = order_of(left, right);
    if (operation == "!=") return {whole(order != 0 ? 1 : 0)};
    const char mark = order == 0 ? '=' : (order < 0 ? '<' : '>');
    return {whole(operation.find(mark) != std::string::npos ? 1 : 0)};
}

Outcome fitted(const Integer& exact, const Shape& shape) {
    const Integer kept = wrapped(exact, shape);
    if (kept == exact) return {whole(kept)};
    if (shape.is_signed) throw Undefined{tr("signed overflow: {} does not fit in {}", exact.get_str(), name_of(shape))};
    return {whole(kept), tr("{} wraps around modulo 2^{}", exact.get_str(), 8 * shape.size)};
}

Outcome shift(const Integer& value, bool is_left, const Integer& count, const Shape& shape) {
    if (count < 0 || count >= 8 * shape.size) {
        throw Undefined{tr("a shift of {} needs a count from 0 to {}, not {}", name_of(shape), 8 * shape.size - 1,
                           count.get_str())};
    }
    if (is_left && value < 0) throw Undefined{tr("the negative number {} is shifted left", value.get_str())};
    if (is_left) return fitted(value << count.get_ui(), shape);
    return {whole(value >> count.get_ui()), value < 0 ? tr("implementation-defined: gcc shifts in the sign bit") : ""};
}

Outcome divide(const Integer& left, bool wants_remainder, const Integer& right, const Shape& shape) {
    if (right == 0) throw Undefined{tr("division by zero")};
    Outcome quotient = fitted(left / right, shape);
    const Integer remainder = left % right;
    if (wants_remainder) return {whole(remainder), remainder < 0 ? tr("a remainder has the dividend's sign") : ""};
    if (remainder != 0) quotient.remark = tr("integer division drops the fraction, towards zero");
    return quotient;
}

}  // namespace

Real whole(const Integer& value) {
    return Real::of(Rational(value));
}

Integer whole_part(const Real& real) {
    return Integer(real.value());
}

Shape promoted(const Shape& shape) {
    if (!shape.is(Kind::Integer) || shape.size >= int_size) return shape;
    return {.kind = Kind::Integer, .size = int_size, .align = int_size, .is_signed = true};
}

Outcome convert(const Real& value, const Shape& from, const Shape& to) {
    if (to.is_bool) return {whole(value.is_zero() ? 0 : 1)};
    if (to.is(Kind::Floating)) return rounded(value, to);
    const Integer number = whole_part(value);
    const Integer kept = wrapped(number, to);
    if (from.is(Kind::Floating)) {
        if (!value.is_finite() || kept != number) {
            throw Undefined{tr("{} is outside the range of {}", value_text(value, from), name_of(to))};
        }
        return {whole(kept), value.value() == number ? "" : tr("the fraction is dropped, towards zero")};
    }
    if (kept == number) return {whole(kept)};
    if (!to.is_signed) return {whole(kept), tr("the value changes, modulo 2^{}", 8 * to.size)};
    return {whole(kept), tr("implementation-defined: gcc keeps the low {} bits", 8 * to.size)};
}

Outcome operate(const Real& left, const std::string& operation, const Real& right, const Shape& shape) {
    constexpr std::array comparisons = {"<", ">", "<=", ">=", "==", "!="};
    if (std::ranges::count(comparisons, operation) > 0) return compare(left, operation, right);
    if (shape.is(Kind::Floating)) return rounded(calculate(left, operation[0], right), shape);
    const Integer first = whole_part(left);
    const Integer second = whole_part(right);
    switch (operation[0]) {
    case '+': return fitted(first + second, shape);
    case '-': return fitted(first - second, shape);
    case '*': return fitted(first * second, shape);
    case '&': return {whole(first & second)};
    case '|': return {whole(first | second)};
    case '^': return {whole(first ^ second)};
    case '<':
    case '>': return shift(first, operation == "<<", second, shape);
    default: return divide(first, operation == "%", second, shape);
    }
}

Integer to_bits(const Real& value, const Shape& shape) {
    if (shape.is(Kind::Floating)) return format_of(shape).encode(value, Rounding::Even);
    return low_bits(whole_part(value), 8 * shape.size);
}

Real from_bits(const Integer& bits, const Shape& shape) {
    return shape.is(Kind::Floating) ? format_of(shape).decode(bits) : whole(wrapped(bits, shape));
}

std::string value_text(const Real& value, const Shape& shape) {
    if (shape.is(Kind::Floating)) return format_of(shape).shortest_decimal(value);
    return shape.is(Kind::Integer) ? value.text() : "0x" + whole_part(value).get_str(16);
}

}  // namespace cutaway::explain
