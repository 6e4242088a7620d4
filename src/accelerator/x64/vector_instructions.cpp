#include <asmjit/x86.h>

#include "accelerator/x64/compiler.h"
#include "base/error.h"

namespace cutaway::accelerator::x64 {
namespace {

namespace Inst = asmjit::x86::Inst;
using ir::FloatOp;
using ir::LaneOp;
using enum ir::FloatFormat;
using enum ir::Type;

template <typename Operation, typename Detail>
struct Row {
    Operation operation;
    Detail detail;
    Inst::Id instruction;
};

constexpr auto lane_rows = std::to_array<Row<LaneOp, ir::Type>>({
    {LaneOp::Add, I8, Inst::kIdPaddb},
    {LaneOp::Add, I16, Inst::kIdPaddw},
    {LaneOp::Add, I32, Inst::kIdPaddd},
    {LaneOp::Add, I64, Inst::kIdPaddq},
    {LaneOp::Subtract, I8, Inst::kIdPsubb},
    {LaneOp::Subtract, I16, Inst::kIdPsubw},
    {LaneOp::Subtract, I32, Inst::kIdPsubd},
    {LaneOp::Subtract, I64, Inst::kIdPsubq},
    {LaneOp::AddSaturated, I8, Inst::kIdPaddsb},
    {LaneOp::AddSaturated, I16, Inst::kIdPaddsw},
    {LaneOp::AddSaturatedUnsigned, I8, Inst::kIdPaddusb},
    {LaneOp::AddSaturatedUnsigned, I16, Inst::kIdPaddusw},
    {LaneOp::SubtractSaturated, I8, Inst::kIdPsubsb},
    {LaneOp::SubtractSaturated, I16, Inst::kIdPsubsw},
    {LaneOp::SubtractSaturatedUnsigned, I8, Inst::kIdPsubusb},
    {LaneOp::SubtractSaturatedUnsigned, I16, Inst::kIdPsubusw},
    {LaneOp::Average, I8, Inst::kIdPavgb},
    {LaneOp::Average, I16, Inst::kIdPavgw},
    {LaneOp::MultiplyLow, I16, Inst::kIdPmullw},
    {LaneOp::MultiplyHigh, I16, Inst::kIdPmulhw},
    {LaneOp::MultiplyHighUnsigned, I16, Inst::kIdPmulhuw},
    {LaneOp::MultiplyHalves, I64, Inst::kIdPmuludq},
    {LaneOp::MultiplyAndAdd, I32, Inst::kIdPmaddwd},
    {LaneOp::SumOfDifferences, I64, Inst::kIdPsadbw},
    {LaneOp::Minimum, I16, Inst::kIdPminsw},
    {LaneOp::MinimumUnsigned, I8, Inst::kIdPminub},
    {LaneOp::Maximum, I16, Inst::kIdPmaxsw},
    {LaneOp::MaximumUnsigned, I8, Inst::kIdPmaxub},
    {LaneOp::Equal, I8, Inst::kIdPcmpeqb},
    {LaneOp::Equal, I16, Inst::kIdPcmpeqw},
    {LaneOp::Equal, I32, Inst::kIdPcmpeqd},
    {LaneOp::Greater, I8, Inst::kIdPcmpgtb},
    {LaneOp::Greater, I16, Inst::kIdPcmpgtw},
    {LaneOp::Greater, I32, Inst::kIdPcmpgtd},
    {LaneOp::And, I64, Inst::kIdPand},
    {LaneOp::AndNot, I64, Inst::kIdPandn},
    {LaneOp::Or, I64, Inst::kIdPor},
    {LaneOp::Xor, I64, Inst::kIdPxor},
    {LaneOp::ShiftLeft, I16, Inst::kIdPsllw},
    {LaneOp::ShiftLeft, I32, Inst::kIdPslld},
    {LaneOp::ShiftLeft, I64, Inst::kIdPsllq},
    {LaneOp::ShiftRight, I16, Inst::kIdPsrlw},
    {LaneOp::ShiftRight, I32, Inst::kIdPsrld},
    {LaneOp::ShiftRight, I64, Inst::kIdPsrlq},
    {LaneOp::ShiftRightSigned, I16, Inst::kIdPsraw},
    {LaneOp::ShiftRightSigned, I32, Inst::kIdPsrad},
    {LaneOp::ShiftBytesLeft, I8, Inst::kIdPslldq},
    {LaneOp::ShiftBytesRight, I8, Inst::kIdPsrldq},
    {LaneOp::InterleaveLow, I8, Inst::kIdPunpcklbw},
    {LaneOp::InterleaveLow, I16, Inst::kIdPunpcklwd},
    {LaneOp::InterleaveLow, I32, Inst::kIdPunpckldq},
    {LaneOp::InterleaveLow, I64, Inst::kIdPunpcklqdq},
    {LaneOp::InterleaveHigh, I8, Inst::kIdPunpckhbw},
    {LaneOp::InterleaveHigh, I16, Inst::kIdPunpckhwd},
    {LaneOp::InterleaveHigh, I32, Inst::kIdPunpckhdq},
    {LaneOp::InterleaveHigh, I64, Inst::kIdPunpckhqdq},
    {LaneOp::Pack, I16, Inst::kIdPacksswb},
    {LaneOp::Pack, I32, Inst::kIdPackssdw},
    {LaneOp::PackUnsigned, I16, Inst::kIdPackuswb},
    {LaneOp::Shuffle, I32, Inst::kIdShufps},
    {LaneOp::Shuffle, I64, Inst::kIdShufpd},
    {LaneOp::ShuffleLowWords, I16, Inst::kIdPshuflw},
    {LaneOp::ShuffleHighWords, I16, Inst::kIdPshufhw},
    {LaneOp::ReplaceLow, I32, Inst::kIdMovss},
    {LaneOp::ReplaceLow, I64, Inst::kIdMovsd},
});

constexpr auto float_rows = std::to_array<Row<FloatOp, ir::FloatFormat>>({
    {FloatOp::Add, Single, Inst::kIdAddss},
    {FloatOp::Add, Double, Inst::kIdAddsd},
    {FloatOp::Add, Singles, Inst::kIdAddps},
    {FloatOp::Add, Doubles, Inst::kIdAddpd},
    {FloatOp::Subtract, Single, Inst::kIdSubss},
    {FloatOp::Subtract, Double, Inst::kIdSubsd},
    {FloatOp::Subtract, Singles, Inst::kIdSubps},
    {FloatOp::Subtract, Doubles, Inst::kIdSubpd},
    {FloatOp::Multiply, Single, Inst::kIdMulss},
    {FloatOp::Multiply, Double, Inst::kIdMulsd},
    {FloatOp::Multiply, Singles, Inst::kIdMulps},
    {FloatOp::Multiply, Doubles, Inst::kIdMulpd},
    {FloatOp::Divide, Single, Inst::kIdDivss},
    {FloatOp::Divide, Double, Inst::kIdDivsd},
    {FloatOp::Divide, Singles, Inst::kIdDivps},
    {FloatOp::Divide, Doubles, Inst::kIdDivpd},
    {FloatOp::Minimum, Single, Inst::kIdMinss},
    {FloatOp::Minimum, Double, Inst::kIdMinsd},
    {FloatOp::Minimum, Singles, Inst::kIdMinps},
    {FloatOp::Minimum, Doubles, Inst::kIdMinpd},
    {FloatOp::Maximum, Single, Inst::kIdMaxss},
    {FloatOp::Maximum, Double, Inst::kIdMaxsd},
    {FloatOp::Maximum, Singles, Inst::kIdMaxps},
    {FloatOp::Maximum, Doubles, Inst::kIdMaxpd},
    {FloatOp::SquareRoot, Single, Inst::kIdSqrtss},
    {FloatOp::SquareRoot, Double, Inst::kIdSqrtsd},
    {FloatOp::SquareRoot, Singles, Inst::kIdSqrtps},
    {FloatOp::SquareRoot, Doubles, Inst::kIdSqrtpd},
    {FloatOp::Compare, Single, Inst::kIdCmpss},
    {FloatOp::Compare, Double, Inst::kIdCmpsd},
    {FloatOp::Compare, Singles, Inst::kIdCmpps},
    {FloatOp::Compare, Doubles, Inst::kIdCmppd},
    {FloatOp::ChangePrecision, Single, Inst::kIdCvtss2sd},
    {FloatOp::ChangePrecision, Double, Inst::kIdCvtsd2ss},
    {FloatOp::ChangePrecision, Singles, Inst::kIdCvtps2pd},
    {FloatOp::ChangePrecision, Doubles, Inst::kIdCvtpd2ps},
    {FloatOp::FromIntegers, Single, Inst::kIdCvtsi2ss},
    {FloatOp::FromIntegers, Double, Inst::kIdCvtsi2sd},
    {FloatOp::FromIntegers, Singles, Inst::kIdCvtdq2ps},
    {FloatOp::FromIntegers, Doubles, Inst::kIdCvtdq2pd},
    {FloatOp::ToIntegers, Single, Inst::kIdCvtss2si},
    {FloatOp::ToIntegers, Double, Inst::kIdCvtsd2si},
    {FloatOp::ToIntegers, Singles, Inst::kIdCvtps2dq},
    {FloatOp::ToIntegers, Doubles, Inst::kIdCvtpd2dq},
    {FloatOp::TruncateToIntegers, Single, Inst::kIdCvttss2si},
    {FloatOp::TruncateToIntegers, Double, Inst::kIdCvttsd2si},
    {FloatOp::TruncateToIntegers, Singles, Inst::kIdCvttps2dq},
    {FloatOp::TruncateToIntegers, Doubles, Inst::kIdCvttpd2dq},
    {FloatOp::Order, Single, Inst::kIdUcomiss},
    {FloatOp::Order, Double, Inst::kIdUcomisd},
    {FloatOp::OrderSignalling, Single, Inst::kIdComiss},
    {FloatOp::OrderSignalling, Double, Inst::kIdComisd},
});

template <typename Operation, typename Detail, size_t Count>
u32 look_up(const std::array<Row<Operation, Detail>, Count>& rows, const ir::Op& op) {
    for (const auto& row : rows) {
        if (row.operation == ir::operation_of<Operation>(op) && row.detail == op.as<Detail>()) return row.instruction;
    }
    bug("a vector operation has no host instruction");
}

}  // namespace

u32 vector_instruction(const ir::Op& op) {
    return op.code == ir::Opcode::Lanes ? look_up(lane_rows, op) : look_up(float_rows, op);
}

}  // namespace cutaway::accelerator::x64
