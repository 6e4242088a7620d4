#include "cpu/x86/fences.h"

namespace cutaway::x86 {

// An exchange with memory is atomic even without a lock prefix.
bool is_locked(const Instruction& instruction) {
    if (instruction.form.mnemonic != ZYDIS_MNEMONIC_XCHG)
        return (instruction.form.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
    return instruction.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
           instruction.operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
}

// lfence and sfence are not among them: neither keeps a load behind an earlier store. A system call is, since the
// kernel takes locks of its own.
bool is_fence(const Instruction& instruction) {
    switch (instruction.form.mnemonic) {
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_INT: return true;
    default: return is_locked(instruction);
    }
}

}  // namespace cutaway::x86
