#include "cpu/x86/x87_unit.h"

#include <bit>

#include "base/bits.h"
#include "cpu/float/sse.h"
#include "cpu/x86/float_images.h"

namespace cutaway::x86 {
namespace {

using enum ir::Type;
using ir::Value;

constexpr X87Instruction load_extended{0xdb, 5 << 3, 10}, store_extended{0xdb, 7 << 3, 10, true};
constexpr X87Instruction load_control{0xd9, 5 << 3, 2}, store_status{0xdd, 7 << 3, 2, true};
constexpr X87Instruction decrement_top{0xd9, 0xf6};

// An inexact result is the same whether masked or not, so the host always masks it. That lets a store and its pop be
// two instructions, without the second trapping for the first.
constexpr u64 masked_on_host = x87::inexact;

X87Instruction unpack(u64 word) {
    return std::bit_cast<X87Instruction>(static_cast<u32>(word));
}

u64 pack(X87Instruction instruction) {
    return std::bit_cast<u32>(instruction);
}

u8 run_on_host(X87Instruction instruction, void* operand, bool carry = false) {
    return floats::run_x87(instruction.opcode, instruction.modrm, operand, carry);
}

u64 host_status() {
    u16 word = 0;
    run_on_host(store_status, &word);
    return word;
}

u64 run(ir::Registers& registers, u64 packed, u64 low, u64 high) {
    const X87Instruction instruction = unpack(packed);
    store(registers.image.data(), Vector{low, high});
    run_on_host(instruction, registers.image.data());
    return load<u64>(registers.image.data()) & low_mask(8 * instruction.operand_size);
}

u64 run_using_flags(ir::Registers& /*registers*/, u64 packed, u64 truth, u64 /*unused_c*/) {
    return run_on_host(unpack(packed), nullptr, truth != 0) & (flag::zero | flag::parity | flag::carry);
}

u64 lend(ir::Registers& registers, u64 /*unused_a*/, u64 /*unused_b*/, u64 /*unused_c*/) {
    if (registers.is_x87_lent != 0) return 0;  // compiled code may have tested an older copy of the slot
    X87State unit = registers.cpu.x87;
    unit.control |= masked_on_host;
    unit.status = x87::summarised(unit.status, unit.control);
    floats::restore_x87(save_old_floats(unit).data());
    registers.is_x87_lent = 1;
    return 0;
}

bool is_top_occupied(ir::Registers& registers) {
    take_back_x87(registers);
    lend(registers, 0, 0, 0);
    const X87State& unit = registers.cpu.x87;
    return bit(unit.occupied, x87::register_at(unit.status, 0));
}

// An empty register must stay empty and keep its bits, which MMX can still read. Popping one raises the stack fault
// flag, so the slow look at the tags is needed only when that flag is up already.
u64 run_and_push_again(ir::Registers& registers, u64 packed, u64 /*unused_b*/, u64 /*unused_c*/) {
    const bool is_fault_old = (host_status() & x87::stack_fault) != 0 && is_top_occupied(registers);
    Vector top;
    run_on_host(store_extended, &top);
    const u64 status = host_status();
    if ((status & x87::error_pending) != 0) return 0;

    const bool was_empty = (status & x87::stack_fault) != 0 && !is_fault_old;
    const X87Instruction push_again = was_empty ? decrement_top : load_extended;
    run_on_host(push_again, &top);
    const u64 result = run(registers, packed, 0, 0);
    if ((host_status() & x87::error_pending) == 0) run_on_host(push_again, &top);
    return result;
}

u64 take_back(ir::Registers& registers, u64 /*unused_a*/, u64 /*unused_b*/, u64 /*unused_c*/) {
    take_back_x87(registers);
    return 0;
}

u64 raised_and_unmasked(ir::Registers& registers, u64 /*unused_a*/, u64 exceptions, u64 /*unused_c*/) {
    const X87State& unit = registers.cpu.x87;
    return (registers.is_x87_lent != 0 ? host_status() : unit.status) & ~unit.control & exceptions;
}

constexpr ir::Helper on_unit(decltype(ir::Helper::function) function) {
    return {function, ir::slot::x87, ir::slot::image_end, true};
}

constexpr ir::Helper flags_helper = on_unit(run_using_flags);
constexpr ir::Helper push_again_helper = on_unit(run_and_push_again);
constexpr ir::Helper lend_helper = on_unit(lend);
constexpr ir::Helper take_back_helper = on_unit(take_back);
constexpr ir::Helper unmasked_helper = on_unit(raised_and_unmasked);

}  // namespace

constexpr ir::Helper x87_helper = on_unit(run);

// The control word's slot is kept up to date all along.
void take_back_x87(ir::Registers& registers) {
    if (registers.is_x87_lent == 0) return;
    registers.is_x87_lent = 0;
    OldFloatImage image;
    floats::save_x87(image.data());
    store<u16>(image.data(), registers.cpu.x87.control);
    restore_old_floats(registers.cpu.x87, image);
}

void X87Unit::use_host() {
    if (place_ != Place::Host) ir_.call_if(ir_.is_zero(I32, ir_.get(ir::slot::is_x87_lent)), lend_helper);
    place_ = Place::Host;
}

void X87Unit::use_slots() {
    if (place_ != Place::Slots) ir_.call(take_back_helper);
    place_ = Place::Slots;
}

Value X87Unit::run(X87Instruction instruction, ir::Input low, ir::Input high) {
    use_host();
    return ir_.call(x87_helper, pack(instruction), low, high);
}

Value X87Unit::run_with_flags(X87Instruction instruction, ir::Input truth) {
    use_host();
    return ir_.call(flags_helper, pack(instruction), truth);
}

Value X87Unit::run_without_popping(X87Instruction instruction) {
    use_host();
    return ir_.call(push_again_helper, pack(instruction));
}

// Nearly every program masks them all, and then this costs one test.
Value X87Unit::unmasked(u64 exceptions) {
    const Value masks = ir_.bit_and(I32, ir_.get(ir::slot::x87_control), exceptions);
    return ir_.call_if(ir_.compare(ir::Condition::NotEqual, I32, masks, exceptions), unmasked_helper, exceptions);
}

Value X87Unit::status() {
    const Value word = run(store_status);
    return ir_.bit_or(I32, word, ir_.select(unmasked(masked_on_host), x87::error_pending | x87::busy, 0));
}

void X87Unit::set_control(Value word) {
    const Value control = ir_.bit_or(I32, ir_.bit_and(I32, word, x87::control_bits), x87::control_ones);
    run(load_control, ir_.bit_or(I32, control, masked_on_host));
    ir_.put(ir::slot::x87_control, control);
}

}  // namespace cutaway::x86
