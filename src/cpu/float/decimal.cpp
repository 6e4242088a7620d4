#include "cpu/float/decimal.h"

#include "cpu/float/arithmetic.h"

namespace cutaway::floats {
namespace {

constexpr unsigned decimal_digits = 18;
constexpr u64 decimal_limit = 1'000'000'000'000'000'000;
constexpr u128 decimal_sign = u128{1} << 79;

}  // namespace

// The manuals leave digits above 9 undefined. Here they count for what they are.
Number from_decimal(u128 bits) {
    u64 magnitude = 0;
    for (unsigned place = decimal_digits; place-- > 0;) {
        magnitude = 10 * magnitude + static_cast<u64>(bits >> (4 * place)) % 16;
    }
    return normalise((bits & decimal_sign) != 0, magnitude, 0);
}

u128 to_decimal(const Number& number, Environment& environment) {
    Environment if_it_fits = environment;
    const u64 integer = to_integer(number, 64, if_it_fits);
    u64 magnitude = number.is_negative ? -integer : integer;
    if (magnitude >= decimal_limit) return pack(environment.invalid(), extended_format);
    environment = if_it_fits;

    u128 bits = number.is_negative ? decimal_sign : 0;
    for (unsigned place = 0; place < decimal_digits; place++, magnitude /= 10) {
        bits |= u128{magnitude % 10} << (4 * place);
    }
    return bits;
}

}  // namespace cutaway::floats
