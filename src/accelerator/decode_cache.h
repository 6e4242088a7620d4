// Decodes each form of instruction only once.
//
// A large program has half a million instructions, but apart from their displacements and immediates, which come last,
// they have only some thousands of forms. The bytes before those lead through a trie to what Zydis said of the form.
#pragma once

#include <vector>

#include "base/arena.h"
#include "cpu/x86/decoder.h"

namespace cutaway::accelerator {

class DecodeCache final : public x86::Decoder {
public:
    x86::Decoded decode(std::span<const u8> bytes, VirtAddr address, CpuMode mode,
                        x86::Instruction& instruction) override;

private:
    struct Form {
        ZydisDecodedInstruction decoded;
        std::span<const ZydisDecodedOperand> operands;
    };

    // For each next byte: the number of a node, the negated number of a form, or zero if neither is known.
    using Node = std::array<i32, 256>;

    void remember(std::span<const u8> bytes, CpuMode mode, const x86::Instruction& instruction);
    Node& root_for(CpuMode mode) { return roots_[static_cast<size_t>(mode)]; }

    Arena arena_;
    std::array<Node, 2> roots_{};
    std::vector<Node*> nodes_{nullptr};
    std::vector<const Form*> forms_{nullptr};
};

}  // namespace cutaway::accelerator
