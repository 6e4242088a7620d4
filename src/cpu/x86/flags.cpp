#include "cpu/x86/flags.h"

#include "cpu/ir/integer_ops.h"

namespace cutaway::x86 {

using ir::Condition;
using ir::Type;
using ir::Value;

namespace {

constexpr std::array<ir::Slot, 4> flag_slots = {ir::slot::flag_operation, ir::slot::flag_a, ir::slot::flag_b,
                                                ir::slot::flag_c};

constexpr u64 flag_if(bool truth, u64 flag) {
    return truth ? flag : 0;
}

u64 result_flags(u64 result, unsigned bits) {
    return flag_if((result & low_mask(bits)) == 0, flag::zero) | flag_if(bit(result, bits - 1), flag::sign) |
           flag_if(ir::has_even_parity(result), flag::parity);
}

u64 carry_and_overflow(bool carry, bool overflow) {
    return flag_if(carry, flag::carry) | flag_if(overflow, flag::overflow);
}

// `carries` has a bit for each place that carried or borrowed. Overflow is when the top two differ.
u64 sum_flags(u64 result, u64 carries, unsigned bits) {
    const bool carry = bit(carries, bits - 1);
    return result_flags(result, bits) | flag_if(bit(carries, 3), flag::adjust) |
           carry_and_overflow(carry, carry != bit(carries, bits - 2));
}

u64 addition_flags(u64 a, u64 b, u64 carry, unsigned bits) {
    const u64 result = a + b + carry;
    return sum_flags(result, (a & b) | ((a | b) & ~result), bits);
}

u64 subtraction_flags(u64 a, u64 b, u64 borrow, unsigned bits) {
    const u64 result = a - b - borrow;
    return sum_flags(result, (~a & b) | ((~a | b) & result), bits);
}

u64 source_flags(const ir::LazyFlags& flags, FlagOperation operation) {
    const unsigned bits = ir::bits_in(operation.type);
    const u64 a = flags.a & low_mask(bits);
    const u64 b = flags.b & low_mask(bits);
    const i64 signed_a = sign_extend(a, bits);
    switch (operation.source) {
    case FlagSource::Bits: return flags.a & flag::arithmetic;
    case FlagSource::Subtract: return subtraction_flags(a, b, 0, bits);
    case FlagSource::Add: return addition_flags(a - b, b, 0, bits);
    case FlagSource::Logic: return result_flags(a, bits);
    case FlagSource::AddWithCarry: return addition_flags(a, b, flags.c, bits);
    case FlagSource::SubtractWithBorrow: return subtraction_flags(a, b, flags.c, bits);
    case FlagSource::ShiftLeft: {
        const bool last_out = bit(a << (b - 1), bits - 1);
        return result_flags(a << b, bits) | carry_and_overflow(last_out, last_out != bit(a << b, bits - 1));
    }
    case FlagSource::ShiftRight: return result_flags(a >> b, bits) | carry_and_overflow(bit(a, b - 1), signed_a < 0);
    case FlagSource::ShiftRightSigned:
        return result_flags(signed_a >> b, bits) | carry_and_overflow(bit(signed_a, b - 1), false);
    case FlagSource::Multiply: {
        const bool overflows = (u128{a} * b) >> bits != 0;
        return result_flags(a * b, bits) | carry_and_overflow(overflows, overflows);
    }
    case FlagSource::MultiplySigned: {
        const bool overflows = i128{signed_a} * sign_extend(b, bits) != sign_extend(a * b, bits);
        return result_flags(a * b, bits) | carry_and_overflow(overflows, overflows);
    }
    }
    return 0;
}

// Which flags an overlay sets.
u64 covered_by(FlagOverlay overlay) {
    switch (overlay) {
    case FlagOverlay::None: return 0;
    case FlagOverlay::Increment:
    case FlagOverlay::Decrement: return flag::arithmetic & ~flag::carry;
    case FlagOverlay::Carry: return flag::carry;
    default: return flag::carry | flag::overflow;
    }
}

u64 overlay_flags(u64 c, FlagOperation operation) {
    const unsigned bits = ir::bits_in(operation.overlay_type);
    const bool top = bit(c, bits - 1);
    switch (operation.overlay) {
    case FlagOverlay::Increment: return addition_flags(c - 1, 1, 0, bits);
    case FlagOverlay::Decrement: return subtraction_flags(c + 1, 1, 0, bits);
    case FlagOverlay::RotateLeft: return carry_and_overflow(bit(c, 0), bit(c, 0) != top);
    case FlagOverlay::RotateRight: return carry_and_overflow(top, top != bit(c, bits - 2));
    default: return carry_and_overflow(bit(c, 0), bit(c, 1));
    }
}

u64 evaluate_slots(ir::Registers& registers, u64 /*a*/, u64 /*b*/, u64 /*c*/) {
    return evaluate(registers.flags);
}

constexpr ir::Helper evaluate_helper{evaluate_slots, ir::slot::flags, ir::slot::flags_end};

u64 flags_read_by(Condition condition) {
    constexpr u64 less = flag::sign | flag::overflow;
    constexpr std::array<u64, 8> read = {flag::overflow, flag::carry,  flag::zero, flag::carry | flag::zero,
                                         flag::sign,     flag::parity, less,       less | flag::zero};
    return read[static_cast<size_t>(condition) / 2];
}

bool is_within(u64 flags, u64 allowed) {
    return (flags & ~allowed) == 0;
}

}  // namespace

u64 evaluate(const ir::LazyFlags& flags) {
    const auto operation = std::bit_cast<FlagOperation>(static_cast<u32>(flags.operation));
    const u64 beneath = source_flags(flags, operation);
    if (operation.overlay == FlagOverlay::None) return beneath;
    const u64 covered = covered_by(operation.overlay);
    return (beneath & ~covered) | (overlay_flags(flags.c, operation) & covered);
}

void Flags::set(FlagSource source, Type type, Value result, Value a, Value b, Value c) {
    const Snapshot contents = {ir_.constant(std::bit_cast<u32>(FlagOperation{source, type})), a, b, c};
    for (size_t i = 0; i < contents.size(); i++) {
        if (contents[i] == Value::None) {
            ir_.forget(flag_slots[i]);
        } else {
            ir_.put(flag_slots[i], contents[i]);
        }
    }
    result_ = result;
}

void Flags::overlay(FlagOverlay overlay, Type type, ir::Input c) {
    std::optional<FlagOperation> operation = known_operation();
    const bool is_c_free = operation && operation->source != FlagSource::AddWithCarry &&
                           operation->source != FlagSource::SubtractWithBorrow &&
                           is_within(covered_by(operation->overlay), covered_by(overlay));
    if (!is_c_free) {
        set_bits(bits());
        operation = known_operation();
    }
    ir_.put(ir::slot::flag_operation,
            u64{std::bit_cast<u32>(FlagOperation{operation->source, operation->type, overlay, type})});
    ir_.put(ir::slot::flag_c, c);
}

Flags::Snapshot Flags::snapshot() {
    return {ir_.get(flag_slots[0]), ir_.get(flag_slots[1]), ir_.get(flag_slots[2]), ir_.get(flag_slots[3])};
}

void Flags::restore_if(Value truth, const Snapshot& before) {
    if (ir_.known(truth) == 0) return;
    const Snapshot after = snapshot();
    for (size_t i = 0; i < after.size(); i++) {
        ir_.put(flag_slots[i], ir_.select(truth, before[i], after[i]));
    }
    result_ = Value::None;
}

std::optional<FlagOperation> Flags::known_operation() {
    const std::optional<u64> operation = ir_.known(ir_.get(ir::slot::flag_operation));
    return operation ? std::optional(std::bit_cast<FlagOperation>(static_cast<u32>(*operation))) : std::nullopt;
}

Value Flags::bits() {
    const std::optional<FlagOperation> operation = known_operation();
    if (operation && operation->source == FlagSource::Bits && operation->overlay == FlagOverlay::None) {
        return ir_.get(ir::slot::flag_a);
    }
    return ir_.call(evaluate_helper);
}

std::optional<Value> Flags::test_directly(Condition condition, FlagOperation operation) {
    const u64 read = flags_read_by(condition);
    const bool reads_result = is_within(read, flag::zero | flag::sign | flag::parity);
    if ((read & covered_by(operation.overlay)) != 0) {
        const Value c = ir_.get(ir::slot::flag_c);
        if (reads_result) return ir_.compare(condition, operation.overlay_type, c, 0);
        // 0 - c borrows just when c is 1.
        if (operation.overlay == FlagOverlay::Carry && read == flag::carry)
            return ir_.compare(condition, Type::I8, 0, c);
        return std::nullopt;
    }

    const Value a = ir_.get(ir::slot::flag_a);
    const Value b = ir_.get(ir::slot::flag_b);
    if (operation.source == FlagSource::Subtract) return ir_.compare(condition, operation.type, a, b);
    if (operation.source == FlagSource::Logic) return ir_.compare(condition, operation.type, a, 0);
    if (reads_result && result_ != Value::None) return ir_.compare(condition, operation.type, result_, 0);
    // A sum carries or overflows just when taking the operand back off it does.
    if (operation.source == FlagSource::Add && is_within(read, flag::carry | flag::overflow)) {
        return ir_.compare(condition, operation.type, a, b);
    }
    return std::nullopt;
}

Value Flags::test(Condition condition) {
    const std::optional<FlagOperation> operation = known_operation();
    if (const std::optional<Value> truth = operation ? test_directly(condition, *operation) : std::nullopt)
        return *truth;

    Value word = bits();
    u64 read = flags_read_by(condition);
    if (condition >= Condition::Less) {
        // "Less" is sign differing from overflow, so fold the overflow flag onto the sign flag.
        const Value overflow = ir_.bit_and(Type::I32, word, flag::overflow);
        word = ir_.bit_xor(Type::I32, word, ir_.shift_right(Type::I32, overflow, 4));
        read &= ~flag::overflow;
    }
    const Value truth = ir_.any_of(word, read);
    return bit(static_cast<u8>(condition), 0) ? ir_.negate(truth) : truth;
}

}  // namespace cutaway::x86
