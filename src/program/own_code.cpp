#include "program/own_code.h"

#include "program/toolchain_code.h"

namespace cutaway {

OwnCode::OwnCode(Binary& binary) : binary_(&binary), is_static_(is_static_program(binary.elf())) {
    if (!is_static_) return;
    if (const Symbol* last = binary.symbols().function_named("frame_dummy")) start_up_code_ = last->start;
    if (const Symbol* first = binary.symbols().function_named("__libc_start_main")) c_library_ = first->start;
}

bool OwnCode::holds(const Symbol& function) const {
    using enum Binary::Author;
    if (const Binary::Author author = binary_->author_of(function); author != Unknown) return author == User;
    if (is_reserved_name(function.linker_name)) return false;
    return !is_static_ || (function.is_global && start_up_code_ < function.start && function.start < c_library_);
}

}  // namespace cutaway
