#include "explore/early_calls.h"

#include "base/lists.h"

namespace cutaway::explore {
namespace {

using CallKind = LibraryCall::Kind;

// This bound also ends a loop that makes only early calls, which would otherwise never let the other threads run.
constexpr size_t most_kept_footprints = 100;

// These calls also tend the library's own lists of stacks and its heap. The order of that changes only addresses.
bool tends_threads(const LibraryCall& call) {
    return call.kind == CallKind::Create || call.kind == CallKind::Join || call.kind == CallKind::End;
}

// One mutex may be watched and another not, but threads are all treated alike.
LibraryCall as_watched(const LibraryCall& call) {
    return tends_threads(call) ? LibraryCall{call.kind} : call;
}

bool touches(const Footprint& footprint, const Release& release, const auto& matters) {
    bool is_touched = false;
    release.writes.for_each_overlap(
        footprint, [&](const WordAccess& write, const WordAccess& access) { is_touched |= matters(write, access); });
    return is_touched;
}

// The kernel's write, as a thread ends, is the one that pthread_join waits for.
bool waits_for(const FinishedMove& move, const Release& release) {
    const CallKind kind = release.call.kind;
    if (move.began_in_futex) {
        return touches(move.footprint, release, [&](const WordAccess& write, const WordAccess& access) {
            return access.was_chosen &&
                   (kind == CallKind::End ? write.is_kernels : write.address == release.call.object);
        });
    }
    if (!move.call || move.call->object != release.call.object) return false;
    return (kind == CallKind::Unlock && move.call->kind == CallKind::Lock) ||
           (kind == CallKind::Post && move.call->kind == CallKind::Wait) ||
           (kind == CallKind::End && move.call->kind == CallKind::Join);
}

// A thread that has ended leaves its stack to pthread_create and its free blocks to malloc, so those watch it too.
bool watches(const FinishedMove& move, const Release& release) {
    return touches(move.footprint, release, [&](const WordAccess& write, const WordAccess& access) {
        if (!tends_threads(release.call)) return true;
        if (release.call.kind != CallKind::End) return !access.is_librarys;
        const bool is_tending = access.was_chosen && move.call && tends_threads(*move.call);
        return !is_tending || (move.call->kind == CallKind::Create && write.is_kernels);
    });
}

Footprint part_of(const Footprint& footprint, const auto& is_wanted) {
    return Footprint(filtered(footprint.accesses(), is_wanted));
}

// Says whether the footprint is still worth keeping.
bool meet_unordered(const KeptFootprint& kept, const FinishedMove& move, const Footprint& accesses,
                    ConflictFinder& conflicts, Knowledge& learned) {
    bool is_watched = false;
    for (const Release& release : kept.releases) {
        if (!watches(move, release)) continue;
        learned.watched_calls.insert(as_watched(release.call));
        is_watched = true;
    }
    if (!is_watched) conflicts.compare(kept.footprint, kept.thread, accesses);
    return !is_watched;
}

}  // namespace

// A handler can end a wait, and a process that is killed may leave a lock held in memory that it shared.
bool are_calls_undisturbed(const State& state, const Knowledge& knowledge, Pid thread) {
    const Pid process = process_of(state.kernel(), thread);
    if (knowledge.watches_all_calls || knowledge.signals_for(process) != 0) return false;
    return os::sharing_of(state.kernel(), thread, {}).shared.empty();
}

// A thread that is cancelled stops waiting. One that sleeps on a semaphore is not woken if that is then given a value.
bool disturbs_waiters(const State& state, const Knowledge& knowledge, Host& host, Pid thread, const LibraryCall& call) {
    if (call.kind != CallKind::Initialise) return call.kind == CallKind::Cancel;
    return std::ranges::any_of(threads_of(state.kernel(), process_of(state.kernel(), thread)), [&](Pid other) {
        const std::optional<LibraryCall> others = knowledge.library.coming_call(state.kernel(), host, other);
        return other != thread && others && others->object == call.object;
    });
}

bool can_be_early(const State& state, const Knowledge& knowledge, Host& host, Pid thread, const LibraryCall& call) {
    if (state.kept.size() >= most_kept_footprints || knowledge.watched_calls.contains(as_watched(call))) return false;
    if (!are_calls_undisturbed(state, knowledge, thread)) return false;
    switch (call.kind) {
    case CallKind::Unlock: return true;
    case CallKind::Post: return would_wait(state.kernel(), host, thread, {CallKind::Wait, call.object});
    case CallKind::Join: return !would_wait(state.kernel(), host, thread, call);
    case CallKind::Create:
    case CallKind::End: return !knowledge.watches_processes;
    default: return false;
    }
}

// A join that does not fail marks the library's record of the thread, which is what a pthread_t points at.
bool is_failed_join(const FinishedMove& move) {
    if (!move.call || move.call->kind != CallKind::Join) return false;
    return std::ranges::none_of(move.footprint.accesses(), [&](const WordAccess& access) {
        return access.was_chosen && access.writes && access.address - move.call->object < page_size;
    });
}

void update_kept_footprints(State& state, const FinishedMove& move, ConflictFinder& conflicts, Knowledge& learned) {
    if (move.is_early) state.kept.push_back({move.process, move.thread, move.before, {move.thread}});
    if (state.kept.empty()) return;

    const auto is_calls_write = [](const WordAccess& access) { return access.was_chosen && access.writes; };
    const Footprint writes = move.is_early ? part_of(move.footprint, is_calls_write) : Footprint();
    const Footprint accesses = move.call && tends_threads(*move.call)
                                   ? part_of(move.footprint, std::not_fn(&WordAccess::was_chosen))
                                   : move.footprint;
    const auto is_awaited = [&](const Release& release) { return waits_for(move, release); };

    std::vector<KeptFootprint> remaining;
    for (KeptFootprint& kept : state.kept) {
        const bool is_concerned = kept.process == move.process;
        if (is_concerned && (contains(kept.followers, move.thread) || std::ranges::any_of(kept.releases, is_awaited))) {
            if (move.was_chosen) continue;
            if (!contains(kept.followers, move.thread)) kept.followers.push_back(move.thread);
            extend(kept.followers, move.started);
            if (move.is_early) kept.releases.push_back({*move.call, writes});
        } else if (is_concerned && !meet_unordered(kept, move, accesses, conflicts, learned)) {
            continue;
        }
        const auto could_meet_it = [&](Pid thread) { return !contains(kept.followers, thread); };
        if (std::ranges::any_of(threads_of(state.kernel(), kept.process), could_meet_it))
            remaining.push_back(std::move(kept));
    }
    state.kept = std::move(remaining);
}

}  // namespace cutaway::explore
