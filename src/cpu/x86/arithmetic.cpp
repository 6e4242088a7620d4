// Integer arithmetic and logic. The cores take turns between instructions, so the lock prefix has nothing to do here.
// The kernel looks for it where it lets another core come between a read and a write; see kernel/process/early_load.h.
#include "base/bits.h"
#include "cpu/x86/lifter.h"

namespace cutaway::x86 {
namespace {

using ir::Opcode;

enum class Keeps : u8 { Result, FlagsOnly };

Value first_operand(Lifter& x, Keeps keeps) {
    return keeps == Keeps::Result ? x.read_to_modify(0) : x.read(0);
}

Value add(Lifter& x, Value a, Value b) {
    const Value sum = x.ir.add(x.type(0), a, b);
    x.flags.set(FlagSource::Add, x.type(0), sum, sum, b);
    return sum;
}

Value subtract(Lifter& x, Type type, Value a, Value b) {
    const Value difference = x.ir.subtract(type, a, b);
    x.flags.set(FlagSource::Subtract, type, difference, a, b);
    return difference;
}

void lift_add(Lifter& x) {
    const Value a = x.read_to_modify(0);
    x.write(0, add(x, a, x.read(1)));
}

void lift_subtract(Lifter& x, Keeps keeps) {
    const Value a = first_operand(x, keeps);
    const Value difference = subtract(x, x.type(0), a, x.read(1));
    if (keeps == Keeps::Result) x.write(0, difference);
}

void logic(Lifter& x, Opcode operation, Keeps keeps = Keeps::Result) {
    const Value a = first_operand(x, keeps);
    const Value result = x.ir.binary(operation, x.type(0), a, x.read(1));
    x.flags.set_logic(x.type(0), result);
    if (keeps == Keeps::Result) x.write(0, result);
}

void with_carry(Lifter& x, Opcode operation, FlagSource source) {
    const Value carry = x.flags.carry();
    const Value a = x.read_to_modify(0);
    const Value b = x.read(1);
    const Value result = x.ir.binary(operation, x.type(0), x.ir.binary(operation, x.type(0), a, b), carry);
    x.flags.set(source, x.type(0), result, a, b, carry);
    x.write(0, result);
}

void step(Lifter& x, Opcode operation, FlagOverlay overlay) {
    const Value result = x.ir.binary(operation, x.type(0), x.read_to_modify(0), 1);
    x.flags.overlay(overlay, x.type(0), result);
    x.write(0, result);
}

// Multiplication and division keep two halves in rdx and rax, or for bytes in ah and al.
void set_halves(Lifter& x, Type type, Value high, Value low) {
    x.set(Rax, type, low);
    if (type == I8) {
        x.set_high_byte(Rax, high);
    } else {
        x.set(Rdx, type, high);
    }
}

Value extend(Lifter& x, Type type, Value value, bool is_signed) {
    return is_signed ? x.ir.sign_extend(type, I64, value) : x.ir.zero_extend(type, value);
}

void multiply_wide(Lifter& x, bool is_signed) {
    const Type type = x.type(0);
    const Value a = extend(x, type, x.get(Rax), is_signed);
    const Value b = extend(x, type, x.read(0), is_signed);
    const Value low = x.ir.multiply(I64, a, b);
    const Value high = type == I64
                           ? x.ir.binary(is_signed ? Opcode::MultiplyHighSigned : Opcode::MultiplyHigh, I64, a, b)
                           : x.ir.shift_right(I64, low, ir::bits_in(type));
    set_halves(x, type, high, low);
    x.flags.set(is_signed ? FlagSource::MultiplySigned : FlagSource::Multiply, type, low, a, b);
}

void multiply_signed(Lifter& x) {
    const unsigned operands = x.form().operand_count_visible;
    if (operands == 1) return multiply_wide(x, true);
    const Value a = x.read(operands - 2);
    const Value b = x.read(operands - 1);
    const Value product = x.ir.multiply(x.type(0), a, b);
    x.flags.set(FlagSource::MultiplySigned, x.type(0), product, a, b);
    x.write(0, product);
}

// The quotient fits only if the high half is below the divisor, which also rules out dividing by zero.
Value unsigned_quotient(Lifter& x, Type type, Value high, Value low, Value divisor) {
    ir::Builder& ir = x.ir;
    ir.trap_if(ir.compare(Condition::AboveOrEqual, type, high, divisor), StopReason::DivideError);
    if (type >= I32) return ir.divide(type, high, low, divisor);
    const Value upper = ir.shift_left(I32, ir.zero_extend(type, high), ir::bits_in(type));
    return ir.divide(I32, ir.constant(0), ir.bit_or(I32, upper, ir.zero_extend(type, low)),
                     ir.zero_extend(type, divisor));
}

// Divides the magnitudes, then puts the sign back. A sign here is a mask of all ones or all zeros.
Value signed_quotient(Lifter& x, Type type, Value high, Value low, Value divisor) {
    ir::Builder& ir = x.ir;
    const unsigned top = ir::bits_in(type) - 1;
    const auto negate_by = [&](Value sign, Value value) {
        return ir.subtract(type, ir.bit_xor(type, value, sign), sign);
    };

    const Value dividend_sign = ir.shift_signed(type, high, top);
    const Value divisor_sign = ir.shift_signed(type, divisor, top);
    const Value carry = ir.bit_and(type, dividend_sign, ir.is_zero(type, low));
    const Value high_magnitude = ir.add(type, ir.bit_xor(type, high, dividend_sign), carry);
    const Value low_magnitude = negate_by(dividend_sign, low);
    const Value magnitude = unsigned_quotient(x, type, high_magnitude, low_magnitude, negate_by(divisor_sign, divisor));

    const Value sign = ir.bit_xor(type, dividend_sign, divisor_sign);
    const Value largest = ir.subtract(type, low_mask(top), sign);
    ir.trap_if(ir.compare(Condition::Above, type, magnitude, largest), StopReason::DivideError);
    return negate_by(sign, magnitude);
}

void divide(Lifter& x, bool is_signed) {
    const Type type = x.type(0);
    const Value divisor = x.read(0);
    const Value low = x.get(Rax);
    const Value high = type == I8 ? x.ir.shift_right(I32, low, 8) : x.get(Rdx);
    const Value quotient = (is_signed ? signed_quotient : unsigned_quotient)(x, type, high, low, divisor);
    set_halves(x, type, x.ir.subtract(type, low, x.ir.multiply(type, quotient, divisor)), quotient);
}

void exchange_and_add(Lifter& x) {
    const Value old = x.read_to_modify(0);
    const Value sum = add(x, old, x.read(1));
    x.write(1, old);
    x.write(0, sum);
}

// Keeps all 64 bits of a register, unless `truth` holds, when it keeps what `change` writes.
template <typename Change>
void change_register_if(Lifter& x, Value truth, Register name, Change change) {
    const Value before = x.get(name);
    change();
    x.set(name, I64, x.ir.select(truth, x.get(name), before));
}

void compare_and_exchange(Lifter& x) {
    const Type type = x.type(0);
    const Value old = x.read_to_modify(0);
    const Value replacement = x.read(1);
    subtract(x, type, x.get(Rax), old);
    const Value is_equal = x.flags.test(Condition::Equal);
    if (x.is_memory(0) || type != I32) {
        x.write(0, x.ir.select(is_equal, replacement, old));
    } else {
        change_register_if(x, is_equal, static_cast<Register>(x.register_number(0)), [&] { x.write(0, replacement); });
    }
    change_register_if(x, x.ir.negate(is_equal), Rax, [&] { x.set(Rax, type, old); });
}

void compare_and_exchange_pair(Lifter& x) {
    ir::Builder& ir = x.ir;
    const auto pair = [&](Register high, Register low) {
        return ir.bit_or(I64, ir.shift_left(I64, x.get(high), 32), ir.zero_extend(I32, x.get(low)));
    };
    const Value others = ir.bit_and(I32, x.flags.bits(), ~flag::zero);
    const Value old = x.read_to_modify(0);
    const Value differs = ir.compare(Condition::NotEqual, I64, old, pair(Rdx, Rax));
    x.write(0, ir.select(differs, old, pair(Rcx, Rbx)));
    change_register_if(x, differs, Rax, [&] { x.set(Rax, I32, old); });
    change_register_if(x, differs, Rdx, [&] { x.set(Rdx, I32, ir.shift_right(I64, old, 32)); });
    x.flags.set_bits(ir.bit_or(I32, others, ir.select(differs, 0, flag::zero)));
}

// The same with 16 bytes, which are one access and must be aligned.
void compare_and_exchange_wide_pair(Lifter& x) {
    ir::Builder& ir = x.ir;
    const Value others = ir.bit_and(I32, x.flags.bits(), ~flag::zero);
    const Value address = x.address(0);
    x.require_alignment(address, {Access::Write, sizeof(Vector)});
    const Value old = ir.load(V128, address, ir::AccessKind::Modify);
    const Value low = ir.from_vector(I64, old);
    const Value high = ir.from_vector(I64, ir.lanes(ir::LaneOp::InterleaveHigh, I64, old, old));
    const Value differs = ir.bit_or(I64, ir.bit_xor(I64, low, x.get(Rax)), ir.bit_xor(I64, high, x.get(Rdx)));
    const Value new_low = ir.to_vector(I64, ir.select(differs, low, x.get(Rbx)));
    const Value new_high = ir.to_vector(I64, ir.select(differs, high, x.get(Rcx)));
    ir.store(V128, address, ir.lanes(ir::LaneOp::InterleaveLow, I64, new_low, new_high), ir::AccessKind::WriteBack);
    x.set(Rax, I64, low);
    x.set(Rdx, I64, high);
    x.flags.set_bits(ir.bit_or(I32, others, ir.select(differs, 0, flag::zero)));
}

// mulx multiplies by rdx, names both halves of the product, and changes no flag.
void multiply_without_flags(Lifter& x) {
    const Type type = x.type(0);
    const Value a = x.ir.zero_extend(type, x.get(Rdx));
    const Value b = x.ir.zero_extend(type, x.read(2));
    const Value low = x.ir.multiply(I64, a, b);
    x.write(1, low);
    x.write(0, type == I64 ? x.ir.binary(Opcode::MultiplyHigh, I64, a, b) : x.ir.shift_right(I64, low, 32));
}

}  // namespace

bool lift_arithmetic(Lifter& x) {
    switch (x.mnemonic()) {
    case ZYDIS_MNEMONIC_ADD: lift_add(x); break;
    case ZYDIS_MNEMONIC_SUB: lift_subtract(x, Keeps::Result); break;
    case ZYDIS_MNEMONIC_CMP: lift_subtract(x, Keeps::FlagsOnly); break;
    case ZYDIS_MNEMONIC_ADC: with_carry(x, Opcode::Add, FlagSource::AddWithCarry); break;
    case ZYDIS_MNEMONIC_SBB: with_carry(x, Opcode::Subtract, FlagSource::SubtractWithBorrow); break;
    case ZYDIS_MNEMONIC_INC: step(x, Opcode::Add, FlagOverlay::Increment); break;
    case ZYDIS_MNEMONIC_DEC: step(x, Opcode::Subtract, FlagOverlay::Decrement); break;
    case ZYDIS_MNEMONIC_NEG: x.write(0, subtract(x, x.type(0), x.ir.constant(0), x.read_to_modify(0))); break;
    case ZYDIS_MNEMONIC_AND: logic(x, Opcode::And); break;
    case ZYDIS_MNEMONIC_TEST: logic(x, Opcode::And, Keeps::FlagsOnly); break;
    case ZYDIS_MNEMONIC_OR: logic(x, Opcode::Or); break;
    case ZYDIS_MNEMONIC_XOR: logic(x, Opcode::Xor); break;
    case ZYDIS_MNEMONIC_NOT: x.write(0, x.ir.bit_xor(x.type(0), x.read_to_modify(0), ~u64{0})); break;
    case ZYDIS_MNEMONIC_MUL: multiply_wide(x, false); break;
    case ZYDIS_MNEMONIC_IMUL: multiply_signed(x); break;
    case ZYDIS_MNEMONIC_DIV: divide(x, false); break;
    case ZYDIS_MNEMONIC_IDIV: divide(x, true); break;
    case ZYDIS_MNEMONIC_XADD: exchange_and_add(x); break;
    case ZYDIS_MNEMONIC_CMPXCHG: compare_and_exchange(x); break;
    case ZYDIS_MNEMONIC_CMPXCHG8B: compare_and_exchange_pair(x); break;
    case ZYDIS_MNEMONIC_CMPXCHG16B: compare_and_exchange_wide_pair(x); break;
    case ZYDIS_MNEMONIC_MULX: multiply_without_flags(x); break;
    default: return false;
    }
    return true;
}

}  // namespace cutaway::x86
