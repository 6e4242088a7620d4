// From bytes to an instruction, with Zydis.
#pragma once

#include <Zydis/Zydis.h>

#include <span>

#include "cpu/state.h"

namespace cutaway::x86 {

constexpr unsigned longest_instruction = ZYDIS_MAX_INSTRUCTION_LENGTH;

struct Instruction {
    VirtAddr address;
    ZydisDecodedInstruction form;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

    VirtAddr next() const { return address + form.length; }
    bool repeats() const {
        return (form.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
    }
};

enum class Decoded : u8 { Whole, NeedsMoreBytes, Invalid };

Decoded decode(std::span<const u8> bytes, VirtAddr address, CpuMode mode, Instruction& instruction);

// What the CPU decodes with. An accelerator may override it with something quicker that has the same result.
class Decoder {
public:
    virtual ~Decoder() = default;

    virtual Decoded decode(std::span<const u8> bytes, VirtAddr address, CpuMode mode, Instruction& instruction) {
        return x86::decode(bytes, address, mode, instruction);
    }
};

}  // namespace cutaway::x86
