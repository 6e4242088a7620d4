#include "base/verdict.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace cutaway {

std::string_view name_of(Verdict verdict) {
    switch (verdict) {
    case Verdict::Found: return "found";
    case Verdict::NoneFound: return "none-found";
    case Verdict::CouldNotLook: return "could-not-look";
    }
    bug("a verdict has no name");
}

Verdict Coverage::verdict(bool has_found) const {
    if (has_found) return Verdict::Found;
    return std::ranges::any_of(gaps, &Gap::is_decisive) ? Verdict::CouldNotLook : Verdict::NoneFound;
}

Json verdict_to_json(Verdict verdict, const Coverage& coverage) {
    Json gaps = Json::array();
    for (const Gap& gap : coverage.gaps) {
        gaps.push_back({{"subject", gap.subject}, {"explanation", gap.explanation}, {"decisive", gap.is_decisive}});
    }
    return {{"verdict", name_of(verdict)}, {"gaps", gaps}};
}

}  // namespace cutaway
