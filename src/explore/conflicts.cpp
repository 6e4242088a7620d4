#include "explore/conflicts.h"

#include "kernel/digest.h"

namespace cutaway::explore {

u64 Conflict::key() const {
    const u64 first = digest_of(earlier.site, earlier.writes);
    const u64 second = digest_of(later.site, later.writes);
    if (signal == 0) return first + second;
    return digest_of(first, second, earlier.writes ? VirtAddr() : frame);
}

void ConflictFinder::compare(const Footprint& earlier, Pid earlier_thread, const Footprint& later) {
    earlier.for_each_conflict(later, [&](const WordAccess& first, const WordAccess& second) {
        // A chosen access may be a release, such as an unlock, that let the second thread get this far, and then it
        // happens before the second access. If it is not, the search also tries the other order, and finds the
        // conflict there.
        if (first.was_chosen && !second.was_chosen) return;
        if (!second.was_chosen) learn_site(second.site);
        note({earlier_thread, first, thread_, second});
    });
}

void ConflictFinder::compare(const RunningHandler& handler, const Footprint& later) {
    handler.interrupted.for_each_conflict(later, [&](const WordAccess& first, const WordAccess& second) {
        note({thread_, first, thread_, second, handler.signal, handler.frame});
    });
}

void ConflictFinder::note(const Conflict& conflict) {
    if (!conflict.earlier.was_chosen) learn_site(conflict.earlier.site);
    if (noted_.insert(conflict.key()).second) effects_.conflicts.push_back(conflict);
}

void ConflictFinder::learn_writes(const Footprint& footprint, const std::function<bool(const WordAccess&)>& matters) {
    for (const WordAccess& access : footprint.accesses()) {
        if (access.writes && !access.was_chosen && matters(access)) learn_site(access.site);
    }
}

void ConflictFinder::learn_site(VirtAddr site) {
    if (!knowledge_.is_site(site)) effects_.learned.add_site(site);
}

}  // namespace cutaway::explore
