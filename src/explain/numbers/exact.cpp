#include "explain/numbers/exact.h"

#include <mpfr.h>

#include <algorithm>

#include "base/bits.h"
#include "base/text.h"
#include "explain/page.h"

namespace cutaway::explain {
namespace {

std::string padded(const std::string& digits, size_t length) {
    return std::string(length - std::min(length, digits.size()), '0') + digits;
}

Row bytes_from_lowest(const Integer& value, u64 width) {
    Row bytes;
    const Integer bits = low_bits(value, width);
    for (u64 at = 0; at < width; at += 8) {
        bytes.push_back(padded(low_bits(bits >> at, 8).get_str(16), 2));
    }
    return bytes;
}

}  // namespace

Rational power_of_two(i64 exponent) {
    return exponent >= 0 ? Rational(Rational(1) << exponent) : Rational(Rational(1) >> -exponent);
}

i64 binary_exponent(const Rational& value) {
    MPFR_DECL_INIT(leading_bit, 1);
    mpfr_set_q(leading_bit, value.get_mpq_t(), MPFR_RNDZ);
    return mpfr_get_exp(leading_bit) - 1;  // MPFR's significands lie between 1/2 and 1
}

Integer low_bits(const Integer& value, u64 width) {
    return value & ((Integer(1) << width) - 1);
}

Integer wrap_around(const Integer& value, u64 width, bool is_signed) {
    Integer bits = low_bits(value, width);
    if (is_signed && bit_of(bits, width - 1)) bits -= Integer(1) << width;
    return bits;
}

bool bit_of(const Integer& value, u64 index) {
    return mpz_tstbit(value.get_mpz_t(), index) != 0;
}

std::string binary_digits(const Integer& value, u64 width) {
    return width == 0 ? "" : padded(low_bits(value, width).get_str(2), width);
}

std::string hex_pattern(const Integer& value, u64 width) {
    return "0x" + padded(low_bits(value, width).get_str(16), align_up(width, 4) / 4);
}

std::string little_endian_bytes(const Integer& value, u64 width) {
    return join(bytes_from_lowest(value, width), " ");
}

std::string big_endian_bytes(const Integer& value, u64 width) {
    Row bytes = bytes_from_lowest(value, width);
    std::ranges::reverse(bytes);
    return join(bytes, " ");
}

std::string exact_decimal(const Rational& value) {
    // The digits end only if the denominator divides a power of ten.
    Integer rest = value.get_den();
    const u64 twos = mpz_remove(rest.get_mpz_t(), rest.get_mpz_t(), Integer(2).get_mpz_t());
    const u64 fives = mpz_remove(rest.get_mpz_t(), rest.get_mpz_t(), Integer(5).get_mpz_t());
    const u64 places = std::max(twos, fives);
    if (rest != 1 || places == 0) return value.get_str();

    Integer scale;
    mpz_ui_pow_ui(scale.get_mpz_t(), 10, places);
    std::string digits = padded(Integer(abs(value.get_num()) * scale / value.get_den()).get_str(), places + 1);
    digits.insert(digits.size() - places, ".");
    return value < 0 ? "-" + digits : digits;
}

std::string rounded_decimal(const Rational& value, int significant_digits) {
    constexpr int ample_precision = 1024;
    MPFR_DECL_INIT(close, ample_precision);
    mpfr_set_q(close, value.get_mpq_t(), MPFR_RNDN);
    std::string text(mpfr_snprintf(nullptr, 0, "%.*Rg", significant_digits, close), '\0');
    mpfr_snprintf(text.data(), text.size() + 1, "%.*Rg", significant_digits, close);
    return text;
}

}  // namespace cutaway::explain
