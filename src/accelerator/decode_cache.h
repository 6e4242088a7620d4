// Has Zydis decode each pattern of instruction only once.
//
// A large program has half a million instructions. But apart from their addresses and immediates, they have only a few
// thousand patterns. Each is kept with its form, and only those parts are read again.
#pragma once

#include <vector>

#include "cpu/x86/form.h"

namespace cutaway::accelerator {

class DecodeCache final : public x86::Decoder {
public:
    x86::Decoded decode(std::span<const u8> bytes, VirtAddr address, CpuMode mode, x86::Form& form) override;

private:
    struct Field {
        u8 offset = 0;
        u8 bits = 0;
        bool is_signed = true;
        u8 operand = 0;
    };

    struct Pattern {
        u64 key = 0;
        std::array<Field, 2> fields;
        x86::Form form;
    };

    // The bytes that seem to come before the fields. A wrong guess is harmless, since it matches no pattern.
    struct Guess {
        u64 key = 0;
        size_t length = 0;
        size_t opcode = 0;  // from 256 on after the escape byte
        size_t modrm_at = 0;
        std::optional<Register> base;  // each of these two only if it is left out of the key
        std::optional<Register> index;
    };

    Guess guess_pattern(std::span<const u8> bytes, CpuMode mode) const;
    static void fill_in(const Pattern& pattern, const Guess& guess, std::span<const u8> bytes, VirtAddr address,
                        x86::Form& form);
    u16& slot_for(u64 key);
    void remember(std::span<const u8> bytes, CpuMode mode, const x86::Instruction& instruction, const x86::Form& form);

    static constexpr unsigned slot_bits = 15;
    std::array<u16, 1 << slot_bits> slots_{};  // a hash table of indexes into the patterns, with 0 for none
    std::vector<Pattern> patterns_{1};
    std::array<bool, 512> has_modrm_{};  // by opcode, as Zydis has shown so far
};

}  // namespace cutaway::accelerator
