// Which global variable an address stands for. The end of one is the start of the next, so the source helps to decide.
#pragma once

#include "lenses/check/checker.h"

namespace cutaway::check {

// The statement that starts on this line, or nothing if the source is not at hand.
std::string statement_at(Inspector& inspector, std::optional<SourceLine> line);

// The number of the global that a statement means by this address, or 0. `function` only tells the file and its place.
u32 global_meant_by(CodeMap& code, const Function& function, LinkAddr address, std::string_view statement);

// The number of this very global, or 0 if it cannot be checked.
u32 number_global(CodeMap& code, const Function& function, const Variable& variable);

// No instruction forms the pointer in `int *top = stack;`, so it gets its tag when main starts.
void tag_initial_pointers(Checker& checker, const Function& main);

}  // namespace cutaway::check
