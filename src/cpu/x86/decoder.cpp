#include "cpu/x86/decoder.h"

#include "cpu/x86/disassembler.h"

namespace cutaway {
namespace {

// A SIB byte with base 5 under mod 0 has no base. Zydis 4.0 gives it r13d when addresses are 32-bit and REX.B is set.
void drop_false_base(x86::Instruction& instruction) {
    const ZydisDecodedInstruction& form = instruction.form;
    if ((form.attributes & ZYDIS_ATTRIB_HAS_SIB) == 0 || form.raw.modrm.mod != 0 || form.raw.sib.base != 5) return;
    for (ZydisDecodedOperand& operand : std::span(instruction.operands).first(form.operand_count)) {
        if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base != ZYDIS_REGISTER_R13D) continue;
        operand.mem.base = ZYDIS_REGISTER_NONE;
        operand.mem.disp = {ZYAN_TRUE, form.raw.disp.value};
    }
}

}  // namespace

x86::Decoded x86::decode(std::span<const u8> bytes, VirtAddr address, CpuMode mode, Instruction& instruction) {
    ZydisDecoder decoder;
    if (mode == CpuMode::Bits64) {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    } else {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
    }
    // A baseline CPU runs these later encodings as no-ops, or as bsf and bsr.
    for (const ZydisDecoderMode extension :
         {ZYDIS_DECODER_MODE_MPX, ZYDIS_DECODER_MODE_LZCNT, ZYDIS_DECODER_MODE_TZCNT, ZYDIS_DECODER_MODE_CLDEMOTE}) {
        ZydisDecoderEnableMode(&decoder, extension, ZYAN_FALSE);
    }
    instruction.address = address;
    const ZyanStatus status =
        ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &instruction.form, instruction.operands.data());
    if (status == ZYDIS_STATUS_NO_MORE_DATA) return Decoded::NeedsMoreBytes;
    if (!ZYAN_SUCCESS(status)) return Decoded::Invalid;
    drop_false_base(instruction);
    return Decoded::Whole;
}

InstructionText describe_instruction(std::span<const u8> bytes, VirtAddr address, CpuMode mode) {
    x86::Instruction instruction;
    if (bytes.empty() || x86::decode(bytes, address, mode, instruction) != x86::Decoded::Whole) return {};

    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (const ZydisFormatterProperty padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                 ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
        ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
    }
    std::array<char, 256> text{};
    ZydisFormatterFormatInstruction(&formatter, &instruction.form, instruction.operands.data(),
                                    instruction.form.operand_count_visible, text.data(), text.size(), address.value,
                                    nullptr);
    // Zydis adds the size of a memory operand to vector instructions too, as in "movsdq", which no assembler takes.
    std::string assembly = text.data();
    const std::string_view name = ZydisMnemonicGetString(instruction.form.mnemonic);
    if (assembly.find("%xmm") != std::string::npos && assembly.starts_with(name) && !name.starts_with("cvtsi2")) {
        assembly.erase(name.size(), assembly.find(' ') - name.size());
    }
    return {assembly, ZydisISAExtGetString(instruction.form.meta.isa_ext), instruction.form.length};
}

}  // namespace cutaway
