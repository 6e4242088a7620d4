// The host's instructions for work on one set of a FastCache whose shape is known: to search it, and to replace a line.
//
// A register names a way by its offset from Context::base(). rax, `scratch` and the last two vectors are for the
// moment.
#pragma once

#include "accelerator/x64/host.h"

namespace cutaway::accelerator::x64 {

constexpr auto scratch = asmjit::x86::r11;

inline Mem in_way(const Gp& way, size_t field, unsigned size = sizeof(u64)) {
    return asmjit::x86::ptr(context_register, way, 0, static_cast<i32>(field * sizeof(u64)), size);
}

class SetCode {
public:
    static bool suits(const TlbConfig& tlb) { return suits(tlb.ways, tlb.replacement); }
    static bool suits(const CacheConfig& cache) { return suits(cache.ways, cache.replacement); }

    SetCode(CodeArea& a, const CodeShape& shape, TlbLevel level);
    SetCode(CodeArea& a, const CodeShape& shape, CacheLevel level);

    // With a power of two of sets, the block's number may have so many bits of an address below it.
    void find_set(const Gp& block, const Gp& set, unsigned offset_bits = 0) const;

    // Jumps if the set has the block. There, go_to_found() turns the set into its way.
    void search(const Gp& block, const Gp& set, const Label& hits) const;
    void go_to_found(const Gp& set) const;

    // Turns the set into the way of its oldest line.
    void go_to_victim(const Gp& set, const Gp& spare) const;
    void fill(const Gp& way, const Gp& block, const Gp& now) const;

private:
    static bool suits(u32 ways, Replacement replacement) {
        return ways <= 2 * FastCache::group && replacement != Replacement::Random;
    }

    void find_set_in_copy(const Gp& block, const Gp& set, unsigned offset_bits) const;
    Mem in_set(const Gp& set, size_t field, u32 way, unsigned size) const;
    void go_to_word(const Gp& set) const;

    CodeArea& a_;
    size_t storage_;  // its offset in the Context
    u64 sets_;
    u32 ways_;
    bool is_lru_;
    bool has_cores_;
};

// Adds to one of the MissQueue's lists, whose end is at this offset in the Context. It uses rax.
void emit_request(Assembler& a, size_t end, const Gp& address, const Operand& costs);

}  // namespace cutaway::accelerator::x64
