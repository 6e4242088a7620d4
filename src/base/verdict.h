// What a search for something may claim: a memory error, a bad schedule, a difference between two runs, a flaw in a
// submission. Finding nothing means "there is none" only where the search could see, so a result carries its gaps.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace cutaway {

enum class Verdict { Found, NoneFound, CouldNotLook };

// The exit status with which `check` and `explore` say that they could not look.
constexpr int could_not_look_status = 3;

// "found", "none-found" or "could-not-look", for JSON.
std::string_view name_of(Verdict verdict);

// Something that a search did not see.
struct Gap {
    std::string subject;      // a stable word for JSON, such as "heap"
    std::string explanation;  // whole sentences: what was not looked at, why, and how to change that
    bool is_decisive = true;  // so much is missing that finding nothing shows nothing
};

// All that a search did not see. Without gaps, it saw everything that it looks for.
struct Coverage {
    std::vector<Gap> gaps;

    Verdict verdict(bool has_found) const;
};

// The keys "verdict" and "gaps", which every command that searches for something has in its JSON.
Json verdict_to_json(Verdict verdict, const Coverage& coverage);

}  // namespace cutaway
