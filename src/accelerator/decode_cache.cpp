#include "accelerator/decode_cache.h"

#include "base/bits.h"

namespace cutaway::accelerator {
namespace {

constexpr size_t longest_pattern = 7;  // the last byte of a key has the mode

bool is_common_prefix(u8 byte) {
    return byte == 0x66 || byte == 0xf2 || byte == 0xf3 || byte == 0x64 || byte == 0x65;
}

}  // namespace

// An instruction has its prefixes, an opcode, and then perhaps a ModRM byte, which may call for a SIB byte.
inline DecodeCache::Guess DecodeCache::guess_pattern(std::span<const u8> bytes, CpuMode mode) const {
    size_t length = is_common_prefix(bytes[0]) ? 1 : 0;
    length += static_cast<size_t>(mode == CpuMode::Bits64 && (bytes[length] & 0xf0) == 0x40);
    const auto is_escaped = static_cast<size_t>(bytes[length] == 0x0f);
    const size_t opcode = 256 * is_escaped + bytes[length + is_escaped];
    length += is_escaped + 1;
    const auto has_sib = static_cast<size_t>(bytes[length] < 0xc0) & static_cast<size_t>(bytes[length] % 8 == 4);
    length += static_cast<size_t>(has_modrm_[opcode]) * (1 + has_sib);

    const u64 last_byte = 2 * length + static_cast<u64>(mode);
    return {(load<u64>(bytes.data()) & low_mask(8 * length)) | last_byte << 8 * longest_pattern, length, opcode};
}

inline u16& DecodeCache::slot_for(u64 key) {
    constexpr u64 golden_ratio = 0x9e37'79b9'7f4a'7c15;
    size_t index = key * golden_ratio >> (64 - slot_bits);
    while (slots_[index] != 0 && patterns_[slots_[index]].key != key) {
        index = (index + 1) % slots_.size();
    }
    return slots_[index];
}

x86::Decoded DecodeCache::decode(std::span<const u8> bytes, VirtAddr address, CpuMode mode, x86::Form& form) {
    // Each field is read as a whole word, so there must be bytes to spare.
    if (bytes.size() < x86::longest_instruction + sizeof(u64)) return Decoder::decode(bytes, address, mode, form);

    const u16 known = slot_for(guess_pattern(bytes, mode).key);
    if (known == 0) {
        x86::Instruction instruction;
        const x86::Decoded outcome = x86::decode(bytes, address, mode, instruction);
        if (outcome != x86::Decoded::Whole) return outcome;
        form = x86::form_of(instruction);
        remember(bytes, mode, instruction, form);
        return outcome;
    }
    const Pattern& pattern = patterns_[known];
    form = pattern.form;
    form.address = address;
    for (const Field& field : pattern.fields) {
        if (field.bits == 0) break;
        const u64 word = load<u64>(&bytes[field.offset]);
        form.operands[field.operand].value =
            field.is_signed ? sign_extend(word, field.bits) : word & low_mask(field.bits);
    }
    return x86::Decoded::Whole;
}

// In other encodings the last byte can be part of the pattern, and few instructions have two immediates.
void DecodeCache::remember(std::span<const u8> bytes, CpuMode mode, const x86::Instruction& instruction,
                           const x86::Form& form) {
    const ZydisDecodedInstruction& decoded = instruction.form;
    if (form.is_beyond_baseline || decoded.raw.imm[1].size != 0 || patterns_.size() > slots_.size() / 2) return;
    if ((decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0) has_modrm_[guess_pattern(bytes, mode).opcode] = true;
    const Guess guess = guess_pattern(bytes, mode);
    const auto& displacement = decoded.raw.disp;
    const auto& immediate = decoded.raw.imm[0];
    if (guess.length + (displacement.size + immediate.size) / 8 != decoded.length) return;

    Pattern pattern{.key = guess.key, .form = form};
    Field* next = pattern.fields.data();
    for (u8 n = 0; n < decoded.operand_count_visible; n++) {
        if (form.operands[n].type == ZYDIS_OPERAND_TYPE_MEMORY && displacement.size != 0) {
            *next++ = {displacement.offset, displacement.size, true, n};
        } else if (form.operands[n].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && immediate.size != 0) {
            *next++ = {immediate.offset, immediate.size, immediate.is_signed != 0, n};
        }
    }
    slot_for(guess.key) = patterns_.size();
    patterns_.push_back(pattern);
}

}  // namespace cutaway::accelerator
