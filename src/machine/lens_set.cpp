#include "machine/lens_set.h"

#include "base/lists.h"

namespace cutaway {

void LensSet::add(Observer& lens) {
    const CpuInterests wanted = lens.interests();
    followers_.push_back(&lens);
    if (wanted.calls) of_calls_.push_back(&lens);
    if (wanted.instructions) of_instructions_.push_back(&lens);
    if (wanted.accesses) of_accesses_.push_back(&lens);
}

CpuInterests LensSet::interests() const {
    CpuInterests all{!of_calls_.empty(), !of_instructions_.empty(), !of_accesses_.empty()};
    for (const Observer* lens : followers_) {
        const std::vector<Rewriter*> rewriters = lens->interests().rewriters;
        extend(all.rewriters, rewriters);
    }
    return all;
}

bool LensSet::wants_stop() const {
    return std::ranges::any_of(followers_, &Observer::wants_stop);
}

}  // namespace cutaway
