// Looks at a machine in the programmer's terms: files, functions and lines. Every lens shares one.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cpu/x86/disassembler.h"
#include "machine/machine.h"
#include "program/binary.h"
#include "program/source_files.h"
#include "report/backtrace.h"

namespace cutaway {

// A place in a file's code.
struct CodePlace {
    Binary* binary = nullptr;  // null for code that is in no ELF file
    LinkAddr address;

    const Symbol* function() const { return binary != nullptr ? binary->symbols().function_at(address) : nullptr; }
    std::string function_name() const;
    bool is_users() const { return function() != nullptr && binary->is_users(*function()); }
};

struct InspectorOptions {
    bool opens_debug_files = false;  // the system's separate ones, which are slow to read
    FileReader read_file = read_regular_file;
};

class Inspector {
public:
    Inspector(const Machine& machine, Host& host, const InspectorOptions& options = {})
        : machine_(machine), host_(host), options_(options), sources_(options.read_file) {}

    const Kernel& kernel() const { return machine_.kernel(); }
    const Hardware& hardware() const { return machine_.hardware(); }

    // The file with this id, as in CodeOrigin. Null if it is no ELF file.
    Binary* binary(u64 file);

    CodePlace locate(CodeOrigin origin);
    CodePlace locate(Pid process, VirtAddr address) { return locate(code_origin(kernel(), process, address)); }

    SourcePlace show(const SourceLine& line);

    // These change nothing in the guest. Bytes and text stop short where its memory does.
    std::string read_bytes(Pid process, VirtAddr address, size_t size) const;
    std::string read_text(Pid process, VirtAddr address, size_t longest) const;
    std::optional<u64> read_word(Pid process, VirtAddr address, unsigned size) const;
    InstructionText read_instruction(Pid process, VirtAddr address, CpuMode mode) const;

private:
    const Machine& machine_;
    Host& host_;
    InspectorOptions options_;
    SourceFiles sources_;
    std::map<u64, std::unique_ptr<Binary>> binaries_;
};

constexpr unsigned word_size_of(CpuMode mode) {
    return mode == CpuMode::Bits32 ? 4 : 8;
}

constexpr DwarfNumbering numbering_of(CpuMode mode) {
    return mode == CpuMode::Bits32 ? ia32_numbering : x86_64_numbering;
}

// A process or thread id, to print.
constexpr i32 number_of(Pid id) {
    return static_cast<i32>(id);
}

// An ELF file's code, as one process has mapped it.
struct LoadedCode {
    Binary* binary = nullptr;
    u64 bias = 0;  // what the loader added to its addresses

    VirtAddr place(LinkAddr address) const { return VirtAddr(address.value + bias); }
};

// The program and the user's own libraries, and on request the system's libraries too.
std::vector<LoadedCode> loaded_code(Inspector& inspector, Pid process, bool with_system_libraries = false);

}  // namespace cutaway
