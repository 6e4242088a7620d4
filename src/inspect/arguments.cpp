#include "inspect/arguments.h"

namespace cutaway {

ArgumentPlace place_of_argument(const CpuState& cpu, unsigned index) {
    constexpr std::array registers = {Rdi, Rsi, Rdx, Rcx, R8, R9};
    const size_t in_registers = cpu.mode == CpuMode::Bits64 ? registers.size() : 0;
    if (index < in_registers) return {.in_register = registers[index]};
    return {.on_stack = VirtAddr(cpu[Rsp]) + (1 + index - in_registers) * word_size_of(cpu.mode)};
}

u64 read_argument(const Inspector& inspector, const ThreadView& thread, unsigned index) {
    const ArgumentPlace place = place_of_argument(thread.registers, index);
    if (place.in_register) return thread.registers[*place.in_register];
    return inspector.read_word(thread.process, place.on_stack, word_size_of(thread.registers.mode)).value_or(0);
}

VirtAddr read_return_address(const Inspector& inspector, const ThreadView& thread) {
    const CpuState& cpu = thread.registers;
    return VirtAddr(inspector.read_word(thread.process, VirtAddr(cpu[Rsp]), word_size_of(cpu.mode)).value_or(0));
}

}  // namespace cutaway
