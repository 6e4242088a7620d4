#include "explore/early_calls.h"

#include <ranges>

#include "base/lists.h"
#include "explore/stream_order.h"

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

bool touches(const Footprint& footprint, const EarlyCall& early, const auto& matters) {
    bool is_touched = false;
    early.accesses.for_each_overlap(
        footprint, [&](const WordAccess& first, const WordAccess& second) { is_touched |= matters(first, second); });
    return is_touched;
}

// The kernel's write, as a thread ends, is the one that pthread_join waits for.
bool waits_in_library(const FinishedMove& move, const EarlyCall& early) {
    const CallKind kind = early.call->kind;
    if (move.began_in_futex) {
        return touches(move.footprint, early, [&](const WordAccess& write, const WordAccess& access) {
            return access.was_chosen &&
                   (kind == CallKind::End ? write.is_kernels : write.address == early.call->object);
        });
    }
    if (!move.call || move.call->object != early.call->object) return false;
    return (kind == CallKind::Unlock && move.call->kind == CallKind::Lock) ||
           (kind == CallKind::Post && move.call->kind == CallKind::Wait) ||
           (kind == CallKind::End && move.call->kind == CallKind::Join);
}

// Whether the move could not have been made before the kept footprint's call. A read may seem to wait for a later call
// only because this one has taken its bytes.
bool follows(const FinishedMove& move, const KeptFootprint& kept) {
    const auto is_follower = [&](Pid thread) { return contains(kept.followers, thread); };
    if (is_follower(move.thread)) return true;
    if (move.plain_use && !kept.is_librarys() && depends_on(*move.plain_use, kept.calls.front().use)) return false;
    const auto is_awaited = [&](const EarlyCall& early) {
        if (early.call) return early.process == move.process && waits_in_library(move, early);
        return move.plain_use && waits_for(*move.plain_use, early.use);
    };
    const bool has_waited = !move.watches_processes && std::ranges::any_of(move.reaped, is_follower);
    return has_waited || std::ranges::any_of(kept.calls, is_awaited);
}

// A thread that has ended leaves its stack to pthread_create and its free blocks to malloc, so those watch it too.
bool watches_memory(const FinishedMove& move, const EarlyCall& early) {
    if (early.process != move.process) return false;
    return touches(move.footprint, early, [&](const WordAccess& write, const WordAccess& access) {
        if (early.is_on_stream() || !tends_threads(*early.call)) return true;
        if (early.call->kind != CallKind::End) return !access.is_librarys;
        const bool is_tending = access.was_chosen && move.call && tends_threads(*move.call);
        return !is_tending || (move.call->kind == CallKind::Create && write.is_kernels);
    });
}

bool is_disturbed(const EarlyCall& early, const std::vector<Pid>& disturbed) {
    return early.is_on_stream() && contains(disturbed, early.process) && matters_if_killed(early.use);
}

bool watches(const FinishedMove& move, const EarlyCall& early) {
    const auto depends = [&](const os::StreamUse& use) { return early.is_on_stream() && depends_on(use, early.use); };
    if (early.is_on_stream() && early.use.is_of_process() && move.watches_processes) return true;
    return is_disturbed(early, move.disturbed) || std::ranges::any_of(move.stream_uses, depends) ||
           watches_memory(move, early);
}

// A thread that uses a descriptor as another opens it depends on the numbers that descriptors get, and so on any call.
void learn_watched(const EarlyCall& early, Knowledge& learned) {
    if (early.call) {
        learned.watched_calls.insert(as_watched(*early.call));
    } else {
        learned.watched_stream_calls.insert(early.watched_as);
        learned.watches_all_streams |= early.use.kind == os::StreamUse::Kind::Open;
    }
}

Footprint part_of(const Footprint& footprint, const auto& is_wanted) {
    return Footprint(filtered(footprint.accesses(), is_wanted));
}

// An accept also opens a descriptor, and an exit closes some.
std::vector<EarlyCall> early_calls_of(const FinishedMove& move) {
    if (!move.is_early) return {};
    const auto is_calls = [&](const WordAccess& access) { return access.was_chosen && (access.writes || !move.call); };
    const Footprint accesses = part_of(move.footprint, is_calls);
    if (move.call) return {{.process = move.process, .call = move.call, .accesses = accesses}};

    const os::StreamUse& first = *move.plain_use;
    std::vector<EarlyCall> calls = {{move.process, {}, first, StreamCall::of(first), accesses}};
    for (const os::StreamUse& use : move.stream_uses) {
        if (use.kind == os::StreamUse::Kind::Open || first.kind == os::StreamUse::Kind::Exit)
            calls.push_back({move.process, {}, use, StreamCall::of(first)});
    }
    return calls;
}

// Says whether the footprint is still worth keeping. A choice before the last call that is watched may be enough for
// those before it too.
bool meet_unordered(const KeptFootprint& kept, const FinishedMove& move, const Footprint& accesses,
                    ConflictFinder& conflicts, Knowledge& learned) {
    for (const EarlyCall& early : std::views::reverse(kept.calls)) {
        if (!watches(move, early)) continue;
        learn_watched(early, learned);
        return false;
    }
    if (kept.process == move.process) conflicts.compare(kept.footprint, kept.thread, accesses);
    return true;
}

// A call on a stream concerns every process, and the clock too, since an alarm may kill the caller.
bool could_be_met(const Kernel& kernel, const KeptFootprint& kept) {
    const auto is_unordered = [&](Pid thread) { return !contains(kept.followers, thread); };
    if (kept.is_librarys()) return std::ranges::any_of(threads_of(kernel, kept.process), is_unordered);
    return os::can_clock_step(kernel) || std::ranges::any_of(thread_ids(kernel), is_unordered);
}

}  // namespace

// A handler can end a wait, and a process that is killed may leave a lock held in memory that it shared.
bool are_calls_undisturbed(const State& state, const Knowledge& knowledge, Pid thread) {
    const Pid process = process_of(state.kernel(), thread);
    if (knowledge.watches_all_calls || !os::only_kill(state.kernel(), process, knowledge.signals_for(process)))
        return false;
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
    const bool is_last = threads_of(state.kernel(), process_of(state.kernel(), thread)).size() == 1;
    switch (call.kind) {
    case CallKind::Unlock: return true;
    case CallKind::Post: return would_wait(state.kernel(), host, thread, {CallKind::Wait, call.object});
    case CallKind::Join: return !would_wait(state.kernel(), host, thread, call);
    case CallKind::Create: return !knowledge.watches_threads;
    case CallKind::End: return !knowledge.watches_threads && !(is_last && knowledge.watches_processes);
    default: return false;
    }
}

bool can_be_early(const State& state, const Knowledge& knowledge, Pid thread, const os::StreamUse& use) {
    if (state.kept.size() >= most_kept_footprints || knowledge.watches_all_calls || knowledge.watches_all_streams)
        return false;
    if (knowledge.watches_descriptors && contends_for_descriptors(state, use)) return false;
    return !knowledge.watched_stream_calls.contains(StreamCall::of(use)) &&
           os::sharing_of(state.kernel(), thread, {}).shared.empty();
}

bool has_early_library_call(const State& state, Pid process) {
    return std::ranges::any_of(
        state.kept, [&](const KeptFootprint& kept) { return kept.process == process && kept.is_librarys(); });
}

bool contends_for_descriptors(const State& state, const os::StreamUse& use) {
    const bool has_rivals =
        threads_of(state.kernel(), use.process).size() > 1 || has_early_library_call(state, use.process);
    return has_rivals && use.changes_descriptors();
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

    const std::vector<EarlyCall> calls = early_calls_of(move);
    const Footprint accesses = move.call && tends_threads(*move.call)
                                   ? part_of(move.footprint, std::not_fn(&WordAccess::was_chosen))
                                   : move.footprint;
    std::vector<KeptFootprint> remaining;
    for (KeptFootprint& kept : state.kept) {
        if (follows(move, kept)) {
            if (move.was_chosen()) continue;
            if (!contains(kept.followers, move.thread)) kept.followers.push_back(move.thread);
            extend(kept.followers, move.started);
            extend(kept.calls, calls);
        } else if (!meet_unordered(kept, move, accesses, conflicts, learned)) {
            continue;
        }
        if (could_be_met(state.kernel(), kept)) remaining.push_back(std::move(kept));
    }
    state.kept = std::move(remaining);
}

void note_disturbances(const State& state, const std::vector<Pid>& disturbed, Knowledge& learned) {
    for (const KeptFootprint& kept : state.kept) {
        if (is_disturbed(kept.calls.front(), disturbed)) learn_watched(kept.calls.front(), learned);
    }
}

}  // namespace cutaway::explore
