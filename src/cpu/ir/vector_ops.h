// The operations on vectors. A Lanes or Float op holds one of these, and an immediate byte, in its `constant`.
#pragma once

#include "cpu/ir/ir.h"

namespace cutaway::ir {

// On a and b, taken as integer lanes of the type `detail`.
enum class LaneOp : u8 {
    Add,
    AddSaturated,
    AddSaturatedUnsigned,
    Subtract,
    SubtractSaturated,
    SubtractSaturatedUnsigned,
    MultiplyLow,
    MultiplyHigh,
    MultiplyHighUnsigned,
    MultiplyHalves,    // the low half of each lane, unsigned
    MultiplyAndAdd,    // the two signed products of each lane's halves
    SumOfDifferences,  // of each lane's bytes
    Average,
    Minimum,
    MinimumUnsigned,
    Maximum,
    MaximumUnsigned,
    Equal,
    Greater,
    And,
    AndNot,  // ~a & b
    Or,
    Xor,
    ShiftLeft,  // by the low 64 bits of b or, if b is None, by the immediate
    ShiftRight,
    ShiftRightSigned,
    ShiftBytesLeft,  // the whole of a, by the immediate
    ShiftBytesRight,
    InterleaveLow,
    InterleaveHigh,
    Pack,  // each lane of a, then of b, saturated to half its width
    PackUnsigned,
    Shuffle,  // the low half chosen from a and the high half from b, by the immediate
    ShuffleLowWords,
    ShuffleHighWords,
    ReplaceLow,  // a, with the low lane of b
};

// A Float op's `detail`. The scalar formats leave the upper lanes of a as they are.
enum class FloatFormat : u8 { Single, Double, Singles, Doubles };

constexpr bool is_scalar(FloatFormat format) {
    return format == FloatFormat::Single || format == FloatFormat::Double;
}

constexpr Type lane_of(FloatFormat format) {
    return format == FloatFormat::Single || format == FloatFormat::Singles ? Type::I32 : Type::I64;
}

// These round as mxcsr says, and record their exceptions in it. Those with one input take it from b.
enum class FloatOp : u8 {
    Add,
    Subtract,
    Multiply,
    Divide,
    Minimum,
    Maximum,
    SquareRoot,
    Reciprocal,
    ReciprocalSquareRoot,
    Compare,  // a mask in each lane, by the predicate in the immediate
    ChangePrecision,
    FromIntegers,  // 32-bit lanes; for a scalar format, the integer b, whose size in bytes is the immediate
    ToIntegers,    // 32-bit lanes; for a scalar format, an integer of the op's type
    TruncateToIntegers,
    Order,  // an integer: the zero, parity and carry flags for a against b
    OrderSignalling,
};

constexpr bool is_approximate(FloatOp operation) {
    return operation == FloatOp::Reciprocal || operation == FloatOp::ReciprocalSquareRoot;
}

constexpr bool makes_flags(FloatOp operation) {
    return operation == FloatOp::Order || operation == FloatOp::OrderSignalling;
}

constexpr bool makes_integers(FloatOp operation) {
    return operation == FloatOp::ToIntegers || operation == FloatOp::TruncateToIntegers;
}

constexpr bool is_conversion(FloatOp operation) {
    return operation == FloatOp::ChangePrecision || operation == FloatOp::FromIntegers || makes_integers(operation);
}

constexpr bool has_two_inputs(FloatOp operation) {
    return operation != FloatOp::SquareRoot && !is_approximate(operation) && !is_conversion(operation);
}

template <typename Operation>
constexpr u64 pack(Operation operation, u8 immediate) {
    return static_cast<u64>(operation) | u64{immediate} << 8;
}

template <typename Operation>
constexpr Operation operation_of(const Op& op) {
    return static_cast<Operation>(op.constant & 0xff);
}

constexpr u8 immediate_of(const Op& op) {
    return op.constant >> 8;
}

namespace mxcsr {
constexpr u32 exceptions = 0x3f;
constexpr u32 denormals_are_zero = 1 << 6;
constexpr unsigned mask_shift = 7;
constexpr u32 masks = exceptions << mask_shift;
constexpr unsigned rounding_shift = 13;
constexpr u32 flush_to_zero = 1 << 15;
constexpr u32 valid = 0xffff;
}  // namespace mxcsr

}  // namespace cutaway::ir
