#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "cpu/interpreter/interpreter.h"

namespace cutaway::interpreter {
namespace {

using ir::LaneOp;

u64 lane_of(u128 vector, unsigned bits, unsigned i) {
    return static_cast<u64>(vector >> (i * bits)) & low_mask(bits);
}

u64 saturate(i64 value, unsigned bits) {
    const i64 largest = static_cast<i64>(low_mask(bits - 1));
    return std::clamp(value, -largest - 1, largest);
}

u64 saturate_unsigned(i64 value, unsigned bits) {
    return std::clamp<i64>(value, 0, static_cast<i64>(low_mask(bits)));
}

u64 sum_of_differences(u64 a, u64 b) {
    u64 sum = 0;
    for (unsigned i = 0; i < 8; i++) {
        sum += std::abs(static_cast<i64>(lane_of(a, 8, i) - lane_of(b, 8, i)));
    }
    return sum;
}

// For the operations where each lane of the result comes from the same lane of the inputs.
u64 within_lane(LaneOp operation, unsigned bits, u64 a, u64 b, u64 count) {
    const i64 signed_a = sign_extend(a, bits);
    const i64 signed_b = sign_extend(b, bits);
    switch (operation) {
    case LaneOp::Add: return a + b;
    case LaneOp::AddSaturated: return saturate(signed_a + signed_b, bits);
    case LaneOp::AddSaturatedUnsigned: return std::min(a + b, low_mask(bits));
    case LaneOp::Subtract: return a - b;
    case LaneOp::SubtractSaturated: return saturate(signed_a - signed_b, bits);
    case LaneOp::SubtractSaturatedUnsigned: return a > b ? a - b : 0;
    case LaneOp::MultiplyLow: return a * b;
    case LaneOp::MultiplyHigh: return (signed_a * signed_b) >> bits;
    case LaneOp::MultiplyHighUnsigned: return (a * b) >> bits;
    case LaneOp::MultiplyHalves: return (a & low_mask(bits / 2)) * (b & low_mask(bits / 2));
    case LaneOp::MultiplyAndAdd: return sign_extend(a, 16) * sign_extend(b, 16) + (signed_a >> 16) * (signed_b >> 16);
    case LaneOp::SumOfDifferences: return sum_of_differences(a, b);
    case LaneOp::Average: return (a + b + 1) / 2;
    case LaneOp::Minimum: return std::min(signed_a, signed_b);
    case LaneOp::MinimumUnsigned: return std::min(a, b);
    case LaneOp::Maximum: return std::max(signed_a, signed_b);
    case LaneOp::MaximumUnsigned: return std::max(a, b);
    case LaneOp::Equal: return a == b ? ~u64{0} : 0;
    case LaneOp::Greater: return signed_a > signed_b ? ~u64{0} : 0;
    case LaneOp::And: return a & b;
    case LaneOp::AndNot: return ~a & b;
    case LaneOp::Or: return a | b;
    case LaneOp::Xor: return a ^ b;
    case LaneOp::ShiftLeft: return count < bits ? a << count : 0;
    case LaneOp::ShiftRight: return count < bits ? a >> count : 0;
    default: return signed_a >> std::min<u64>(count, bits - 1);
    }
}

// Lane `i` of the result, `bits` wide.
u64 result_lane(LaneOp operation, unsigned bits, unsigned i, u128 a, u128 b, u64 immediate) {
    const unsigned lanes = 128 / bits;
    const unsigned half = lanes / 2;
    const auto choice = [&](unsigned among, unsigned nth) { return lane_of(immediate, std::countr_zero(among), nth); };
    const auto wide = [&] { return sign_extend(lane_of(i < half ? a : b, 2 * bits, i % half), 2 * bits); };
    switch (operation) {
    case LaneOp::ShiftBytesLeft: return i >= immediate ? lane_of(a, bits, i - immediate) : 0;
    case LaneOp::ShiftBytesRight: return i + immediate < lanes ? lane_of(a, bits, i + immediate) : 0;
    case LaneOp::InterleaveLow: return lane_of(i % 2 == 0 ? a : b, bits, i / 2);
    case LaneOp::InterleaveHigh: return lane_of(i % 2 == 0 ? a : b, bits, half + i / 2);
    case LaneOp::Pack: return saturate(wide(), bits);
    case LaneOp::PackUnsigned: return saturate_unsigned(wide(), bits);
    case LaneOp::Shuffle: return lane_of(i < half ? a : b, bits, choice(lanes, i));
    case LaneOp::ShuffleLowWords: return lane_of(a, bits, i < half ? choice(half, i) : i);
    case LaneOp::ShuffleHighWords: return lane_of(a, bits, i < half ? i : half + choice(half, i - half));
    case LaneOp::ReplaceLow: return lane_of(i == 0 ? b : a, bits, i);
    default: return within_lane(operation, bits, lane_of(a, bits, i), lane_of(b, bits, i), immediate);
    }
}

}  // namespace

Vector compute_lanes(const ir::Op& op, Vector a, Vector b) {
    const auto operation = ir::operation_of<LaneOp>(op);
    const bool packs = operation == LaneOp::Pack || operation == LaneOp::PackUnsigned;
    const bool shifts_by_b =
        operation >= LaneOp::ShiftLeft && operation <= LaneOp::ShiftRightSigned && op.b != ir::Value::None;
    const unsigned bits = ir::bits_in(op.as<ir::Type>()) / (packs ? 2 : 1);
    const u64 immediate = shifts_by_b ? b.low : ir::immediate_of(op);

    u128 result = 0;
    for (unsigned i = 0; i < 128 / bits; i++) {
        const u64 lane = result_lane(operation, bits, i, std::bit_cast<u128>(a), std::bit_cast<u128>(b), immediate);
        result |= u128{lane & low_mask(bits)} << (i * bits);
    }
    return std::bit_cast<Vector>(result);
}

u64 sign_mask(ir::Type lane, Vector vector) {
    const unsigned bits = ir::bits_in(lane);
    u64 mask = 0;
    for (unsigned i = 0; i < 128 / bits; i++) {
        mask |= (lane_of(std::bit_cast<u128>(vector), bits, i) >> (bits - 1)) << i;
    }
    return mask;
}

}  // namespace cutaway::interpreter
