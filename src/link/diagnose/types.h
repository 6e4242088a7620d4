// C and C++ types, as DWARF describes them.
#pragma once

#include <elfutils/libdw.h>

#include <string>

namespace cutaway::link {

struct Disagreement {
    enum class Kind { None, FunctionAndVariable, ArrayAndPointer, Constness, Result, Parameters, Layout, Type };
    Kind kind = Kind::None;
    std::string record;  // for Layout, the struct that the two files define differently

    explicit operator bool() const { return kind != Kind::None; }
};

// Compares two files' ideas of one function or variable. Differences that cannot change what a program does, such as
// a typedef or a parameter's const, do not count. Neither does anything that the debug information leaves out.
Disagreement compare_declarations(Dwarf_Die declaration, Dwarf_Die definition);

}  // namespace cutaway::link
