// A Y86-64 program in memory, and the source line behind each address.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "courses/y86/isa.h"
#include "report/diagnostic.h"

namespace cutaway::y86 {

constexpr u64 largest_source = 16 << 20;

struct SourceLine {
    size_t number = 0;
    std::string text;  // without its comment
};

struct Program {
    Memory image;
    u64 bytes_loaded = 0;
    std::map<u64, SourceLine> lines;  // by the address of their first byte

    // Line 0 and the bare address, where no line starts.
    SourceLine line_at(u64 address) const;
};

// An error in a .ys or .yo file, with the words that the lab's tools have for it.
struct SourceError {
    Diagnostic diagnostic;
    std::string lab_message;
    u64 address = 0;
};

struct LoadedListing {
    Program program;
    std::vector<SourceError> errors;  // loading stops at the first
};

// Reads the .yo format: each line that starts with an address gives the bytes that go there.
LoadedListing load_listing(std::string_view listing);

// These throw an Error that shows the faulty lines. The last two take a .ys or .yo file, and print warnings.
Program assemble_program(std::string_view source, std::string_view file = "program.ys");
Program parse_program(std::string_view text, const std::filesystem::path& path);
Program read_program(const std::filesystem::path& path);

struct Assembly {
    std::string listing;  // empty if the lines could not even be given addresses
    std::map<std::string, u64, std::less<>> labels;
    std::vector<SourceError> errors;   // at most one a line
    std::vector<Diagnostic> warnings;  // where yas silently does what the author cannot have meant
};

// Turns Y86-64 assembly code into a .yo listing, with the same bytes and layout as yas.
Assembly assemble(std::string_view source);

}  // namespace cutaway::y86
