// Writes a type that DWARF describes as C would.
#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <span>
#include <string>

#include "base/types.h"

namespace cutaway {

enum class Spelling : u8 {
    Cast,         // as a debugger shows a type: "char * const", and in C++ just "Node"
    Declaration,  // for comparing two files: "char *const", always "struct Node", and no restrict or _Atomic
};

// No entry stands for void. `declarator` is what the type is wrapped around, such as a name.
std::string spell_type(std::optional<Dwarf_Die> type, const std::string& declarator = "",
                       Spelling spelling = Spelling::Cast);

// Of a variable or a function: "char *names[4]" or "int add(int, int)".
std::string spell_declaration(Dwarf_Die entry);

std::string spell_dimensions(std::span<const Dwarf_Die> dimensions);  // "[2][3]"

}  // namespace cutaway
