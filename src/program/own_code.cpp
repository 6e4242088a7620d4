#include "program/own_code.h"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace cutaway {
namespace {

constexpr auto start_up_functions = std::to_array<std::string_view>(
    {"_start", "_init", "_fini", "frame_dummy", "register_tm_clones", "deregister_tm_clones", "__do_global_dtors_aux",
     "__libc_csu_init", "__libc_csu_fini", "_dl_relocate_static_pie", "atexit", "at_quick_exit", "pthread_atfork"});

// The Itanium ABI writes std:: as St, and has other abbreviations such as So for std::ostream.
bool is_in_reserved_namespace(std::string_view mangled) {
    mangled.remove_prefix(std::min(mangled.find_first_not_of("_ZNKVRO"), mangled.size()));
    if (mangled.starts_with('S')) return true;
    mangled.remove_prefix(std::min(mangled.find_first_not_of("0123456789"), mangled.size()));
    return mangled.starts_with("__");
}

// Whether C or C++ keeps the name for the compiler and its libraries, as with __divdi3 and std::terminate.
bool is_reserved_name(std::string_view linker_name) {
    if (linker_name.starts_with("_Z")) return is_in_reserved_namespace(linker_name);
    if (linker_name.size() < 2 || linker_name[0] != '_') return false;
    return linker_name[1] == '_' || std::isupper(static_cast<u8>(linker_name[1])) != 0;
}

}  // namespace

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

std::optional<LinkAddr> entry_point_of(const ElfFile& file) {
    GElf_Ehdr header;
    const bool is_program = !file.is_shared_library() || file.find_segment(PT_INTERP) != nullptr;
    if (!is_program || gelf_getehdr(file.handle(), &header) == nullptr) return std::nullopt;
    return LinkAddr(header.e_entry);
}

bool is_static_program(const ElfFile& file) {
    return file.find_segment(PT_INTERP) == nullptr && !file.is_shared_library();
}

bool is_start_up_function(std::string_view linker_name) {
    return std::ranges::count(start_up_functions, linker_name) != 0;
}

}  // namespace cutaway
