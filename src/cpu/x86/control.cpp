// Jumps, calls, returns and loops.
#include "cpu/x86/lifter.h"

namespace cutaway::x86 {
namespace {

using ir::ExitKind;

// An address is canonical if bits 47 to 63 are all alike. The jump to one that is not faults itself, which is why
// a smashed return address is reported at the ret.
Value checked(Lifter& x, Type type, Value target) {
    if (type != I64) return x.ir.zero_extend(type, target);
    x.ir.append({.code = ir::Opcode::CheckTarget, .a = target});
    return target;
}

Value target(Lifter& x) {
    if (!x.is_immediate(0)) return checked(x, x.type(0), x.read(0));
    return x.ir.zero_extend(x.word_type(), x.form().next().value + x.operand(0).value);
}

void branch(Lifter& x, Value condition) {
    x.go({ExitKind::Jump, target(x), condition});
}

void call(Lifter& x) {
    const Value function = target(x);
    x.push(x.word_type(), x.form().next().value);
    x.go({ExitKind::Call, function});
}

void return_to_caller(Lifter& x) {
    const u64 arguments = x.is_immediate(0) ? x.operand(0).value : 0;
    const Value caller = checked(x, x.word_type(), x.pop(x.word_type()));
    x.set(Rsp, x.word_type(), x.displace(x.get(Rsp), static_cast<i64>(arguments)));
    x.go({.kind = ExitKind::Return, .target = caller, .popped = ir::bytes_in(x.word_type()) + arguments});
}

void loop(Lifter& x, std::optional<Condition> also) {
    const Value count = x.ir.subtract(x.address_type(), x.get(Rcx), 1);
    const Value remains = x.ir.compare(Condition::NotEqual, x.address_type(), count, 0);
    x.set(Rcx, x.address_type(), count);
    branch(x, also ? x.ir.bit_and(I32, remains, x.flags.test(*also)) : remains);
}

}  // namespace

bool lift_control(Lifter& x) {
    switch (x.mnemonic()) {
    case ZYDIS_MNEMONIC_JMP: x.go({ExitKind::Jump, target(x)}); break;
    case ZYDIS_MNEMONIC_CALL: call(x); break;
    case ZYDIS_MNEMONIC_RET: return_to_caller(x); break;
    case ZYDIS_MNEMONIC_JCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ: branch(x, x.ir.is_zero(x.address_type(), x.get(Rcx))); break;
    case ZYDIS_MNEMONIC_LOOP: loop(x, std::nullopt); break;
    case ZYDIS_MNEMONIC_LOOPE: loop(x, Condition::Equal); break;
    case ZYDIS_MNEMONIC_LOOPNE: loop(x, Condition::NotEqual); break;
    default:
        if (x.form().category != ZYDIS_CATEGORY_COND_BR || x.form().extension != ZYDIS_ISA_EXT_BASE) return false;
        branch(x, x.encoded_condition());
    }
    return true;
}

}  // namespace cutaway::x86
