#include "explore/footprint.h"

#include <algorithm>
#include <utility>

#include "kernel/digest.h"

namespace cutaway::explore {
namespace {

// All that tells two accesses to one word apart, but for their steps.
u64 manner_of(const WordAccess& access) {
    return access.site.value << 10 | access.bytes << 2 | u64{access.writes} << 1 | u64{access.was_chosen};
}

bool are_alike(const WordAccess& left, const WordAccess& right) {
    return left.word == right.word && manner_of(left) == manner_of(right);
}

bool comes_before(const WordAccess& left, const WordAccess& right) {
    if (left.word != right.word) return left.word < right.word;
    return manner_of(left) != manner_of(right) ? manner_of(left) < manner_of(right) : left.step < right.step;
}

u32& recent_slot(std::vector<u32>& recent, const WordAccess& access) {
    return recent[(access.word * 31 + access.site.value) & (recent.size() - 1)];
}

}  // namespace

Footprint::Footprint(std::vector<WordAccess> accesses) {
    if (accesses.empty()) return;
    const auto order = [](const WordAccess& left, const WordAccess& right) { return comes_before(left, right); };
    if (!std::ranges::is_sorted(accesses, order)) std::ranges::sort(accesses, order);

    // Of accesses that are alike, only the first and the last bear on what happens before what.
    size_t kept = 0;
    for (const WordAccess access : accesses) {
        const bool is_repeat = kept > 0 && are_alike(accesses[kept - 1], access);
        if (is_repeat && kept > 1 && are_alike(accesses[kept - 2], access)) kept--;
        accesses[kept++] = access;
        if (is_repeat || access.was_chosen) continue;
        digest_ += digest_of(access.word, manner_of(access));
    }
    accesses.resize(kept);
    accesses_ = std::make_shared<std::vector<WordAccess>>(std::move(accesses));
}

const std::vector<WordAccess>& Footprint::accesses() const {
    static const std::vector<WordAccess> none;
    return accesses_ ? *accesses_ : none;
}

void Footprint::for_each_overlap(const Footprint& later, const Visit& visit) const {
    if (!accesses_) return;
    auto first = accesses().begin();
    const auto end = accesses().end();
    for (const WordAccess& theirs : later.accesses()) {
        while (first != end && first->word < theirs.word) {
            ++first;
        }
        if (first == end) return;
        for (auto mine = first; mine != end && mine->word == theirs.word; ++mine) {
            const bool overlaps = (mine->bytes & theirs.bytes) != 0;
            if (overlaps && (mine->writes || theirs.writes)) visit(*mine, theirs);
        }
    }
}

// A conflict may itself be synchronisation, as an unlock and a lock are. Then all that came before its first access
// happens before all that follows its second. So only the conflicts that no other one orders in this way are visited.
void Footprint::for_each_conflict(const Footprint& later, const Visit& visit) const {
    std::vector<std::pair<const WordAccess*, const WordAccess*>> conflicts;
    for_each_overlap(later,
                     [&](const WordAccess& mine, const WordAccess& theirs) { conflicts.emplace_back(&mine, &theirs); });
    std::ranges::stable_sort(conflicts, {},
                             [](const auto& pair) { return std::pair(pair.second->step, ~pair.first->step); });
    u64 unordered_from = 0;
    for (const auto& [mine, theirs] : conflicts) {
        if (mine->step < unordered_from) continue;
        unordered_from = mine->step + 1;
        visit(*mine, *theirs);
    }
}

void AccessLog::add(const WordAccess& access) {
    constexpr u32 repeat_bit = 1U << 31;
    u32& recent = recent_slot(recent_, access);
    const u32 position = recent & ~repeat_bit;
    const bool is_repeat = position < accesses_.size() && are_alike(accesses_[position], access);
    if (is_repeat && recent != position) {
        accesses_[position].step = access.step;
        return;
    }
    recent = accesses_.size() | (is_repeat ? repeat_bit : 0);
    accesses_.push_back(access);
}

Footprint AccessLog::take() {
    for (const WordAccess& access : accesses_) {
        recent_slot(recent_, access) = 0;
    }
    Footprint footprint(accesses_);
    accesses_.clear();
    return footprint;
}

}  // namespace cutaway::explore
