#include "cpu/float/sse.h"

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "cpu/float/arithmetic.h"

namespace cutaway::floats {
namespace {

using ir::FloatOp;

// The eight predicates of cmpps are these four, and then their negations.
bool holds(unsigned predicate, const Number& a, const Number& b, Environment& environment) {
    enum Predicate : u8 { Equal, Less, LessOrEqual, Unordered };
    const unsigned tested = predicate % 4;
    const bool is_quiet = tested == Equal || tested == Unordered;
    const bool is_negated = predicate >= 4;
    switch (compare(a, b, is_quiet ? Comparison::Quiet : Comparison::Signalling, environment)) {
    case Order::Less: return (tested == Less || tested == LessOrEqual) != is_negated;
    case Order::Equal: return (tested == Equal || tested == LessOrEqual) != is_negated;
    case Order::Greater: return is_negated;
    default: return (tested == Unordered) != is_negated;
    }
}

// The lanes of one instruction, whose floats have the format `Lane`. They share one environment.
template <Format Lane>
class Lanes {
public:
    Lanes(const ir::Op& op, u32 mxcsr)
        : op_(op),
          operation_(ir::operation_of<FloatOp>(op)),
          denormals_are_zero_((mxcsr & ir::mxcsr::denormals_are_zero) != 0),
          environment_{.rounding = static_cast<Rounding>((mxcsr >> ir::mxcsr::rounding_shift) % 4),
                       .unmasked = ~mxcsr >> ir::mxcsr::mask_shift,
                       .flushes_to_zero = (mxcsr & ir::mxcsr::flush_to_zero) != 0} {}

    SseResult run(u128 a, u128 b) {
        const unsigned in = input_bits();
        const unsigned out = output_bits();
        const unsigned count = is_scalar() ? 1 : 128 / std::max(in, out);
        u128 result = is_scalar() && ir::is_vector(op_.type) ? a & ~u128{low_mask(out)} : 0;
        u32 raised = 0;
        for (unsigned lane = 0; lane < count; lane++, a >>= in, b >>= in) {
            environment_.raised = 0;
            result |= u128{run_lane(a & low_mask(in), b & low_mask(in))} << (lane * out);
            raised |= environment_.raised;
        }
        const bool traps_before_computing = (raised & environment_.unmasked & exception::of_operands) != 0;
        return {{static_cast<u64>(result), static_cast<u64>(result >> 64)},
                traps_before_computing ? raised & exception::of_operands : raised};
    }

private:
    static constexpr Format other_format = Lane.width() == 32 ? double_format : single_format;

    bool is_scalar() const { return ir::is_scalar(op_.as<ir::FloatFormat>()); }

    unsigned input_bits() const {
        if (operation_ != FloatOp::FromIntegers) return Lane.width();
        return is_scalar() ? 8 * ir::immediate_of(op_) : 32;
    }

    unsigned output_bits() const {
        if (operation_ == FloatOp::ChangePrecision) return other_format.width();
        if (!ir::makes_integers(operation_)) return Lane.width();
        return is_scalar() ? ir::bits_in(op_.type) : 32;
    }

    Number operand(u64 bits) const {
        const bool is_denormal = (bits >> Lane.fraction_bits() & low_mask(Lane.exponent_bits)) == 0;
        return unpack(denormals_are_zero_ && is_denormal ? bits & ~low_mask(Lane.fraction_bits()) : bits, Lane);
    }

    // With an unmasked overflow or underflow the instruction traps, so there is nothing to pack.
    template <Format Result>
    u64 result(const Number& exact) {
        const Number rounded = round(exact, Result, environment_);
        return environment_.traps_on(exception::overflow | exception::underflow) ? 0 : pack(rounded, Result);
    }

    u64 run_lane(u64 a_bits, u64 b_bits) {
        const Number b = operand(b_bits);
        const Number a = operand(ir::has_two_inputs(operation_) ? a_bits : b_bits);
        switch (operation_) {
        case FloatOp::Minimum: return choose(a, b, Order::Less);
        case FloatOp::Maximum: return choose(a, b, Order::Greater);
        case FloatOp::Reciprocal:
        case FloatOp::ReciprocalSquareRoot: return approximate(operation_, b_bits);
        case FloatOp::Compare: return holds(ir::immediate_of(op_), a, b, environment_) ? low_mask(Lane.width()) : 0;
        case FloatOp::Order: return flags_of(compare(a, b, Comparison::Quiet, environment_));
        case FloatOp::OrderSignalling: return flags_of(compare(a, b, Comparison::Signalling, environment_));
        case FloatOp::FromIntegers: return result<Lane>(from_integer(sign_extend(b_bits, input_bits())));
        case FloatOp::TruncateToIntegers: environment_.rounding = Rounding::TowardZero; [[fallthrough]];
        case FloatOp::ToIntegers: return to_integer(b, output_bits(), environment_);
        case FloatOp::ChangePrecision: return result<other_format>(calculate(a, b));
        default: return result<Lane>(calculate(a, b));
        }
    }

    // Minimum is C's `a < b ? a : b`, so a NaN in either operand gives b, and so do two zeros.
    u64 choose(const Number& a, const Number& b, Order wanted) {
        return compare(a, b, Comparison::Signalling, environment_) == wanted ? pack(a, Lane) : pack(b, Lane);
    }

    // Of two NaNs, SSE keeps the first.
    Number calculate(const Number& a, const Number& b) {
        if (a.is_signalling() || b.is_signalling()) environment_.invalid();
        if (a.is_nan() || b.is_nan()) return a.is_nan() ? a.quieted() : b.quieted();
        const Number exact = operate(a, b);
        environment_.note_denormals(a, b);
        return exact;
    }

    Number operate(const Number& a, const Number& b) {
        switch (operation_) {
        case FloatOp::Add: return add(a, b, environment_);
        case FloatOp::Subtract: return add(a, b.negated(), environment_);
        case FloatOp::Multiply: return multiply(a, b, environment_);
        case FloatOp::Divide: return divide(a, b, environment_);
        case FloatOp::SquareRoot: return square_root(b, environment_);
        case FloatOp::ChangePrecision: return b;
        default: bug("a floating-point operation has no meaning");
        }
    }

    const ir::Op& op_;
    FloatOp operation_;
    bool denormals_are_zero_;
    Environment environment_;
};

}  // namespace

// Flattening inlines the core, so that each format's widths become constants.
[[gnu::flatten]] SseResult compute(const ir::Op& op, Vector a, Vector b, u32 mxcsr) {
    const u128 first = join(a.high, a.low);
    const u128 second = join(b.high, b.low);
    if (ir::lane_of(op.as<ir::FloatFormat>()) == ir::Type::I32)
        return Lanes<single_format>(op, mxcsr).run(first, second);
    return Lanes<double_format>(op, mxcsr).run(first, second);
}

}  // namespace cutaway::floats
