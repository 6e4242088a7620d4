#include "cpu/float/arithmetic.h"

#include <algorithm>

#include "base/bits.h"
#include "cpu/state.h"

namespace cutaway::floats {
namespace {

bool has_less_magnitude(Number a, Number b) {
    if (!a.is_finite() || !b.is_finite()) return a.kind != b.kind && (a.is_zero() || b.is_infinite());
    return a.exponent != b.exponent ? a.exponent < b.exponent : a.significand < b.significand;
}

// The integer part of the root of a number from 2^126 up. Newton's method doubles the correct bits at each step, and
// never falls below the root, so only the last step needs all 128 bits.
u64 integer_root(u128 square) {
    const u64 high = square >> 64;
    u64 guess = (high >> 33) + (u64{1} << 31);
    for (int step = 0; step < 4; step++) {
        guess = (guess + high / guess) / 2;
    }
    const u64 close = std::min<u128>(u128{guess + 1} << 32, ~u64{0});
    u64 root = std::min<u128>((close + square / close) / 2, ~u64{0});
    while (u128{root} * root > square) {
        root--;
    }
    return root;
}

}  // namespace

Number add(const Number& a, const Number& b, Environment& environment) {
    const bool subtracts = a.is_negative != b.is_negative;
    const bool is_b_larger = has_less_magnitude(a, b);
    const Number large = is_b_larger ? b : a;
    const Number small = is_b_larger ? a : b;
    if (subtracts && !has_less_magnitude(small, large)) {
        return large.is_infinite() ? environment.invalid() : zero(environment.rounding == Rounding::Down);
    }
    if (large.is_infinite() || small.is_zero()) return large;

    // Line up the binary points, with one bit spare for a carry.
    const u128 x = shift_right_sticky(large.significand, 1);
    const u128 y = shift_right_sticky(small.significand, 1 + large.exponent - small.exponent);
    return normalise(large.is_negative, subtracts ? x - y : x + y, large.exponent - 126);
}

Number multiply(const Number& a, const Number& b, Environment& environment) {
    const bool is_negative = a.is_negative != b.is_negative;
    if (a.is_infinite() || b.is_infinite()) {
        return a.is_zero() || b.is_zero() ? environment.invalid() : infinity(is_negative);
    }
    return normalise(is_negative, u128{a.high_bits()} * b.high_bits(), a.exponent + b.exponent - 126);
}

Number divide(const Number& a, const Number& b, Environment& environment) {
    const bool is_negative = a.is_negative != b.is_negative;
    if (a.kind == b.kind && !a.is_finite()) return environment.invalid();
    if (a.is_infinite()) return infinity(is_negative);
    if (b.is_zero()) return environment.divide_by_zero(is_negative);
    if (a.is_zero() || b.is_infinite()) return zero(is_negative);

    // Long division, with two digits of 64 bits each.
    const u64 divisor = b.high_bits();
    const u128 dividend = a.significand >> 1;
    const u64 first = dividend / divisor;
    const u128 rest = (dividend - u128{first} * divisor) << 64;
    const u64 second = rest / divisor;
    const u64 sticky = rest != u128{second} * divisor ? 1 : 0;
    return normalise(is_negative, join(first, second | sticky), a.exponent - b.exponent - 127);
}

Number square_root(const Number& a, Environment& environment) {
    if (a.is_negative && !a.is_zero()) return environment.invalid();
    if (!a.is_finite()) return a;

    // The exponent is halved, so an odd one first gives a factor of two to the significand.
    const u128 square = a.exponent % 2 != 0 ? a.significand : a.significand >> 1;
    const u64 root = integer_root(square);
    const u128 rest = square - u128{root} * root;

    // The next bit is 1 if the square reaches (root + 1/2)^2, which is root^2 + root + 1/4.
    const u64 next_bit = rest > root ? u64{1} << 63 : 0;
    return positive(a.exponent >> 1, join(root, next_bit | (rest != 0 ? 1 : 0)));
}

Number scale(const Number& a, const Number& b, Environment& environment) {
    if (b.is_infinite()) return multiply(a, b.is_negative ? zero(false) : b, environment);
    if (b.is_zero() || b.exponent < 0) return a;

    // A power of 2^20 already takes any number out of every format's range.
    constexpr i32 enough_bits = 20;
    const auto power = static_cast<i32>(b.high_bits() >> (63 - std::min(b.exponent, enough_bits)));
    return a.scaled(b.is_negative ? -power : power);
}

Remainder remainder(const Number& a, const Number& b, bool to_nearest, Environment& environment) {
    if (a.is_infinite() || b.is_zero()) return {environment.invalid()};
    const i32 gap = a.exponent - b.exponent;
    if (a.is_zero() || b.is_infinite() || gap < -1) return {a};

    // Both become integers, in units of half the last place of b.
    const u128 dividend = u128{a.high_bits()} << (gap + 1);
    const u128 divisor = u128{b.high_bits()} << 1;
    const u64 quotient = dividend / divisor;
    const u128 rest = dividend - quotient * divisor;
    const i32 unit = b.exponent - 64;
    const bool overshoots = to_nearest && (2 * rest > divisor || (2 * rest == divisor && quotient % 2 != 0));
    if (overshoots) return {normalise(!a.is_negative, divisor - rest, unit), quotient + 1};
    return {normalise(a.is_negative, rest, unit), quotient};
}

Order compare(const Number& a, const Number& b, Comparison comparison, Environment& environment) {
    if (a.is_nan() || b.is_nan() || a.is_unsupported() || b.is_unsupported()) {
        const auto is_refused = [](const Number& number) { return number.is_signalling() || number.is_unsupported(); };
        if (comparison == Comparison::Signalling || is_refused(a) || is_refused(b)) environment.invalid();
        return Order::Unordered;
    }
    environment.note_denormals(a, b);
    if (a.is_zero() && b.is_zero()) return Order::Equal;
    if (a.is_negative != b.is_negative || has_less_magnitude(b, a)) return a.is_negative ? Order::Less : Order::Greater;
    if (has_less_magnitude(a, b)) return a.is_negative ? Order::Greater : Order::Less;
    return Order::Equal;
}

u64 flags_of(Order order) {
    switch (order) {
    case Order::Less: return flag::carry;
    case Order::Equal: return flag::zero;
    case Order::Greater: return 0;
    default: return flag::zero | flag::parity | flag::carry;
    }
}

Number from_integer(i64 integer) {
    const u64 bits = integer;
    return normalise(integer < 0, integer < 0 ? -bits : bits, 0);
}

u64 to_integer(const Number& number, unsigned bits, Environment& environment) {
    // A conversion that turns out to be invalid is not inexact as well.
    Environment if_it_fits = environment;
    const Number whole = round_to_integer(number, if_it_fits);
    const u64 most_negative = u64{1} << (bits - 1);
    if (whole.is_zero() || (whole.is_finite() && whole.exponent < 64)) {
        const u64 magnitude = whole.high_bits() >> (63 - whole.exponent);
        if (magnitude < most_negative || (magnitude == most_negative && whole.is_negative)) {
            environment = if_it_fits;
            return (whole.is_negative ? -magnitude : magnitude) & low_mask(bits);
        }
    }
    environment.invalid();
    return most_negative;
}

}  // namespace cutaway::floats
