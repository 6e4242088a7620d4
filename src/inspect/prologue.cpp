#include "inspect/prologue.h"

#include "cpu/x86/decoder.h"

namespace cutaway {
namespace {

constexpr u64 longest_function = 4096;

std::vector<x86::Instruction> decode_all(const Binary& binary, const Symbol& function, CpuMode mode) {
    std::vector<x86::Instruction> code;
    x86::Instruction next;
    for (LinkAddr address = function.start; function.contains(address); address += next.form.length) {
        if (x86::decode(binary.elf().bytes_at(address), VirtAddr(address.value), mode, next) != x86::Decoded::Whole)
            break;
        code.push_back(next);
    }
    return code;
}

// A label that is not global has no symbol of its own, so a function is known to start there by a call to it.
VirtAddr find_entry(const std::vector<x86::Instruction>& code, VirtAddr address) {
    VirtAddr entry = code.front().address;
    for (const x86::Instruction& call : code) {
        if (call.form.mnemonic != ZYDIS_MNEMONIC_CALL || call.operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            continue;
        const VirtAddr target = call.next() + call.operands[0].imm.value.u;
        if (target <= address) entry = std::max(entry, target);
    }
    return entry;
}

bool is_stack_pointer(const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
           (operand.reg.value == ZYDIS_REGISTER_RSP || operand.reg.value == ZYDIS_REGISTER_ESP);
}

// How many bytes it adds to the stack.
std::optional<i64> growth_by(const x86::Instruction& instruction, i64 word_size) {
    const ZydisMnemonic mnemonic = instruction.form.mnemonic;
    const ZydisDecodedOperand& from = instruction.operands[1];
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) return word_size;
    if (mnemonic == ZYDIS_MNEMONIC_POP) return -word_size;
    if (mnemonic == ZYDIS_MNEMONIC_LEAVE || mnemonic == ZYDIS_MNEMONIC_ENTER) return std::nullopt;
    if (instruction.form.operand_count_visible < 2 || !is_stack_pointer(instruction.operands[0])) return 0;
    if (from.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return std::nullopt;
    if (mnemonic == ZYDIS_MNEMONIC_SUB) return from.imm.value.s;
    return mnemonic == ZYDIS_MNEMONIC_ADD ? std::optional(-from.imm.value.s) : std::nullopt;
}

bool sets_frame_pointer(const x86::Instruction& instruction) {
    const ZydisRegister to = instruction.operands[0].reg.value;
    return instruction.form.mnemonic == ZYDIS_MNEMONIC_MOV && is_stack_pointer(instruction.operands[1]) &&
           (to == ZYDIS_REGISTER_RBP || to == ZYDIS_REGISTER_EBP);
}

// What lies above the stack pointer when the instruction that holds `address` is next.
std::optional<i64> depth_at(const std::vector<x86::Instruction>& code, VirtAddr address, i64 word_size) {
    const VirtAddr entry = find_entry(code, address);
    i64 depth = 0;
    i64 depth_at_branch = 0;  // the code after a return is reached by a jump
    bool has_frame_pointer = false;
    for (const x86::Instruction& instruction : code) {
        if (instruction.address < entry) continue;
        const ZydisInstructionCategory category = instruction.form.meta.category;
        if (instruction.next() > address) {
            if (category == ZYDIS_CATEGORY_RET) return 0;
            return has_frame_pointer ? std::nullopt : std::optional(depth);
        }
        const std::optional<i64> growth = growth_by(instruction, word_size);
        has_frame_pointer |= !growth || sets_frame_pointer(instruction);
        depth += growth.value_or(0);
        if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR) depth_at_branch = depth;
        if (category == ZYDIS_CATEGORY_RET) depth = depth_at_branch;
    }
    return std::nullopt;
}

}  // namespace

std::optional<Unwound> unwind_by_reading_code(const CodePlace& place, const DwarfNumbering& numbering,
                                              const FrameRegisters& registers, const WordReader& read) {
    const Symbol* function = place.function();
    if (function == nullptr || function->size > longest_function || !registers[numbering.stack_pointer]) return {};
    const std::vector<x86::Instruction> code =
        decode_all(*place.binary, *function, numbering.word_size == 4 ? CpuMode::Bits32 : CpuMode::Bits64);
    if (code.empty()) return {};
    const std::optional<i64> depth = depth_at(code, VirtAddr(place.address.value), numbering.word_size);
    if (!depth || *depth < 0) return {};
    FrameRegisters at_entry = registers;
    *at_entry[numbering.stack_pointer] += *depth;
    return unwind_at_entry(numbering, at_entry, read);
}

}  // namespace cutaway
