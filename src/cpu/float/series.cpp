#include "cpu/float/series.h"

#include <array>
#include <bit>

#include "cpu/float/arithmetic.h"

namespace cutaway::floats::estimate {
namespace {

// The upper half of a product of 256 bits, less at most 2.
u128 multiply_high(u128 a, u128 b) {
    const u128 a_high = a >> 64;
    const u128 b_high = b >> 64;
    return a_high * b_high + (a_high * static_cast<u64>(b) >> 64) + (b_high * static_cast<u64>(a) >> 64);
}

Number sum(const Number& a, const Number& b) {
    Environment unused;
    return add(a, b, unused);
}

// Coefficients are in fixed point, where `leading_bit` stands for 1. Each series has just enough terms for good_bits.
template <size_t Count>
constexpr std::array<u128, Count> inverse_factorials(unsigned first, unsigned step) {
    std::array<u128, Count> terms{};
    u128 term = leading_bit;
    for (unsigned i = 0, n = 1; i < Count; i++) {
        for (; n <= first + i * step; n++) {
            term /= n;
        }
        terms[i] = term;
    }
    return terms;
}

template <size_t Count>
constexpr std::array<u128, Count> inverse_odd_numbers() {
    std::array<u128, Count> terms{};
    for (unsigned i = 0; i < Count; i++) {
        terms[i] = leading_bit / (2 * i + 1);
    }
    return terms;
}

constexpr auto exponential_terms = inverse_factorials<22>(1, 1);  // (e^x - 1) / x = 1 + x/2! + x^2/3! + ...
constexpr auto sine_terms = inverse_factorials<11>(1, 2);         // sin(x) / x = 1 - x^2/3! + x^4/5! - ...
constexpr auto cosine_terms = inverse_factorials<12>(0, 2);       // cos(x) = 1 - x^2/2! + x^4/4! - ...
constexpr auto logarithm_terms = inverse_odd_numbers<15>();       // atanh(x) / x = 1 + x^2/3 + x^4/5 + ...
constexpr auto arctangent_terms = inverse_odd_numbers<30>();      // atan(x) / x = 1 - x^2/3 + x^4/5 - ...

// Horner's rule, for z between -1 and 1. The terms shrink, so every partial sum is positive. After the first seven they
// add less than 2^-18, so those are summed with only 64 bits, which is three times as quick.
template <size_t Count>
Number polynomial(const std::array<u128, Count>& terms, const Number& z) {
    constexpr size_t wide_terms = 7;
    const u128 fraction = z.is_zero() ? 0 : shift_right_sticky(z.significand, -1 - z.exponent);
    const int shift = std::bit_width(static_cast<u64>(terms[wide_terms] >> 63));  // it leaves a bit for carries
    u64 tail = 0;
    for (size_t i = Count; i-- > wide_terms;) {
        const u64 term = terms[i] >> shift;
        const u64 rest = tail * (fraction >> 64) >> 64;
        tail = z.is_negative ? term - rest : term + rest;
    }
    u128 total = u128{tail} << shift;
    for (size_t i = wide_terms; i-- > 0;) {
        const u128 rest = multiply_high(total, fraction);
        total = z.is_negative ? terms[i] - rest : terms[i] + rest;
    }
    return normalise(false, total, -127);
}

// ln(1 + x) = 2 atanh(x / (2 + x)), which converges quickly while 1 + x is within a factor of sqrt(2) of 1.
[[gnu::flatten]] Number log2_near_one(const Number& x) {
    const Number ratio = quotient(x, sum(one.scaled(1), x));
    return product(product(ratio, log2_of_e.scaled(1)), polynomial(logarithm_terms, product(ratio, ratio)));
}

// For t from 0 to 1. Above tan(pi/8) the series is slow, so the angle is measured from pi/4 instead.
Number arctangent_of(const Number& t) {
    constexpr u64 tan_of_eighth_pi = 0xd413'cccf'e779'9211;  // x 2^-65
    const bool is_large = t.exponent > -2 || (t.exponent == -2 && t.high_bits() > tan_of_eighth_pi);
    const Number u = is_large ? quotient(sum(t, one.negated()), sum(t, one)) : t;
    const Number angle = product(u, polynomial(arctangent_terms, product(u, u).negated()));
    return is_large ? sum(pi.scaled(-2), angle) : angle;
}

}  // namespace

Number product(const Number& a, const Number& b) {
    const u128 high = multiply_high(a.significand, b.significand);
    return normalise(a.is_negative != b.is_negative, high, a.exponent + b.exponent - 126);
}

// Multiplying by a reciprocal of 64 bits gets half of the bits right. Doing so again with the remainder gets the rest.
[[gnu::flatten]] Number quotient(const Number& a, const Number& b) {
    const u64 inverse = (leading_bit - 1) / b.high_bits();
    const Number reciprocal = normalise(b.is_negative, inverse, -64 - b.exponent);
    const Number first = product(a, reciprocal);
    const Number rest = sum(a, product(first, b).negated());
    return sum(first, product(rest, reciprocal));
}

[[gnu::flatten]] Number exp2_minus_one(const Number& x) {
    const Number power = product(x, ln_of_2);
    return product(power, polynomial(exponential_terms, power));
}

Number log2_of_one_plus(const Number& x) {
    return x.exponent < -2 ? log2_near_one(x) : log2(sum(one, x));
}

Number log2(const Number& x) {
    constexpr u64 root_of_two = 0xb504'f333'f9de'6484;  // x 2^-63
    const i32 whole = x.high_bits() > root_of_two ? x.exponent + 1 : x.exponent;
    return sum(from_integer(whole), log2_near_one(sum(x.scaled(-whole), one.negated())));
}

[[gnu::flatten]] Number arctangent(const Number& y, const Number& x) {
    const Number rise = y.with_sign(false);
    const Number run = x.with_sign(false);
    Environment unused;
    const bool is_steep = compare(rise, run, Comparison::Quiet, unused) == Order::Greater;
    Number angle = arctangent_of(is_steep ? quotient(run, rise) : quotient(rise, run));
    if (is_steep) angle = sum(pi.scaled(-1), angle.negated());
    if (x.is_negative) angle = sum(pi, angle.negated());
    return angle.with_sign(y.is_negative);
}

[[gnu::flatten]] Number sine(const Number& x) {
    return product(x, polynomial(sine_terms, product(x, x).negated()));
}

[[gnu::flatten]] Number cosine(const Number& x) {
    return polynomial(cosine_terms, product(x, x).negated());
}

}  // namespace cutaway::floats::estimate
