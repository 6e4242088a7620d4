#include "accelerator/decode_cache.h"

#include <algorithm>

#include "base/bits.h"

namespace cutaway::accelerator {
namespace {

constexpr size_t most_bytes_of_forms = 24 << 20;

u64 read_field(std::span<const u8> bytes, unsigned offset, unsigned bits, bool is_signed) {
    const u64 field = load<u64>(&bytes[offset]);
    return is_signed ? sign_extend(field, bits) : field & low_mask(bits);
}

void fill_in_fields(std::span<const u8> bytes, x86::Instruction& instruction) {
    auto& displacement = instruction.form.raw.disp;
    auto& immediate = instruction.form.raw.imm[0];
    if (displacement.size == 0 && immediate.size == 0) return;
    if (displacement.size != 0) displacement.value = read_field(bytes, displacement.offset, displacement.size, true);
    if (immediate.size != 0) {
        immediate.value.u = read_field(bytes, immediate.offset, immediate.size, immediate.is_signed != 0);
    }
    for (ZydisDecodedOperand& operand : std::span(instruction.operands).first(instruction.form.operand_count_visible)) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.disp.has_displacement != 0) {
            operand.mem.disp.value = displacement.value;
        } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && immediate.size != 0) {
            operand.imm.value.u = immediate.value.u;
        }
    }
}

}  // namespace

x86::Decoded DecodeCache::decode(std::span<const u8> bytes, VirtAddr address, CpuMode mode,
                                 x86::Instruction& instruction) {
    // Each field is read as a whole word, so there must be bytes to spare.
    if (bytes.size() < x86::longest_instruction + sizeof(u64)) return x86::decode(bytes, address, mode, instruction);

    i32 next = root_for(mode)[bytes[0]];
    for (size_t length = 1; next > 0; length++) {
        next = (*nodes_[next])[bytes[length]];
    }
    if (next == 0) {
        const x86::Decoded outcome = x86::decode(bytes, address, mode, instruction);
        if (outcome == x86::Decoded::Whole) remember(bytes, mode, instruction);
        return outcome;
    }

    const Form& form = *forms_[-next];
    instruction.address = address;
    instruction.form = form.decoded;
    for (ZydisDecodedOperand& operand : instruction.operands) {
        operand.type = ZYDIS_OPERAND_TYPE_UNUSED;
    }
    std::ranges::copy(form.operands, instruction.operands.begin());
    fill_in_fields(bytes, instruction);
    return x86::Decoded::Whole;
}

// In other encodings the last byte can be part of the form, and few instructions have two immediates.
void DecodeCache::remember(std::span<const u8> bytes, CpuMode mode, const x86::Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.form;
    if (decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || decoded.raw.imm[1].size != 0) return;
    if (arena_.size() > most_bytes_of_forms) return;

    const size_t length = decoded.length - (decoded.raw.disp.size + decoded.raw.imm[0].size) / 8;
    i32* next = &root_for(mode)[bytes[0]];
    for (const u8 byte : bytes.subspan(1, length - 1)) {
        if (*next == 0) {
            *next = static_cast<i32>(nodes_.size());
            nodes_.push_back(arena_.make<Node>(1).data());
        }
        next = &(*nodes_[*next])[byte];
    }
    *next = -static_cast<i32>(forms_.size());
    const std::span operands = std::span(instruction.operands).first(decoded.operand_count);
    forms_.push_back(&arena_.keep(Form{decoded, arena_.keep_all(operands)}));
}

}  // namespace cutaway::accelerator
