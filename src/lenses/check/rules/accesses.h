// Decides whether an access, or the use of a value, is wrong.
#pragma once

#include "lenses/check/rules/violations.h"

namespace cutaway::check {

// Checks the bytes that `access` describes, which code of this level chose. Returns whether all is well.
bool check_bounds(Checker& checker, const Violation& access, Tag tag, CheckLevel level);

// The same, and the bytes must be defined.
void check_input(Checker& checker, const Violation& access, Tag tag, CheckLevel level);

// For a branch, an address or an argument.
void report_undefined_value(Checker& checker, Violation::Use use, LocationId location, std::string_view routine = {});

}  // namespace cutaway::check
