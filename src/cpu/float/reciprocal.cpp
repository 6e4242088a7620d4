// As in hardware, only the first bits of the fraction count. They pick a narrow range of operands, and the answer is
// the true one for the middle of that range, rounded to 13 bits.
#include "base/bits.h"
#include "cpu/float/number.h"
#include "cpu/float/sse.h"

namespace cutaway::floats {
namespace {

constexpr u32 single_sign = 0x8000'0000;
constexpr u32 single_infinity = 0x7f80'0000;
constexpr u32 single_quiet_bit = 0x40'0000;
constexpr u32 single_default_nan = single_sign | single_infinity | single_quiet_bit;
constexpr unsigned single_fraction_bits = single_format.fraction_bits();

// For a significand from 1 to 4, the answer lies between 1/2 and 1. It is counted in these parts of 1.
constexpr u64 answer_parts = 1 << 13;

// 1,024 ranges from 1 to 2, and as many from 2 to 4.
constexpr auto reciprocal_roots = [] {
    std::array<u16, 2048> roots{};
    u64 root = answer_parts;
    for (u64 range = 0; range < roots.size(); range++) {
        const u64 middle = (2048 + 2 * (range % 1024) + 1) << (range / 1024);  // in 2,048ths
        // The root is too large while (root - 1/2)^2 x middle exceeds 1.
        while ((2 * root - 1) * (2 * root - 1) * middle > 4 * answer_parts * answer_parts * 2048) {
            root--;
        }
        roots[range] = root;
    }
    return roots;
}();

// parts / answer_parts x 2^power, or zero if that is too small to be normal.
u32 pack_answer(u32 parts, i32 power) {
    const i32 field = power - 1 + single_format.bias();
    if (field <= 0) return 0;
    return field << single_fraction_bits | (parts - answer_parts / 2) << (single_fraction_bits - 12);
}

}  // namespace

u32 approximate(ir::FloatOp operation, u32 single) {
    const u32 sign = single & single_sign;
    const u32 magnitude = single & ~single_sign;
    const u32 fraction = single & low_mask(single_fraction_bits);
    const i32 exponent = static_cast<i32>(magnitude >> single_fraction_bits) - single_format.bias();
    const bool takes_root = operation == ir::FloatOp::ReciprocalSquareRoot;
    if (magnitude > single_infinity) return single | single_quiet_bit;
    if (exponent < single_format.min_exponent()) return sign | single_infinity;  // a denormal counts as zero
    if (takes_root && sign != 0) return single_default_nan;
    if (magnitude == single_infinity) return sign;

    if (takes_root) {
        const u32 range = (exponent & 1) * 1024 + (fraction >> (single_fraction_bits - 10));
        return pack_answer(reciprocal_roots[range], -(exponent >> 1));
    }
    const u32 middle = 4096 + 2 * (fraction >> (single_fraction_bits - 11)) + 1;  // in 4,096ths
    return sign | pack_answer((answer_parts * 4096 + middle / 2) / middle, -exponent);
}

}  // namespace cutaway::floats
