// Moving integers between registers, memory and the stack.
#include "cpu/x86/lifter.h"

namespace cutaway::x86 {
namespace {

void exchange(Lifter& x) {
    const Value first = x.read_to_modify(0);
    const Value second = x.read_to_modify(1);
    x.write(0, second);
    x.write(1, first);
}

// The source is read, and a 32-bit destination loses its upper half, whether or not the condition holds.
void conditional_move(Lifter& x) {
    const Value source = x.read(1);
    x.write(0, x.ir.select(x.encoded_condition(), source, x.read(0)));
}

void enter(Lifter& x) {
    const Type type = x.operand_type();
    const unsigned nesting = x.immediate_byte(1) % 32;
    x.push(type, x.get(Rbp));
    const Value frame = x.get(Rsp);
    for (unsigned level = 1; level < nesting; level++) {
        x.push(type, x.ir.load(type, x.displace(x.get(Rbp), -i64{level * ir::bytes_in(type)})));
    }
    if (nesting > 0) x.push(type, frame);
    x.set(Rbp, type, frame);
    x.set(Rsp, x.word_type(), x.displace(x.get(Rsp), -static_cast<i64>(x.operand(0).value)));
}

void push_all(Lifter& x) {
    const Value stack = x.get(Rsp);
    for (const Register name : {Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi}) {
        x.push(x.operand_type(), name == Rsp ? stack : x.get(name));
    }
}

void pop_all(Lifter& x) {
    for (const Register name : {Rdi, Rsi, Rbp, Rsp, Rbx, Rdx, Rcx, Rax}) {
        const Value value = x.pop(x.operand_type());
        if (name != Rsp) x.set(name, x.operand_type(), value);
    }
}

void translate_byte(Lifter& x) {
    const Value entry = x.ir.add(x.address_type(), x.get(Rbx), x.ir.zero_extend(I8, x.get(Rax)));
    x.set(Rax, I8, x.ir.load(I8, x.with_segment(x.form().memory.segment, entry)));
}

}  // namespace

bool lift_move(Lifter& x) {
    const Type type = x.operand_type();
    if (x.form().category == ZYDIS_CATEGORY_CMOV) {
        conditional_move(x);
        return true;
    }
    if (x.form().category == ZYDIS_CATEGORY_SETCC) {
        x.write(0, x.encoded_condition());
        return true;
    }
    switch (x.mnemonic()) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVNTI: x.write(0, x.read(1)); break;
    case ZYDIS_MNEMONIC_MOVZX: x.write(0, x.ir.zero_extend(x.type(1), x.read(1))); break;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD: x.write(0, x.ir.sign_extend(std::min(x.type(1), type), type, x.read(1))); break;
    case ZYDIS_MNEMONIC_LEA: x.write(0, x.offset(1)); break;
    case ZYDIS_MNEMONIC_XCHG: exchange(x); break;
    case ZYDIS_MNEMONIC_XLAT: translate_byte(x); break;
    case ZYDIS_MNEMONIC_CBW:
    case ZYDIS_MNEMONIC_CWDE:
    case ZYDIS_MNEMONIC_CDQE:
        x.set(Rax, type, x.ir.sign_extend(Lifter::integer_type(ir::bits_in(type) / 2), type, x.get(Rax)));
        break;
    case ZYDIS_MNEMONIC_CWD:
    case ZYDIS_MNEMONIC_CDQ:
    case ZYDIS_MNEMONIC_CQO: x.set(Rdx, type, x.ir.shift_signed(type, x.get(Rax), ir::bits_in(type) - 1)); break;
    case ZYDIS_MNEMONIC_PUSH: x.push(type, x.read(0)); break;
    case ZYDIS_MNEMONIC_POP: x.write(0, x.pop(type)); break;
    case ZYDIS_MNEMONIC_PUSHA:
    case ZYDIS_MNEMONIC_PUSHAD: push_all(x); break;
    case ZYDIS_MNEMONIC_POPA:
    case ZYDIS_MNEMONIC_POPAD: pop_all(x); break;
    case ZYDIS_MNEMONIC_ENTER: enter(x); break;
    case ZYDIS_MNEMONIC_LEAVE:
        x.set(Rsp, x.word_type(), x.get(Rbp));
        x.set(Rbp, type, x.pop(type));
        break;
    default: return false;
    }
    return true;
}

}  // namespace cutaway::x86
