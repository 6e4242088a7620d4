// Integer arithmetic, logic and shuffles on lanes. An MMX register is treated as the low half of a vector.
#include <algorithm>

#include "cpu/x86/lifter.h"

namespace cutaway::x86 {
namespace {

using ir::LaneOp;

struct Row {
    ZydisMnemonic mnemonic;
    LaneOp operation;
    Type lane;
};

constexpr auto rows = std::to_array<Row>({
    {ZYDIS_MNEMONIC_PADDB, LaneOp::Add, I8},
    {ZYDIS_MNEMONIC_PADDW, LaneOp::Add, I16},
    {ZYDIS_MNEMONIC_PADDD, LaneOp::Add, I32},
    {ZYDIS_MNEMONIC_PADDQ, LaneOp::Add, I64},
    {ZYDIS_MNEMONIC_PSUBB, LaneOp::Subtract, I8},
    {ZYDIS_MNEMONIC_PSUBW, LaneOp::Subtract, I16},
    {ZYDIS_MNEMONIC_PSUBD, LaneOp::Subtract, I32},
    {ZYDIS_MNEMONIC_PSUBQ, LaneOp::Subtract, I64},
    {ZYDIS_MNEMONIC_PADDSB, LaneOp::AddSaturated, I8},
    {ZYDIS_MNEMONIC_PADDSW, LaneOp::AddSaturated, I16},
    {ZYDIS_MNEMONIC_PADDUSB, LaneOp::AddSaturatedUnsigned, I8},
    {ZYDIS_MNEMONIC_PADDUSW, LaneOp::AddSaturatedUnsigned, I16},
    {ZYDIS_MNEMONIC_PSUBSB, LaneOp::SubtractSaturated, I8},
    {ZYDIS_MNEMONIC_PSUBSW, LaneOp::SubtractSaturated, I16},
    {ZYDIS_MNEMONIC_PSUBUSB, LaneOp::SubtractSaturatedUnsigned, I8},
    {ZYDIS_MNEMONIC_PSUBUSW, LaneOp::SubtractSaturatedUnsigned, I16},
    {ZYDIS_MNEMONIC_PAVGB, LaneOp::Average, I8},
    {ZYDIS_MNEMONIC_PAVGW, LaneOp::Average, I16},
    {ZYDIS_MNEMONIC_PMULLW, LaneOp::MultiplyLow, I16},
    {ZYDIS_MNEMONIC_PMULHW, LaneOp::MultiplyHigh, I16},
    {ZYDIS_MNEMONIC_PMULHUW, LaneOp::MultiplyHighUnsigned, I16},
    {ZYDIS_MNEMONIC_PMULUDQ, LaneOp::MultiplyHalves, I64},
    {ZYDIS_MNEMONIC_PMADDWD, LaneOp::MultiplyAndAdd, I32},
    {ZYDIS_MNEMONIC_PSADBW, LaneOp::SumOfDifferences, I64},
    {ZYDIS_MNEMONIC_PMINSW, LaneOp::Minimum, I16},
    {ZYDIS_MNEMONIC_PMINUB, LaneOp::MinimumUnsigned, I8},
    {ZYDIS_MNEMONIC_PMAXSW, LaneOp::Maximum, I16},
    {ZYDIS_MNEMONIC_PMAXUB, LaneOp::MaximumUnsigned, I8},
    {ZYDIS_MNEMONIC_PCMPEQB, LaneOp::Equal, I8},
    {ZYDIS_MNEMONIC_PCMPEQW, LaneOp::Equal, I16},
    {ZYDIS_MNEMONIC_PCMPEQD, LaneOp::Equal, I32},
    {ZYDIS_MNEMONIC_PCMPGTB, LaneOp::Greater, I8},
    {ZYDIS_MNEMONIC_PCMPGTW, LaneOp::Greater, I16},
    {ZYDIS_MNEMONIC_PCMPGTD, LaneOp::Greater, I32},
    {ZYDIS_MNEMONIC_PAND, LaneOp::And, I64},
    {ZYDIS_MNEMONIC_PANDN, LaneOp::AndNot, I64},
    {ZYDIS_MNEMONIC_POR, LaneOp::Or, I64},
    {ZYDIS_MNEMONIC_PXOR, LaneOp::Xor, I64},
    {ZYDIS_MNEMONIC_PSLLW, LaneOp::ShiftLeft, I16},
    {ZYDIS_MNEMONIC_PSLLD, LaneOp::ShiftLeft, I32},
    {ZYDIS_MNEMONIC_PSLLQ, LaneOp::ShiftLeft, I64},
    {ZYDIS_MNEMONIC_PSRLW, LaneOp::ShiftRight, I16},
    {ZYDIS_MNEMONIC_PSRLD, LaneOp::ShiftRight, I32},
    {ZYDIS_MNEMONIC_PSRLQ, LaneOp::ShiftRight, I64},
    {ZYDIS_MNEMONIC_PSRAW, LaneOp::ShiftRightSigned, I16},
    {ZYDIS_MNEMONIC_PSRAD, LaneOp::ShiftRightSigned, I32},
    {ZYDIS_MNEMONIC_PSLLDQ, LaneOp::ShiftBytesLeft, I8},
    {ZYDIS_MNEMONIC_PSRLDQ, LaneOp::ShiftBytesRight, I8},
    {ZYDIS_MNEMONIC_PUNPCKLBW, LaneOp::InterleaveLow, I8},
    {ZYDIS_MNEMONIC_PUNPCKLWD, LaneOp::InterleaveLow, I16},
    {ZYDIS_MNEMONIC_PUNPCKLDQ, LaneOp::InterleaveLow, I32},
    {ZYDIS_MNEMONIC_PUNPCKLQDQ, LaneOp::InterleaveLow, I64},
    {ZYDIS_MNEMONIC_PUNPCKHBW, LaneOp::InterleaveHigh, I8},
    {ZYDIS_MNEMONIC_PUNPCKHWD, LaneOp::InterleaveHigh, I16},
    {ZYDIS_MNEMONIC_PUNPCKHDQ, LaneOp::InterleaveHigh, I32},
    {ZYDIS_MNEMONIC_PUNPCKHQDQ, LaneOp::InterleaveHigh, I64},
    {ZYDIS_MNEMONIC_PACKSSWB, LaneOp::Pack, I16},
    {ZYDIS_MNEMONIC_PACKSSDW, LaneOp::Pack, I32},
    {ZYDIS_MNEMONIC_PACKUSWB, LaneOp::PackUnsigned, I16},
    {ZYDIS_MNEMONIC_SHUFPS, LaneOp::Shuffle, I32},
    {ZYDIS_MNEMONIC_SHUFPD, LaneOp::Shuffle, I64},
    {ZYDIS_MNEMONIC_PSHUFLW, LaneOp::ShuffleLowWords, I16},
    {ZYDIS_MNEMONIC_PSHUFHW, LaneOp::ShuffleHighWords, I16},
    {ZYDIS_MNEMONIC_PSHUFW, LaneOp::ShuffleLowWords, I16},
    {ZYDIS_MNEMONIC_PSHUFD, LaneOp::Shuffle, I32},
    {ZYDIS_MNEMONIC_ANDPS, LaneOp::And, I64},
    {ZYDIS_MNEMONIC_ANDPD, LaneOp::And, I64},
    {ZYDIS_MNEMONIC_ANDNPS, LaneOp::AndNot, I64},
    {ZYDIS_MNEMONIC_ANDNPD, LaneOp::AndNot, I64},
    {ZYDIS_MNEMONIC_ORPS, LaneOp::Or, I64},
    {ZYDIS_MNEMONIC_ORPD, LaneOp::Or, I64},
    {ZYDIS_MNEMONIC_XORPS, LaneOp::Xor, I64},
    {ZYDIS_MNEMONIC_XORPD, LaneOp::Xor, I64},
    {ZYDIS_MNEMONIC_UNPCKLPS, LaneOp::InterleaveLow, I32},
    {ZYDIS_MNEMONIC_UNPCKLPD, LaneOp::InterleaveLow, I64},
    {ZYDIS_MNEMONIC_UNPCKHPS, LaneOp::InterleaveHigh, I32},
    {ZYDIS_MNEMONIC_UNPCKHPD, LaneOp::InterleaveHigh, I64},
});

// Most operations work within lanes, so MMX needs nothing more. These two look for their inputs in the upper half.
std::optional<Value> across_mmx_halves(ir::Builder& ir, const Row& row, Value a, Value b) {
    if (row.operation == LaneOp::InterleaveHigh) {
        return ir.lanes(LaneOp::ShiftBytesRight, I8, ir.lanes(LaneOp::InterleaveLow, row.lane, a, b), Value::None, 8);
    }
    if (row.operation == LaneOp::Pack || row.operation == LaneOp::PackUnsigned) {
        const Value both = ir.lanes(LaneOp::InterleaveLow, I64, a, b);
        return ir.lanes(row.operation, row.lane, both, both);
    }
    return std::nullopt;
}

Value compute(Lifter& x, const Row& row) {
    if (x.is_immediate(1)) {
        return x.ir.lanes(row.operation, row.lane, x.read_vector(0), Value::None, x.immediate_byte(1));
    }
    const Value b = x.read_vector(1);
    const Value a = x.operand(0).is_read ? x.read_vector(0) : b;
    if (const std::optional<Value> result = x.uses_mmx() ? across_mmx_halves(x.ir, row, a, b) : std::nullopt) {
        return *result;
    }
    return x.ir.lanes(row.operation, row.lane, a, b, x.form().operand_count > 2 ? x.immediate_byte(2) : 0);
}

}  // namespace

bool lift_vector_integer(Lifter& x) {
    const auto* row = std::ranges::find(rows, x.mnemonic(), &Row::mnemonic);
    if (row == rows.end()) return false;
    x.write_vector(0, compute(x, *row));
    return true;
}

}  // namespace cutaway::x86
