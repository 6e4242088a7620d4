// movs, stos, lods, cmps and scas. With a rep prefix, the instruction handles one element and jumps to itself, so
// it can be interrupted and counts once for each element, and once more when it finds that rcx is zero.
#include "cpu/x86/lifter.h"

namespace cutaway::x86 {
namespace {

// Returns the address in rsi or rdi, and steps that register in the way that the direction flag says.
Value next_element(Lifter& x, Register pointer) {
    const u64 size = ir::bytes_in(x.operand_type());
    const Value step = x.ir.select(x.ir.any_of(x.ir.get(ir::slot::rflags), flag::direction), -size, size);
    const Value offset = x.ir.zero_extend(x.address_type(), x.get(pointer));
    x.set(pointer, x.address_type(), x.ir.add(I64, offset, step));
    if (pointer == Rdi) return offset;
    if ((x.form().attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) != 0) return x.with_segment(ZYDIS_REGISTER_FS, offset);
    if ((x.form().attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) != 0) return x.with_segment(ZYDIS_REGISTER_GS, offset);
    return offset;
}

// The opcodes of the byte forms. The wider forms are one more.
enum class Operation : u8 { Move = 0xa4, Compare = 0xa6, Store = 0xaa, Load = 0xac, Scan = 0xae };

void handle_element(Lifter& x, Operation operation) {
    const Type type = x.operand_type();
    const bool reads_rax = operation == Operation::Store || operation == Operation::Scan;
    const Value source = reads_rax ? x.get(Rax) : x.ir.load(type, next_element(x, Rsi));
    switch (operation) {
    case Operation::Load: x.set(Rax, type, source); break;
    case Operation::Move:
    case Operation::Store: x.ir.store(type, next_element(x, Rdi), source); break;
    case Operation::Compare:
    case Operation::Scan:
        x.flags.set(FlagSource::Subtract, type, Value::None, source, x.ir.load(type, next_element(x, Rdi)));
        break;
    }
}

}  // namespace

bool lift_string(Lifter& x) {
    if (x.form().category != ZYDIS_CATEGORY_STRINGOP) return false;
    const auto operation = static_cast<Operation>(x.form().opcode & ~1);
    if ((x.form().attributes & repeat_prefixes) == 0) {
        handle_element(x, operation);
        return true;
    }

    x.ir.exit_if(x.ir.is_zero(x.address_type(), x.get(Rcx)), x.form().next());
    handle_element(x, operation);
    x.set(Rcx, x.address_type(), x.ir.subtract(I64, x.get(Rcx), 1));
    Value goes_on = Value::None;
    if (operation == Operation::Compare || operation == Operation::Scan) {
        const bool until_equal = (x.form().attributes & ZYDIS_ATTRIB_HAS_REPNE) != 0;
        goes_on = x.flags.test(until_equal ? Condition::NotEqual : Condition::Equal);
    }
    x.go({ir::ExitKind::Jump, x.ir.constant(x.form().address.value), goes_on});
    return true;
}

}  // namespace cutaway::x86
