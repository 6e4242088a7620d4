#include "view/program/race_marks.h"

#include "base/messages.h"

namespace cutaway::view {
namespace {

u64 steps_taken_by(History& history, Moment moment) {
    history.seek(moment);
    return os::steps_taken(history.machine().kernel());
}

// A search counts steps, but leaves out some that have moments, such as page faults. Both counts only grow, so
// bisection finds the last moment before the access. Nothing if its thread is not the one that runs then.
std::optional<Moment> moment_of(History& history, const explore::RacingAccess& access) {
    if (!access.step) return std::nullopt;
    Moment before = 0;
    for (Moment after = history.frontier(); after - before > 1;) {
        const Moment middle = before + (after - before) / 2;
        if (steps_taken_by(history, middle) <= access.step) {
            before = middle;
        } else {
            after = middle;
        }
    }
    history.seek(before);
    return history.next_step().thread == access.thread ? std::optional(before) : std::nullopt;
}

// The search tells a race from its second access.
Diagnostic tell_from_first_access(const explore::Race& race) {
    Diagnostic told = race.diagnostic;
    told.backtrace = {.frames = {race.first.frame}};
    told.related_places = {
        {tr("This access comes first. The other is here, and nothing orders the two."), race.second.frame}};
    return told;
}

}  // namespace

const std::vector<Finding>& RaceMarks::find(History& history) {
    if (!race_) return marks_;
    const Moment present = history.now();
    const auto mark = [&](const explore::RacingAccess& access, Diagnostic told) {
        told.thread = access.thread;
        if (const std::optional<Moment> moment = moment_of(history, access)) {
            marks_.push_back({*moment, std::move(told), race_->address, access.size});
        }
    };
    if (steps_taken_by(history, history.frontier()) > race_->second.step) {
        mark(race_->first, tell_from_first_access(*race_));
        mark(race_->second, race_->diagnostic);
        race_.reset();
    }
    history.seek(present);
    return marks_;
}

}  // namespace cutaway::view
