// Unpacking, rounding and packing.
#include "cpu/float/number.h"

#include <bit>

#include "base/bits.h"

namespace cutaway::floats {
namespace {

// `dropped` is what lies beyond the last place, as a fraction of that place.
bool should_round_up(Rounding rounding, bool is_negative, u64 kept, u64 dropped) {
    constexpr u64 half = u64{1} << 63;
    switch (rounding) {
    case Rounding::NearestEven: return dropped > half || (dropped == half && kept % 2 != 0);
    case Rounding::Down: return dropped != 0 && is_negative;
    case Rounding::Up: return dropped != 0 && !is_negative;
    default: return false;
    }
}

struct Rounded {
    Number number;
    bool is_inexact = false;
    bool went_up = false;
};

// Rounds to a multiple of 2^last_place, which must leave at most 64 bits.
Rounded round_at(const Number& exact, i32 last_place, Rounding rounding) {
    const i32 bits_kept = exact.exponent - last_place + 1;
    const u128 split = shift_right_sticky(exact.significand, 64 - bits_kept);
    const u64 kept = split >> 64;
    const u64 dropped = split;
    const bool goes_up = should_round_up(rounding, exact.is_negative, kept, dropped);
    return {normalise(exact.is_negative, u128{kept} + (goes_up ? 1 : 0), last_place), dropped != 0, goes_up};
}

Number report(const Rounded& rounded, Environment& environment) {
    if (rounded.is_inexact) {
        environment.raised |= exception::inexact;
        environment.rounded_up = rounded.went_up;
    }
    return rounded.number;
}

// A mode that rounds this sign toward zero stops at the largest finite number.
Rounded overflowed(bool is_negative, Format format, Rounding rounding) {
    if (should_round_up(rounding, is_negative, 0, ~u64{0})) return {infinity(is_negative), true, true};
    const Number largest = positive(format.max_exponent(), ~u128{0} << (128 - format.precision));
    return {largest.with_sign(is_negative), true, false};
}

}  // namespace

Number normalise(bool is_negative, u128 integer, i32 power) {
    if (integer == 0) return zero(is_negative);
    const u64 high = integer >> 64;
    const int zeros = high != 0 ? std::countl_zero(high) : 64 + std::countl_zero(static_cast<u64>(integer));
    return positive(power + 127 - zeros, integer << zeros).with_sign(is_negative);
}

u128 shift_right_sticky(u128 bits, unsigned count) {
    if (count >= 128) return bits != 0 ? 1 : 0;
    const u128 shifted = bits >> count;
    return shifted | (shifted << count != bits ? 1 : 0);
}

Number unpack(u128 bits, Format format) {
    const u64 fraction = bits & low_mask(format.fraction_bits());
    const u64 sign_and_exponent = bits >> format.fraction_bits();
    const u64 field = sign_and_exponent & low_mask(format.exponent_bits);
    const u128 stored = join(fraction << (64 - format.precision), 0);

    Number number = positive(static_cast<i32>(field) - format.bias(), leading_bit | stored);
    if (field == 0) {
        number = normalise(false, stored, format.min_exponent() - 127);
        number.was_denormal = fraction != 0;
    } else if (format.stores_leading_bit && stored < leading_bit) {
        number.kind = Number::Kind::Unsupported;
    } else if (field == low_mask(format.exponent_bits)) {
        number.kind = number.significand == leading_bit ? Number::Kind::Infinity : Number::Kind::Nan;
    }
    number.is_negative = bit(sign_and_exponent, format.exponent_bits);
    return number;
}

u128 pack(const Number& number, Format format) {
    u64 fraction = number.high_bits() >> (64 - format.precision);
    u64 field = 0;
    if (number.is_infinite() || number.is_nan()) {
        field = low_mask(format.exponent_bits);
    } else if (number.is_finite() && number.exponent >= format.min_exponent()) {
        field = number.exponent + format.bias();
    } else if (number.is_finite()) {
        fraction >>= format.min_exponent() - number.exponent;
    }
    const u64 sign = number.is_negative ? 1 : 0;
    const u128 sign_and_exponent = sign << format.exponent_bits | field;
    return sign_and_exponent << format.fraction_bits() | (fraction & low_mask(format.fraction_bits()));
}

// x86 first rounds as if the exponent had no limits, and judges overflow and underflow by that result.
Number round(const Number& exact, Format format, Environment& environment) {
    if (!exact.is_finite()) return exact;
    const i32 places = static_cast<i32>(format.precision) - 1;
    Rounded rounded = round_at(exact, exact.exponent - places, environment.rounding);
    if (rounded.number.exponent > format.max_exponent()) {
        environment.raised |= exception::overflow;
        if (!environment.traps_on(exception::overflow)) {
            rounded = overflowed(exact.is_negative, format, environment.rounding);
        }
    } else if (rounded.number.exponent < format.min_exponent()) {
        const bool is_masked = (environment.unmasked & exception::underflow) == 0;
        if (is_masked && environment.flushes_to_zero) {
            rounded = {zero(exact.is_negative), true};
        } else if (is_masked) {
            rounded = round_at(exact, format.min_exponent() - places, environment.rounding);
        }
        // A denormal that is exact has lost nothing, so it matters only to a program that asked for the trap.
        if (rounded.is_inexact || !is_masked) environment.raised |= exception::underflow;
    }
    return report(rounded, environment);
}

Number round_to_integer(const Number& number, Environment& environment) {
    const bool has_fraction = number.is_finite() && number.exponent < 63;
    return has_fraction ? report(round_at(number, 0, environment.rounding), environment) : number;
}

}  // namespace cutaway::floats
