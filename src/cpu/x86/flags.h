// Lazy flags. Most instructions set six flags that nothing reads, so an instruction only notes its operation and
// operands. A conditional jump in the same region then becomes one comparison of those operands. Only when the
// operation is not known, or is unusual, are the flags worked out in full.
#pragma once

#include "cpu/ir/builder.h"

namespace cutaway::x86 {

// What the slots a, b and c hold.
enum class FlagSource : u8 {
    Bits,                // the flags themselves
    Subtract,            // both operands
    Add,                 // the result, and the second operand
    Logic,               // the result
    AddWithCarry,        // both operands, and the carry
    SubtractWithBorrow,  // both operands, and the borrow
    ShiftLeft,           // the operand, and a count that is not zero
    ShiftRight,
    ShiftRightSigned,
    Multiply,  // both operands
    MultiplySigned,
};

// An instruction that sets only some flags lies over the one before it, and uses slot c.
enum class FlagOverlay : u8 {
    None,
    Increment,  // the result; it sets all but the carry
    Decrement,
    RotateLeft,  // the result; it sets carry and overflow
    RotateRight,
    Carry,             // 0 or 1
    CarryAndOverflow,  // as bits 0 and 1
};

struct FlagOperation {
    FlagSource source = FlagSource::Bits;
    ir::Type type = ir::Type::I8;
    FlagOverlay overlay = FlagOverlay::None;
    ir::Type overlay_type = ir::Type::I8;
};

// The six arithmetic flags, in their places in rflags.
u64 evaluate(const ir::LazyFlags& flags);

// Writes the IR that sets and tests the flags.
class Flags {
public:
    explicit Flags(ir::Builder& ir) : ir_(ir) {}
    void restart() { result_ = ir::Value::None; }

    // `result` lets a later test of zero or sign look at it directly.
    void set(FlagSource source, ir::Type type, ir::Value result, ir::Value a, ir::Value b = ir::Value::None,
             ir::Value c = ir::Value::None);
    void set_logic(ir::Type type, ir::Value result) { set(FlagSource::Logic, type, result, result); }
    void set_bits(ir::Value bits) { set(FlagSource::Bits, ir::Type::I8, ir::Value::None, bits); }
    void overlay(FlagOverlay overlay, ir::Type type, ir::Input c);

    // A shift by zero leaves the flags alone. Take a snapshot, set the flags, then restore it if the count is zero.
    using Snapshot = std::array<ir::Value, 4>;
    Snapshot snapshot();
    void restore_if(ir::Value truth, const Snapshot& before);

    // Call these before the instruction sets any flag.
    ir::Value bits();
    ir::Value test(ir::Condition condition);
    ir::Value carry() { return test(ir::Condition::Below); }

private:
    std::optional<FlagOperation> known_operation();
    std::optional<ir::Value> test_directly(ir::Condition condition, FlagOperation operation);

    ir::Builder& ir_;
    ir::Value result_ = ir::Value::None;
};

}  // namespace cutaway::x86
