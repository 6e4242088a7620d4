// A program or library, with all that can be known about its code. Each part is read when it is first needed.
#pragma once

#include <optional>
#include <string>

#include "program/call_frames.h"
#include "program/debug_info.h"
#include "program/elf_file.h"
#include "program/symbols.h"
#include "program/system_files.h"
#include "program/variables.h"

namespace cutaway {

class Binary {
public:
    Binary(std::string path, std::string bytes) : path_(std::move(path)), elf_(std::move(bytes)) {}
    Binary(const Binary&) = delete;
    Binary& operator=(const Binary&) = delete;

    // Adds the file at ElfFile::separate_debug_path(). Call it before anything is looked up.
    void use_debug_file(std::string bytes) { debug_file_.emplace(std::move(bytes)); }

    const std::string& path() const { return path_; }
    std::string file_name() const;

    const ElfFile& elf() const { return elf_; }
    const Symbols& symbols();
    DebugInfo& debug_info();
    CallFrames& call_frames();
    Variables& variables();

    // A function whose name was stripped is called by where it is: "gzip+0x4a10".
    std::string name_of(const Symbol& function) const;

    // Whether none of it can be the user's code.
    bool is_system_library() const { return is_library_ && is_system_path(path_); }
    bool is_loader() const { return is_system_library() && is_dynamic_loader(path_); }

    // The user's line that an instruction serves. Where a system header's code was inlined, that is the call.
    std::optional<SourceLine> users_line_at(LinkAddr address);

    // Who wrote a function, as far as its lines, its name and its section say for certain.
    enum class Author : u8 { User, Toolchain, Unknown };
    Author author_of(const Symbol& function);

    // Whether a function or a line is the user's own, as opposed to library and start-up code.
    bool is_users(const Symbol& function);
    bool is_users(const SourceLine& line) const;

private:
    std::string path_;
    ElfFile elf_;
    std::optional<ElfFile> debug_file_;
    std::optional<Symbols> symbols_;
    std::optional<DebugInfo> debug_info_;
    std::optional<CallFrames> call_frames_;
    std::optional<Variables> variables_;
    bool is_library_ = elf_.is_shared_library();
};

}  // namespace cutaway
