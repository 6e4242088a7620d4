#include "accelerator/x64/host_x87.h"

#include "cpu/x86/x87_unit.h"

namespace cutaway::accelerator::x64 {

void use_host_floats(ir::Region& /*trace*/) {}

void take_back_x87(ir::Registers& registers) {
    cutaway::x86::take_back_x87(registers);
}

// The helper would only run this one instruction, with its operand in the image.
bool emit_host_x87(Assembler& a, Allocator& values, const ir::Region& region, const ir::Op& op, bool is_needed) {
    if (&op.helper() != &cutaway::x86::x87_helper) return false;
    const auto instruction =
        std::bit_cast<cutaway::x86::X87Instruction>(static_cast<u32>(region[ir::index(op.a)].constant));
    if (op.b != ir::Value::None) a.mov(field(ir::slot::image), values.use(op.b));
    if (op.c != ir::Value::None) a.mov(field(ir::slot::image + sizeof(u64)), values.use(op.c));
    a.db(instruction.opcode);
    if (instruction.operand_size == 0) {
        a.db(instruction.modrm);
        return true;
    }
    constexpr u8 with_displacement = 0x80;
    a.db(instruction.modrm | with_displacement | context_register.id());
    a.dd(ir::slot::image);
    if (!is_needed) return true;
    const Gp result = values.define();
    const unsigned size = std::min<unsigned>(instruction.operand_size, sizeof(u64));
    a.emit(size == 2 ? Inst::kIdMovzx : Inst::kIdMov, size == 8 ? result : result.r32(), field(ir::slot::image, size));
    return true;
}

}  // namespace cutaway::accelerator::x64
