#include "kernel/process/early_load.h"

#include <cstring>

#include "base/bits.h"
#include "base/lists.h"
#include "cpu/x86/decoder.h"
#include "kernel/kernel.h"
#include "kernel/memory/page_tables.h"

namespace cutaway::os {
namespace {

constexpr std::array updating_instructions = {
    ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_INC,  ZYDIS_MNEMONIC_DEC,
    ZYDIS_MNEMONIC_ADC, ZYDIS_MNEMONIC_SBB, ZYDIS_MNEMONIC_AND,  ZYDIS_MNEMONIC_OR,
    ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_NEG, ZYDIS_MNEMONIC_NOT,  ZYDIS_MNEMONIC_SHL,
    ZYDIS_MNEMONIC_SHR, ZYDIS_MNEMONIC_SAR, ZYDIS_MNEMONIC_XADD, ZYDIS_MNEMONIC_CMPXCHG};

// Nothing if the access would fault.
std::optional<PhysAddr> find_in_ram(const Kernel& kernel, const Thread& thread, VirtAddr address, Access access) {
    const PageTableEntry page = read_entry(kernel, kernel.process_of(thread).space, address);
    if (address >= user_space_end || !page.allows(access)) return std::nullopt;
    return start_of(page.frame()) + address.page_offset();
}

// To decode an instruction takes as long as a short turn. Its opcode, and the byte after that which says whether it has
// an operand in memory, rule out most.
bool may_update_memory(std::span<const u8> code) {
    constexpr std::array<u8, 11> prefixes = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
    constexpr std::array<u8, 14> groups = {0x80, 0x81, 0x82, 0x83, 0xc0, 0xc1, 0xd0,
                                           0xd1, 0xd2, 0xd3, 0xf6, 0xf7, 0xfe, 0xff};
    constexpr std::array<u8, 4> exchanges = {0xb0, 0xb1, 0xc0, 0xc1};
    constexpr u8 rex = 0x40;
    constexpr u8 escape = 0x0f;
    constexpr u8 first_compare = 0x38;
    constexpr u8 first_register_form = 0xc0;
    while (!code.empty() && ((code[0] & 0xf0) == rex || contains(prefixes, code[0]))) {
        code = code.subspan(1);
    }
    if (code.size() < 3) return true;
    if (code[0] == escape) return contains(exchanges, code[1]) && code[2] < first_register_form;
    const bool is_arithmetic = code[0] < first_compare && code[0] % 8 < 2;
    return (is_arithmetic || contains(groups, code[0])) && code[1] < first_register_form;
}

// It fails for an instruction that surely updates no memory.
bool decode_next(const Kernel& kernel, const Thread& thread, x86::Instruction& instruction) {
    const std::optional<PhysAddr> code = find_in_ram(kernel, thread, thread.cpu.rip, Access::Execute);
    if (!code) return false;
    const std::span page(kernel.hardware.ram.readable(frame_of(*code)), page_size);
    const std::span<const u8> bytes = page.subspan(code->page_offset());
    return may_update_memory(bytes) &&
           x86::decode(bytes, thread.cpu.rip, thread.cpu.mode, instruction) == x86::Decoded::Whole;
}

// A thread's own storage, which %fs or %gs leads to, is of no interest here.
bool is_unlocked_update(const x86::Instruction& instruction) {
    constexpr auto excluded = ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS;
    return contains(updating_instructions, instruction.form.mnemonic) &&
           (instruction.form.attributes & excluded) == 0 && instruction.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
}

VirtAddr address_of_operand(const x86::Instruction& instruction, const CpuState& cpu) {
    const auto value_of = [&](ZydisRegister name) -> u64 {
        if (name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP) return instruction.next().value;
        return name == ZYDIS_REGISTER_NONE ? 0 : cpu.registers[ZydisRegisterGetId(name)];
    };
    const auto& memory = instruction.operands[0].mem;
    const u64 sum = value_of(memory.base) + value_of(memory.index) * memory.scale + memory.disp.value;
    return VirtAddr(sum & low_mask(instruction.form.address_width));
}

}  // namespace

void begin_early_load(Kernel& kernel, Thread& thread) {
    x86::Instruction instruction;
    if (thread.early_load || thread.call || !decode_next(kernel, thread, instruction)) return;
    if (!is_unlocked_update(instruction)) return;
    const VirtAddr address = address_of_operand(instruction, thread.cpu);
    const u8 size = instruction.operands[0].size / 8;
    const std::optional<PhysAddr> physical = find_in_ram(kernel, thread, address, Access::Write);
    if (!physical || address.page_offset() + size > page_size) return;

    EarlyLoad& load = thread.early_load.emplace(EarlyLoad{thread.cpu.rip, address, *physical, size});
    std::memcpy(load.bytes.data(), kernel.hardware.ram.readable(frame_of(*physical)) + address.page_offset(), size);
}

// The load is thrown away if a signal's handler has come first, or if the page has changed.
void finish_early_load(Kernel& kernel, Thread& thread) {
    const EarlyLoad load = *std::exchange(thread.early_load, std::nullopt);
    if (thread.cpu.rip != load.instruction) return;
    if (find_in_ram(kernel, thread, load.address, Access::Write) != load.physical) return;
    Ram& ram = kernel.hardware.ram;
    const Frame frame = frame_of(load.physical);
    if (std::memcmp(ram.readable(frame) + load.address.page_offset(), load.bytes.data(), load.size) == 0) return;
    std::memcpy(ram.writable(frame) + load.address.page_offset(), load.bytes.data(), load.size);
}

}  // namespace cutaway::os
