// Vector and floating-point operations, as the host's own SSE instructions.
#include "accelerator/x64/compiler.h"
#include "base/error.h"

namespace cutaway::accelerator::x64 {

namespace x86 = asmjit::x86;
using ir::FloatOp;
using ir::LaneOp;
using ir::Opcode;
using ir::Type;

void Compiler::emit_vector(const ir::Op& op) {
    const Mem mxcsr = field(ir::slot::mxcsr, sizeof(u32));
    switch (op.code) {
    case Opcode::Lanes: return lanes(op);
    case Opcode::Float: return floats(op);
    case Opcode::SignMask: return sign_mask(op);
    case Opcode::ToVector: {
        if (constant(op.a) == 0) {
            const Xmm zeros = values_.define_vector();
            a_.pxor(zeros, zeros);
            return;
        }
        const Type from = op.as<Type>();
        const bool is_narrow = ir::bits_in(from) < 32;
        if (is_narrow) a_.movzx(eax, sized(values_.use(op.a), from));
        const Gp source = is_narrow ? Gp(eax) : sized(values_.use(op.a), from);
        a_.emit(from == Type::I64 ? Inst::kIdMovq : Inst::kIdMovd, values_.define_vector(), source);
        return;
    }
    case Opcode::FromVector: {
        const Xmm source = values_.use_vector(op.a);
        const Gp result = values_.define();
        a_.emit(op.type == Type::I64 ? Inst::kIdMovq : Inst::kIdMovd, sized(result, std::max(op.type, Type::I32)),
                source);
        if (ir::bits_in(op.type) < 32) a_.movzx(result.r32(), sized(result, op.type));
        return;
    }
    case Opcode::ReadMxcsr:
        a_.stmxcsr(mxcsr);
        a_.mov(values_.define().r32(), mxcsr);
        return;
    case Opcode::WriteMxcsr:
        a_.mov(mxcsr, values_.use(op.a).r32());
        a_.ldmxcsr(mxcsr);
        return;
    default: bug("an operation has no host instruction");
    }
}

void Compiler::lanes(const ir::Op& op) {
    const u32 instruction = vector_instruction(op);
    const auto operation = ir::operation_of<LaneOp>(op);
    const Imm immediate(ir::immediate_of(op));
    if (operation == LaneOp::ShuffleLowWords || operation == LaneOp::ShuffleHighWords) {
        const Xmm source = values_.use_vector(op.a);
        a_.emit(instruction, values_.define_vector(), source, immediate);
    } else if (op.b == ir::Value::None) {
        a_.emit(instruction, values_.define_vector_as_copy(op.a), immediate);
    } else if (const Xmm b = values_.use_vector(op.b); operation == LaneOp::Shuffle) {
        a_.emit(instruction, values_.define_vector_as_copy(op.a), b, immediate);
    } else {
        a_.emit(instruction, values_.define_vector_as_copy(op.a), b);
    }
}

void Compiler::floats(const ir::Op& op) {
    const u32 instruction = vector_instruction(op);
    const auto operation = ir::operation_of<FloatOp>(op);
    if (!ir::is_vector(input(op.b).type)) {
        const Gp integer = sized(values_.use(op.b), ir::immediate_of(op) == sizeof(u64) ? Type::I64 : Type::I32);
        a_.emit(instruction, values_.define_vector_as_copy(op.a), integer);
        return;
    }
    const Xmm b = values_.use_vector(op.b);
    if (ir::makes_flags(operation)) {
        a_.emit(instruction, values_.use_vector(op.a), b);
        a_.lahf(x86::ah);
        a_.movzx(eax, x86::ah);
        a_.and_(eax, flag::zero | flag::parity | flag::carry);
        a_.mov(values_.define().r32(), eax);
    } else if (!ir::is_vector(op.type)) {
        a_.emit(instruction, sized(values_.define(), op.type), b);
    } else if (operation == FloatOp::Compare) {
        a_.emit(instruction, values_.define_vector_as_copy(op.a), b, Imm(ir::immediate_of(op)));
    } else {
        a_.emit(instruction, values_.define_vector_as_copy(op.a), b);
    }
}

void Compiler::sign_mask(const ir::Op& op) {
    const Type lane = op.as<Type>();
    const Inst::Id of_floats = lane == Type::I32 ? Inst::kIdMovmskps : Inst::kIdMovmskpd;
    const Xmm source = values_.use_vector(op.a);
    a_.emit(lane == Type::I8 ? Inst::kIdPmovmskb : of_floats, values_.define().r32(), source);
}

}  // namespace cutaway::accelerator::x64
