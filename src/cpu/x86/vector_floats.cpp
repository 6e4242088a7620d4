// SSE floating-point arithmetic, comparisons and conversions, and the mxcsr register that governs them.
#include <algorithm>

#include "cpu/x86/lifter.h"

namespace cutaway::x86 {
namespace {

using ir::FloatOp;
using enum ir::FloatFormat;

struct FloatRow {
    ZydisMnemonic mnemonic;
    FloatOp operation;
    ir::FloatFormat format;
};

constexpr auto float_rows = std::to_array<FloatRow>({
    {ZYDIS_MNEMONIC_ADDSS, FloatOp::Add, Single},
    {ZYDIS_MNEMONIC_ADDSD, FloatOp::Add, Double},
    {ZYDIS_MNEMONIC_ADDPS, FloatOp::Add, Singles},
    {ZYDIS_MNEMONIC_ADDPD, FloatOp::Add, Doubles},
    {ZYDIS_MNEMONIC_SUBSS, FloatOp::Subtract, Single},
    {ZYDIS_MNEMONIC_SUBSD, FloatOp::Subtract, Double},
    {ZYDIS_MNEMONIC_SUBPS, FloatOp::Subtract, Singles},
    {ZYDIS_MNEMONIC_SUBPD, FloatOp::Subtract, Doubles},
    {ZYDIS_MNEMONIC_MULSS, FloatOp::Multiply, Single},
    {ZYDIS_MNEMONIC_MULSD, FloatOp::Multiply, Double},
    {ZYDIS_MNEMONIC_MULPS, FloatOp::Multiply, Singles},
    {ZYDIS_MNEMONIC_MULPD, FloatOp::Multiply, Doubles},
    {ZYDIS_MNEMONIC_DIVSS, FloatOp::Divide, Single},
    {ZYDIS_MNEMONIC_DIVSD, FloatOp::Divide, Double},
    {ZYDIS_MNEMONIC_DIVPS, FloatOp::Divide, Singles},
    {ZYDIS_MNEMONIC_DIVPD, FloatOp::Divide, Doubles},
    {ZYDIS_MNEMONIC_MINSS, FloatOp::Minimum, Single},
    {ZYDIS_MNEMONIC_MINSD, FloatOp::Minimum, Double},
    {ZYDIS_MNEMONIC_MINPS, FloatOp::Minimum, Singles},
    {ZYDIS_MNEMONIC_MINPD, FloatOp::Minimum, Doubles},
    {ZYDIS_MNEMONIC_MAXSS, FloatOp::Maximum, Single},
    {ZYDIS_MNEMONIC_MAXSD, FloatOp::Maximum, Double},
    {ZYDIS_MNEMONIC_MAXPS, FloatOp::Maximum, Singles},
    {ZYDIS_MNEMONIC_MAXPD, FloatOp::Maximum, Doubles},
    {ZYDIS_MNEMONIC_SQRTSS, FloatOp::SquareRoot, Single},
    {ZYDIS_MNEMONIC_SQRTSD, FloatOp::SquareRoot, Double},
    {ZYDIS_MNEMONIC_SQRTPS, FloatOp::SquareRoot, Singles},
    {ZYDIS_MNEMONIC_SQRTPD, FloatOp::SquareRoot, Doubles},
    {ZYDIS_MNEMONIC_CMPSS, FloatOp::Compare, Single},
    {ZYDIS_MNEMONIC_CMPSD, FloatOp::Compare, Double},
    {ZYDIS_MNEMONIC_CMPPS, FloatOp::Compare, Singles},
    {ZYDIS_MNEMONIC_CMPPD, FloatOp::Compare, Doubles},
    {ZYDIS_MNEMONIC_RCPSS, FloatOp::Reciprocal, Single},
    {ZYDIS_MNEMONIC_RCPPS, FloatOp::Reciprocal, Singles},
    {ZYDIS_MNEMONIC_RSQRTSS, FloatOp::ReciprocalSquareRoot, Single},
    {ZYDIS_MNEMONIC_RSQRTPS, FloatOp::ReciprocalSquareRoot, Singles},
    {ZYDIS_MNEMONIC_CVTSS2SD, FloatOp::ChangePrecision, Single},
    {ZYDIS_MNEMONIC_CVTSD2SS, FloatOp::ChangePrecision, Double},
    {ZYDIS_MNEMONIC_CVTPS2PD, FloatOp::ChangePrecision, Singles},
    {ZYDIS_MNEMONIC_CVTPD2PS, FloatOp::ChangePrecision, Doubles},
    {ZYDIS_MNEMONIC_CVTSI2SS, FloatOp::FromIntegers, Single},
    {ZYDIS_MNEMONIC_CVTSI2SD, FloatOp::FromIntegers, Double},
    {ZYDIS_MNEMONIC_CVTDQ2PS, FloatOp::FromIntegers, Singles},
    {ZYDIS_MNEMONIC_CVTDQ2PD, FloatOp::FromIntegers, Doubles},
    {ZYDIS_MNEMONIC_CVTSS2SI, FloatOp::ToIntegers, Single},
    {ZYDIS_MNEMONIC_CVTSD2SI, FloatOp::ToIntegers, Double},
    {ZYDIS_MNEMONIC_CVTPS2DQ, FloatOp::ToIntegers, Singles},
    {ZYDIS_MNEMONIC_CVTPD2DQ, FloatOp::ToIntegers, Doubles},
    {ZYDIS_MNEMONIC_CVTTSS2SI, FloatOp::TruncateToIntegers, Single},
    {ZYDIS_MNEMONIC_CVTTSD2SI, FloatOp::TruncateToIntegers, Double},
    {ZYDIS_MNEMONIC_CVTTPS2DQ, FloatOp::TruncateToIntegers, Singles},
    {ZYDIS_MNEMONIC_CVTTPD2DQ, FloatOp::TruncateToIntegers, Doubles},
    {ZYDIS_MNEMONIC_UCOMISS, FloatOp::Order, Single},
    {ZYDIS_MNEMONIC_UCOMISD, FloatOp::Order, Double},
    {ZYDIS_MNEMONIC_COMISS, FloatOp::OrderSignalling, Single},
    {ZYDIS_MNEMONIC_COMISD, FloatOp::OrderSignalling, Double},
    {ZYDIS_MNEMONIC_CVTPI2PS, FloatOp::FromIntegers, Singles},
    {ZYDIS_MNEMONIC_CVTPS2PI, FloatOp::ToIntegers, Singles},
    {ZYDIS_MNEMONIC_CVTTPS2PI, FloatOp::TruncateToIntegers, Singles},
    {ZYDIS_MNEMONIC_CVTPI2PD, FloatOp::FromIntegers, Doubles},
    {ZYDIS_MNEMONIC_CVTPD2PI, FloatOp::ToIntegers, Doubles},
    {ZYDIS_MNEMONIC_CVTTPD2PI, FloatOp::TruncateToIntegers, Doubles},
});

void lift_with_integer(Lifter& x, const FloatRow& row) {
    if (row.operation == FloatOp::FromIntegers) {
        const Value integer = x.read(1);
        x.write_vector(0, x.ir.floats(row.operation, row.format, x.read_vector(0), integer, ir::bytes_in(x.type(1))));
    } else {
        x.write(0, x.ir.floats(row.operation, row.format, Value::None, x.read_vector(1), 0, x.type(0)));
    }
}

void lift_row(Lifter& x, const FloatRow& row) {
    ir::Builder& ir = x.ir;
    const bool is_scalar = ir::is_scalar(row.format);
    const bool has_integers = row.operation == FloatOp::FromIntegers || ir::makes_integers(row.operation);
    if (is_scalar && has_integers) return lift_with_integer(x, row);

    Value b = x.read_vector(1);
    if (ir::makes_flags(row.operation)) {
        return x.flags.set_bits(ir.floats(row.operation, row.format, x.read_vector(0), b, 0, I32));
    }
    // Only two singles go to an MMX register, and the other two must raise no exception.
    if (x.is_in(0, ZYDIS_REGCLASS_MMX) && row.format == Singles) b = ir.to_vector(I64, ir.from_vector(I64, b));

    const Value a = ir::has_two_inputs(row.operation) || is_scalar ? x.read_vector(0) : b;
    const u8 predicate = row.operation == FloatOp::Compare ? x.immediate_byte(2) % 8 : 0;
    Value result = ir.floats(row.operation, row.format, a, b, predicate);
    if (row.mnemonic == ZYDIS_MNEMONIC_CVTPI2PS)
        result = ir.lanes(ir::LaneOp::ReplaceLow, I64, x.read_vector(0), result);
    x.write_vector(0, result);
}

}  // namespace

void load_mxcsr(Lifter& x, Value bits) {
    x.ir.trap_if(x.ir.any_of(bits, ~u64{ir::mxcsr::valid}), StopReason::GeneralProtection);
    x.ir.write_mxcsr(bits);
    x.leave(ir::ExitKind::ToCpu);
}

bool lift_vector_float(Lifter& x) {
    if (x.mnemonic() == ZYDIS_MNEMONIC_STMXCSR) {
        x.write(0, x.ir.read_mxcsr());
    } else if (x.mnemonic() == ZYDIS_MNEMONIC_LDMXCSR) {
        load_mxcsr(x, x.read(0));
    } else if (const auto* row = std::ranges::find(float_rows, x.mnemonic(), &FloatRow::mnemonic);
               row != float_rows.end()) {
        lift_row(x, *row);
    } else {
        return false;
    }
    return true;
}

}  // namespace cutaway::x86
