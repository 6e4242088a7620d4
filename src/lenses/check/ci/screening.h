// Every error comes here before it becomes a finding, and goes no further if the user's policy excuses it. These are
// for the selected thread.
#pragma once

#include "lenses/check/rules/violations.h"

namespace cutaway::check {

Symptom symptom_of(const Checker& checker, const Violation& violation);

// These count the errors that a suppression excuses, and have one written for each of the others.
bool is_excused(Checker& checker, const Violation& violation);
bool is_excused(Checker& checker, FindingKind kind, const Symptom& symptom, const Backtrace& crash);

// A suppression of a race may describe either of its two stacks.
bool is_race_excused(Checker& checker, const std::vector<Activation>& later, const std::vector<Activation>& earlier);

// Whether a suppression has excused just such a violation before.
bool was_excused(const Checker& checker, const Violation& violation);

// For the blocks that were allocated on this stack. `is_shown` says whether the user would otherwise be told of them.
bool is_leak_excused(Checker& checker, LeakKind kind, StackTraceId birth, bool is_shown);

}  // namespace cutaway::check
