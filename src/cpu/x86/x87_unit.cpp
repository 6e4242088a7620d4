#include "cpu/x86/x87_unit.h"

#include "base/bits.h"

namespace cutaway::x86 {
namespace {

u64 run_packed_x87(ir::Registers& registers, u64 packed, u64 low, u64 high) {
    const Vector result = floats::run_x87(registers.cpu.x87, unpack_x87(packed), {low, high});
    store(registers.image.data(), result);
    return result.low;
}

}  // namespace

constexpr ir::Helper x87_helper = {run_packed_x87, ir::slot::x87, ir::slot::image_end, true};

floats::X87Instruction unpack_x87(u64 packed) {
    return load<floats::X87Instruction>(&packed);
}

ir::Value X87Unit::run(floats::X87Instruction instruction, ir::Value low, ir::Value high) {
    u64 packed = 0;
    store(&packed, instruction);
    return ir_.call(x87_helper, packed, low, high);
}

// The status word sums up all six in one bit, which makes the usual question cheap.
ir::Value X87Unit::unmasked(u64 exceptions) {
    using enum ir::Type;
    const ir::Value status = ir_.get(ir::slot::x87_status);
    if (exceptions == x87::exceptions) return ir_.any_of(status, x87::error_pending);
    const ir::Value unmasked = ir_.bit_xor(I32, ir_.get(ir::slot::x87_control), exceptions);
    return ir_.any_of(ir_.bit_and(I32, status, unmasked), exceptions);
}

}  // namespace cutaway::x86
