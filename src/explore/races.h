// Tells data races from the conflicts that locks and atomic variables are made of.
#pragma once

#include "explore/explanations.h"
#include "explore/story.h"

namespace cutaway::explore {

struct RacingAccess {
    Pid thread{};
    bool reads = false;
    bool writes = false;
    unsigned size = 0;
    StackFrame frame;         // the innermost of the user's own
    std::optional<u64> step;  // how many had been taken before it, if that is known
};

struct Race {
    VirtAddr address;
    NamedVariable variable;
    int signal = 0;  // whose handler makes the second access
    RacingAccess first;
    RacingAccess second;
    Diagnostic diagnostic;
};

// As far as the two instructions tell. The inspector's machine is about to make the move with the later one.
bool may_be_race(Inspector& inspector, const Conflict& conflict);

// The probes fill in `race`, which must outlive them.
std::vector<Probe> probes_for(const Conflict& conflict, Race& race);

// A race is a mistake unless its variable is of a type that is made for sharing. The others were found with it.
enum class Judgement { Mistake, Allowed, TypeUnknown };
Judgement judge(const Race& race, const std::vector<Race>& others);

// The warning for a race whose first access is in a loop that only polls; see polling.h.
Diagnostic explain_polling(const Race& race);

bool are_on_same_lines(const Race& left, const Race& right);

}  // namespace cutaway::explore
