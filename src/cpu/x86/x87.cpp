// The x87 instructions. Each is run by the X87Unit, with any loads before it and stores after it.
#include "cpu/x86/float_images.h"
#include "cpu/x86/lifter.h"

namespace cutaway::x86 {
namespace {

constexpr ir::Helper on_images(decltype(ir::Helper::function) function) {
    return {function, ir::slot::x87, ir::slot::image_end, true};
}

constexpr ir::Helper save_image_helper = on_images(save_x87_image);
constexpr ir::Helper restore_image_helper = on_images(restore_x87_image);
constexpr ir::Helper save_environment_helper = on_images(save_environment);
constexpr ir::Helper restore_environment_helper = on_images(restore_environment);

constexpr X87Instruction pop{0xdf, 0xc0};  // ffreep %st(0)

X87Instruction current(const Lifter& x) {
    const auto& modrm = x.form().raw.modrm;
    if (modrm.mod == 3) return {x.form().opcode, static_cast<u8>(0xc0 | modrm.reg << 3 | modrm.rm)};
    const bool stores = (x.operand(0).actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    return {x.form().opcode, static_cast<u8>(modrm.reg << 3), static_cast<u8>(x.operand(0).size / 8), stores};
}

void lift_load(Lifter& x, X87Instruction instruction) {
    const Value address = x.address(0);
    if (instruction.operand_size == x87_register_size) {
        const Value low = x.ir.load(I64, address);
        x.x87.run(instruction, low, x.ir.load(I16, x.displace(address, 8)));
    } else {
        x.x87.run(instruction, x.ir.load(x.type(0), address));
    }
}

// The store may fault, so the pop must come after it. In the ModRM byte, 2 is a store and 3 its twin that pops.
// The 64-bit integer and the two ten-byte formats have higher numbers, and no twin.
void lift_store(Lifter& x, X87Instruction instruction) {
    constexpr u8 plain_store = 2;
    const u8 kind = x.form().raw.modrm.reg;
    const bool has_twin = kind <= plain_store + 1;
    if (has_twin) instruction.modrm = plain_store << 3;
    const Value low = has_twin ? x.x87.run(instruction) : x.x87.run_without_popping(instruction);

    // Any unmasked exception but an inexact result ends the instruction here.
    x.ir.exit_if(x.x87.unmasked(x87::exceptions & ~x87::inexact), x.instruction().next());
    const Value address = x.address(0);
    const bool has_ten_bytes = instruction.operand_size == x87_register_size;
    x.ir.store(has_ten_bytes ? I64 : x.type(0), address, low);
    if (has_ten_bytes) x.ir.store(I16, x.displace(address, 8), x.ir.get(ir::slot::image + sizeof(u64)));
    if (kind != plain_store) x.x87.run(pop);
}

// Whatever its condition, it runs as fcmovb.
void conditional_float_move(Lifter& x) {
    constexpr std::array conditions = {Condition::Below, Condition::Equal, Condition::BelowOrEqual,
                                       Condition::EvenParity};
    const Condition condition = conditions.at(x.form().raw.modrm.reg);
    x.x87.run_with_flags({0xda, static_cast<u8>(0xc0 | x.form().raw.modrm.rm)},
                         x.flags.test(x.form().opcode == 0xda ? condition : ir::negation(condition)));
}

void lift_computation(Lifter& x) {
    x.wait_for_x87();
    const X87Instruction instruction = current(x);
    if (x.form().meta.category == ZYDIS_CATEGORY_FCMOV) {
        conditional_float_move(x);
    } else if (x.form().cpu_flags->modified != 0) {
        x.flags.set_bits(x.x87.run_with_flags(instruction));
    } else if (instruction.operand_size == 0) {
        x.x87.run(instruction);
    } else {
        (instruction.stores ? lift_store : lift_load)(x, instruction);
    }
}

void initialise(Lifter& x) {
    constexpr X87State fresh;
    x.x87.use_slots();
    x.ir.put(ir::slot::x87_control, fresh.control);
    x.ir.put(ir::slot::x87_status, fresh.status);
    x.ir.put(ir::slot::x87_occupied, fresh.occupied);
}

// Copies between memory and the image, a word at a time, and then in pairs of bytes.
void transfer_image(Lifter& x, Value address, unsigned size, Access access) {
    ir::Builder& ir = x.ir;
    for (unsigned offset = 0; offset < size;) {
        const Type type = size - offset >= sizeof(u64) ? I64 : I16;
        const ir::Slot word = ir::slot::image + offset / 8 * 8;
        const unsigned shift = offset % 8 * 8;
        if (access == Access::Write) {
            ir.store(type, x.displace(address, offset), ir.shift_right(I64, ir.get(word), shift));
        } else {
            const Value part = ir.shift_left(I64, ir.load(type, x.displace(address, offset)), shift);
            ir.put(word, shift == 0 ? part : ir.bit_or(I64, ir.get(word), part));
        }
        offset += ir::bytes_in(type);
    }
}

void transfer_environment(Lifter& x, Access access, bool with_registers) {
    x.x87.use_slots();
    const unsigned field_size = x.form().operand_width == 16 ? 2 : 4;
    const unsigned size = environment_fields * field_size + (with_registers ? 8 * x87_register_size : 0);
    if (access == Access::Read) {
        x.wait_for_x87();
        transfer_image(x, x.address(0), size, access);
        x.ir.commit();
        x.ir.call(restore_environment_helper, field_size, with_registers ? 1 : 0);
        return;
    }
    x.ir.call(save_environment_helper, field_size);
    transfer_image(x, x.address(0), size, access);
    if (with_registers) return initialise(x);
    x.ir.put(ir::slot::x87_control, x.ir.bit_or(I32, x.ir.get(ir::slot::x87_control), x87::exceptions));
    x.ir.put(ir::slot::x87_status,
             x.ir.bit_and(I32, x.ir.get(ir::slot::x87_status), ~(x87::error_pending | x87::busy)));
}

void transfer_all_floats(Lifter& x, Access access) {
    ir::Builder& ir = x.ir;
    const Value address = x.address(0);
    x.require_alignment(address, access);
    x.x87.use_slots();
    if (access == Access::Write) ir.call(save_image_helper, ir.read_mxcsr());
    transfer_image(x, address, xmm_offset, access);
    for (unsigned number = 0; number < (x.word_type() == I64 ? 16 : 8); number++) {
        const Value place = x.displace(address, xmm_offset + number * sizeof(Vector));
        if (access == Access::Write) {
            ir.store(V128, place, ir.get(ir::slot::xmm(number), V128));
        } else {
            ir.put(ir::slot::xmm(number), ir.load(V128, place), V128);
        }
    }
    if (access == Access::Write) return;
    load_mxcsr(x, ir.zero_extend(I32, ir.get(ir::slot::image + mxcsr_offset)));
    ir.commit();
    ir.call(restore_image_helper);
}

}  // namespace

bool lift_x87(Lifter& x) {
    switch (x.mnemonic()) {
    case ZYDIS_MNEMONIC_FDISI8087_NOP:
    case ZYDIS_MNEMONIC_FENI8087_NOP:
    case ZYDIS_MNEMONIC_FSETPM287_NOP: break;
    case ZYDIS_MNEMONIC_FWAIT: x.wait_for_x87(); break;
    case ZYDIS_MNEMONIC_FNSTCW: x.write(0, x.ir.get(ir::slot::x87_control)); break;
    case ZYDIS_MNEMONIC_FNSTSW: x.write(0, x.x87.status()); break;
    case ZYDIS_MNEMONIC_FLDCW:
        x.wait_for_x87();
        x.x87.set_control(x.read(0));
        break;
    case ZYDIS_MNEMONIC_FNCLEX: x.x87.run(current(x)); break;
    case ZYDIS_MNEMONIC_FNINIT: initialise(x); break;
    case ZYDIS_MNEMONIC_FNSTENV: transfer_environment(x, Access::Write, false); break;
    case ZYDIS_MNEMONIC_FLDENV: transfer_environment(x, Access::Read, false); break;
    case ZYDIS_MNEMONIC_FNSAVE: transfer_environment(x, Access::Write, true); break;
    case ZYDIS_MNEMONIC_FRSTOR: transfer_environment(x, Access::Read, true); break;
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64: transfer_all_floats(x, Access::Write); break;
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64: transfer_all_floats(x, Access::Read); break;
    default:
        if (x.form().meta.isa_ext != ZYDIS_ISA_EXT_X87 || x.mnemonic() == ZYDIS_MNEMONIC_FISTTP) return false;
        lift_computation(x);
    }
    return true;
}

}  // namespace cutaway::x86
