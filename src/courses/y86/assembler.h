// Turns Y86-64 assembly code into a .yo listing, with the same bytes and layout as yas.
#pragma once

#include "courses/y86/program.h"

namespace cutaway::y86 {

struct Assembly {
    std::string listing;  // empty if the lines could not even be given addresses
    std::map<std::string, u64, std::less<>> labels;
    std::vector<SourceError> errors;   // at most one a line
    std::vector<Diagnostic> warnings;  // where yas silently does what the author cannot have meant
};

Assembly assemble(std::string_view source);

}  // namespace cutaway::y86
