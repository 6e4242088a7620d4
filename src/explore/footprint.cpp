#include "explore/footprint.h"

#include <algorithm>
#include <utility>

#include "explore/digest.h"

namespace cutaway::explore {
namespace {

auto identity_of(const Touch& touch) {
    return std::tie(touch.cell, touch.site, touch.bytes, touch.writes, touch.was_chosen);
}

bool are_alike(const Touch& left, const Touch& right) {
    return identity_of(left) == identity_of(right);
}

u32& recent_slot(std::vector<u32>& recent, const Touch& touch) {
    return recent[(touch.cell * 31 + touch.site.value) & (recent.size() - 1)];
}

}  // namespace

Footprint::Footprint(std::vector<Touch> touches) {
    if (touches.empty()) return;
    std::ranges::sort(touches, [](const Touch& left, const Touch& right) {
        if (left.cell != right.cell) return left.cell < right.cell;
        return std::pair(identity_of(left), left.step) < std::pair(identity_of(right), right.step);
    });
    // Of accesses that are alike, only the first and the last bear on what happens before what.
    size_t kept = 0;
    for (const Touch touch : touches) {
        const bool is_repeat = kept > 0 && are_alike(touches[kept - 1], touch);
        if (is_repeat && kept > 1 && are_alike(touches[kept - 2], touch)) kept--;
        touches[kept++] = touch;
        if (is_repeat || touch.was_chosen) continue;
        digest_ += digest_of(touch.cell, touch.site.value << 9 | touch.bytes << 1 | u64{touch.writes});
    }
    touches.resize(kept);
    touches_ = std::make_shared<std::vector<Touch>>(std::move(touches));
}

const std::vector<Touch>& Footprint::touches() const {
    static const std::vector<Touch> none;
    return touches_ ? *touches_ : none;
}

// One conflict orders all that came before its first access ahead of all that follows its second, as an unlock and a
// lock do. So only those that no other conflict orders are visited.
void Footprint::for_each_conflict(const Footprint& later, const Visit& visit) const {
    std::vector<std::pair<const Touch*, const Touch*>> conflicts;
    auto first = touches().begin();
    const auto end = touches().end();
    for (const Touch& theirs : later.touches()) {
        while (first != end && first->cell < theirs.cell) {
            ++first;
        }
        for (auto mine = first; mine != end && mine->cell == theirs.cell; ++mine) {
            const bool overlaps = (mine->bytes & theirs.bytes) != 0;
            if (overlaps && (mine->writes || theirs.writes)) conflicts.emplace_back(&*mine, &theirs);
        }
    }
    std::ranges::stable_sort(conflicts, {},
                             [](const auto& pair) { return std::pair(pair.second->step, ~pair.first->step); });
    u64 unordered_from = 0;
    for (const auto& [mine, theirs] : conflicts) {
        if (mine->step < unordered_from) continue;
        unordered_from = mine->step + 1;
        visit(*mine, *theirs);
    }
}

void TouchLog::add(const Touch& touch) {
    constexpr u32 repeat_bit = 1U << 31;
    u32& recent = recent_slot(recent_, touch);
    const u32 position = recent & ~repeat_bit;
    const bool is_repeat = position < touches_.size() && are_alike(touches_[position], touch);
    if (is_repeat && recent != position) {
        touches_[position].step = touch.step;
        return;
    }
    recent = touches_.size() | (is_repeat ? repeat_bit : 0);
    touches_.push_back(touch);
}

Footprint TouchLog::take() {
    for (const Touch& touch : touches_) {
        recent_slot(recent_, touch) = 0;
    }
    Footprint footprint(touches_);
    touches_.clear();
    return footprint;
}

}  // namespace cutaway::explore
