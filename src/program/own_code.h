// Which functions of a file did its author write? Debug information says so best. But an object that was compiled
// without -g is still the author's, and there a function's name and place must do.
#pragma once

#include <string_view>

#include "program/binary.h"
#include "program/elf_file.h"

namespace cutaway {

class OwnCode {
public:
    explicit OwnCode(Binary& binary);

    bool holds(const Symbol& function) const;

private:
    Binary* binary_;
    bool is_static_;

    // A static link lays out the start-up code, then the program's own objects, and then the C library.
    LinkAddr start_up_code_;
    LinkAddr c_library_;
};

// Where the kernel or the dynamic loader starts a program. Nothing for a plain library.
std::optional<LinkAddr> entry_point_of(const ElfFile& file);

// Whether it has the C library within it, if it has one at all.
bool is_static_program(const ElfFile& file);

// Whether it is one of the few functions that are linked into any program, such as _start.
bool is_start_up_function(std::string_view linker_name);

}  // namespace cutaway
