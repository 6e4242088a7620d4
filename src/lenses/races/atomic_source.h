// On x86 an atomic load, and most atomic stores, are ordinary instructions. Often only the source shows what they are.
#pragma once

#include "inspect/inspector.h"

namespace cutaway::races {

bool mentions(std::string_view text, std::initializer_list<std::string_view> words);

// In code with marks (atomic_marks.h) only OpenMP's atomic loads and stores are in doubt, since they get none.
bool has_atomic_source(Inspector& inspector, const CodePlace& place, bool has_marks);

}  // namespace cutaway::races
