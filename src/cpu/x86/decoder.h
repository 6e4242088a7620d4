// From bytes to an instruction, with Zydis.
#pragma once

#include <Zydis/Zydis.h>

#include <span>

#include "cpu/state.h"

namespace cutaway::x86 {

constexpr unsigned longest_instruction = ZYDIS_MAX_INSTRUCTION_LENGTH;

constexpr ZydisInstructionAttributes repeat_prefixes =
    ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;

struct Instruction {
    VirtAddr address;
    ZydisDecodedInstruction form;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

    VirtAddr next() const { return address + form.length; }
    bool repeats() const { return (form.attributes & repeat_prefixes) != 0; }
};

enum class Decoded : u8 { Whole, NeedsMoreBytes, Invalid };

Decoded decode(std::span<const u8> bytes, VirtAddr address, CpuMode mode, Instruction& instruction);

}  // namespace cutaway::x86
