// Machine code does not tell a relaxed store from a release, nor either from a plain one: on x86 each is a mov. So
// sources are compiled with a header, presets/atomic_marks.h, that puts a mark before each atomic operation.
//
//     atomic_store_explicit(&ready, 1, memory_order_release);
//
//     nopl 0x41746f01(%rax,%rdx)    the mark: a store comes next, with its address in %rax and its order in %rdx
//     movl $1, (%rax)               the operation, as the compiler makes it without the header
//
// The CPU does nothing for a nop, so the program needs no library of ours, and orders its accesses just as before.
#pragma once

#include <optional>

#include "cpu/x86/decoder.h"
#include "program/elf_file.h"
#include "program/program.h"

namespace cutaway::races {

struct AtomicMark {
    // The mark of a compare-and-exchange has the order for failure in its second byte. That of a fence has no address.
    enum class Kind : u8 { Load, Store, ReadModifyWrite, CompareExchange, Fence };

    Kind kind = Kind::Load;
    Register address = Rax;
    Register order = Rax;
};

std::optional<AtomicMark> read_atomic_mark(const x86::Instruction& instruction);

// Whether it was compiled with the header.
bool has_atomic_marks(const ElfFile& file);

// Whether its code has any mark. If not, the header has changed nothing.
bool uses_atomic_marks(const ElfFile& file);

// Writes the header into the folder, and gives the flags that have a compiler include it.
std::vector<std::string> flags_for_atomic_marks(const fs::path& folder);

// As compile_program(), with the marks. A source that does not compile with them is compiled without.
void compile_with_atomic_marks(Program& program, const CompileOptions& options);

}  // namespace cutaway::races
