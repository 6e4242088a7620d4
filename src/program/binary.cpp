#include "program/binary.h"

#include <fmt/core.h>

#include <filesystem>

#include "program/own_code.h"

namespace cutaway {

std::string Binary::file_name() const {
    return std::filesystem::path(path_).filename();
}

const Symbols& Binary::symbols() {
    if (!symbols_) symbols_.emplace(elf_, debug_file_ ? &*debug_file_ : nullptr);
    return *symbols_;
}

DebugInfo& Binary::debug_info() {
    if (!debug_info_) debug_info_.emplace(debug_file_ ? *debug_file_ : elf_);
    return *debug_info_;
}

CallFrames& Binary::call_frames() {
    if (!call_frames_) call_frames_.emplace(elf_, debug_info());
    return *call_frames_;
}

Variables& Binary::variables() {
    if (!variables_) variables_.emplace(debug_info().handle(), elf_.word_size());
    return *variables_;
}

std::string Binary::name_of(const Symbol& function) const {
    return function.linker_name.empty() ? fmt::format("{}+{:#x}", file_name(), function.start.value) : function.name();
}

std::optional<SourceLine> Binary::users_line_at(LinkAddr address) {
    if (is_system_library()) return std::nullopt;
    const std::optional<SourceLine> line = debug_info().line_at(address);
    if (!line || is_users(*line)) return line;
    for (const InlinedCall& call : debug_info().inlined_calls_at(address)) {
        if (is_users(call.site)) return call.site;
    }
    return std::nullopt;
}

bool Binary::is_users(const SourceLine& line) const {
    return !debug_file_ && !is_system_library() && !is_system_path(line.file);
}

Binary::Author Binary::author_of(const Symbol& function) {
    if (function.is_stub || is_system_library()) return Author::Toolchain;
    if (function.linker_name == "main" || users_line_at(function.start)) return Author::User;
    const ElfFile::Section* section = elf_.section_at(function.start);
    const bool is_in_plt = section != nullptr && section->name.starts_with(".plt");
    return is_in_plt || is_start_up_function(function.linker_name) ? Author::Toolchain : Author::Unknown;
}

bool Binary::is_users(const Symbol& function) {
    if (const Author author = author_of(function); author != Author::Unknown) return author == Author::User;
    // Beside code that has lines, code without any was linked in from a static library.
    return debug_file_ || debug_info().handle() == nullptr;
}

}  // namespace cutaway
