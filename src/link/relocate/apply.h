// Working out a relocation's value, and the instructions that change with it.
#pragma once

#include "link/context.h"

namespace cutaway::link {

// Where the linker knows more than the compiler did, it replaces instructions by cheaper ones of the same length.
// These are the bytes that a method replaces, counted from the relocation's offset, and where its value goes among
// them.
struct Rewrite {
    int start = 0;
    int length = 0;
    int value_at = 0;
};

Rewrite rewrite_of(Method method, const InputSection& section, const Relocation& relocation);

// Whether the instructions are the ones that the method expects.
bool can_rewrite(Method method, const InputSection& section, const Relocation& relocation);

// `place` is the relocation's offset in the output.
void rewrite_instructions(Method method, const Rewrite& rewrite, char* place);

// One relocation's formula, with its numbers.
struct Calculation {
    Formula formula;
    Rewrite rewrite;
    u64 target = 0;
    i64 addend = 0;
    u64 base = 0;

    bool has_value() const { return formula.target != Term::Zero; }
    u64 value() const { return target + addend - base; }
};

Calculation calculate(const Context& context, const InputSection& section, const Relocation& relocation, Method method);

}  // namespace cutaway::link
