#include "explore/twins.h"

#include "base/lists.h"
#include "explore/early_calls.h"
#include "inspect/segments.h"

namespace cutaway::explore {
namespace {

using CallKind = LibraryCall::Kind;

// With fewer, checking the symmetry would cost more than it saves.
constexpr size_t fewest_twins = 3;

Twin* twin_named_by(Twins& twins, const FinishedMove& move) {
    if (!move.call || !move.call->object || move.call->kind == CallKind::End) return nullptr;
    const auto found = std::ranges::find(twins.members, move.call->object, &Twin::handle);
    return found != twins.members.end() ? &*found : nullptr;
}

bool overlaps(const Footprint& footprint, const Touch& touch) {
    const auto same_word = std::ranges::equal_range(footprint.accesses(), touch.word, {}, &WordAccess::word);
    return std::ranges::any_of(same_word, [&](const WordAccess& access) {
        return (access.bytes & touch.bytes) != 0 && (access.writes || touch.writes);
    });
}

// Between two joins, which twin has ended decides what happens before what. So the joiner must keep to itself there.
bool meets_joiner(const Twins& twins, const FinishedMove& move, const Knowledge& knowledge) {
    return std::ranges::any_of(knowledge.touches_between_joins, [&](const Touch& touch) {
        return touch.function == twins.function && touch.thread != move.thread && overlaps(move.footprint, touch);
    });
}

// A join that has to sleep may never end, and then the search cannot see what would follow it.
bool tells_apart(Twins& twins, const FinishedMove& move, const Knowledge& knowledge) {
    if (meets_joiner(twins, move, knowledge)) return true;
    if (move.knows_own_id && std::ranges::count(twins.members, move.thread, &Twin::thread) > 0) return true;
    const bool is_join = move.call && move.call->kind == CallKind::Join;
    if (twin_named_by(twins, move) == nullptr) return move.thread == twins.joiner && !is_join;
    return !is_join || !move.is_early || move.call->takes_result ||
           (os::exists(twins.joiner) && twins.joiner != move.thread);
}

void learn_touches(const Twins& twins, const FinishedMove& move, const Knowledge& knowledge, Knowledge& learned) {
    for (const WordAccess& access : move.footprint.accesses()) {
        const Touch touch = {twins.function, move.thread, access.word, access.bytes, access.writes};
        if (!access.was_chosen && !knowledge.touches_between_joins.contains(touch))
            learned.touches_between_joins.insert(touch);
    }
}

// Says whether there is any more to watch for.
bool follow(Twins& twins, const FinishedMove& move, const Knowledge& knowledge, Knowledge& learned) {
    const bool are_enough = twins.members.size() >= fewest_twins;
    if (tells_apart(twins, move, knowledge)) {
        if (are_enough) learned.unlike_functions.insert(twins.function);
        return false;
    }
    for (Twin& twin : twins.members) {
        if (twin.thread == move.thread && move.had_choice) twin.is_fresh = false;
    }
    if (Twin* joined = twin_named_by(twins, move)) {
        joined->is_joined = true;
        twins.joiner = move.thread;
        if (!are_enough || std::ranges::all_of(twins.members, &Twin::is_joined)) return false;
    }
    if (move.thread == twins.joiner) learn_touches(twins, move, knowledge, learned);
    return true;
}

// The library gives the pthread_t of a thread that has ended to the next one.
void forget_handle(State& state, Pid process, VirtAddr handle) {
    for (Twins& twins : state.twins) {
        for (Twin& twin : twins.members) {
            if (twins.process == process && twin.handle == handle) twin.handle = {};
        }
    }
}

bool is_at_same_place(const Kernel& kernel, const Twin& first, const Twin& second) {
    if (!is_ready(kernel, first.thread)) return false;
    const CpuState& one = registers_of(kernel, first.thread);
    const CpuState& other = registers_of(kernel, second.thread);
    return one.rip == other.rip && first.handle.value - one[Rsp] == second.handle.value - other[Rsp];
}

}  // namespace

bool has_older_twin(const State& state, const Knowledge& knowledge, Pid thread) {
    for (const Twins& twins : state.twins) {
        const auto self = std::ranges::find(twins.members, thread, &Twin::thread);
        if (self == twins.members.end()) continue;
        const auto is_alike = [&](const Twin& older) {
            return older.is_fresh && is_at_same_place(state.kernel(), older, *self);
        };
        return twins.members.size() >= fewest_twins && self->is_fresh &&
               std::any_of(twins.members.begin(), self, is_alike) && are_calls_undisturbed(state, knowledge, thread);
    }
    return false;
}

void add_twin(State& state, const Knowledge& knowledge, Host& host, Pid thread) {
    const Kernel& kernel = state.kernel();
    if (!has_thread(kernel, thread) || process_of(kernel, thread) == thread) return;
    const Pid process = process_of(kernel, thread);
    const Twin twin = {thread, thread_pointer(registers_of(kernel, thread))};
    forget_handle(state, process, twin.handle);

    const std::optional<ThreadStart> start = knowledge.library.start_of(kernel, host, thread);
    if (!start || knowledge.unlike_functions.contains(start->function)) return;
    const auto alike = std::ranges::find_if(state.twins, [&](const Twins& twins) {
        return twins.process == process && twins.function == start->function && twins.argument == start->argument;
    });
    if (alike != state.twins.end()) return alike->members.push_back(twin);
    state.twins.push_back({process, start->function, start->argument, {twin}});
}

void update_twins(State& state, const FinishedMove& move, const Knowledge& knowledge, Knowledge& learned) {
    std::vector<Twins> remaining;
    for (Twins& twins : state.twins) {
        const bool is_watched = twins.process != move.process || follow(twins, move, knowledge, learned);
        if (is_watched && !threads_of(state.kernel(), twins.process).empty()) remaining.push_back(std::move(twins));
    }
    state.twins = std::move(remaining);
}

}  // namespace cutaway::explore
