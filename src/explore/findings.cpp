#include "explore/findings.h"

namespace cutaway::explore {
namespace {

using Kind = Discovery::Kind;

// A missing last newline is forgiven.
bool is_wanted(std::string_view wanted, std::string_view printed) {
    return printed == wanted || (printed.ends_with('\n') && printed.substr(0, printed.size() - 1) == wanted);
}

// Deadlocks in which the same code waits for the same things count as one.
u64 digest_waits(const Kernel& kernel) {
    u64 sum = 0;
    for (const Pid id : thread_ids(kernel)) {
        const ThreadView thread = view_thread(kernel, id);
        sum += digest_of(thread.registers.rip, thread.registers[Rsp],
                         thread.waits_for == WaitReason::Futex ? thread.object : 0);
    }
    return sum;
}

}  // namespace

std::vector<u64> keys_of(Discovery::Kind kind, const State& state, const Effects& effects) {
    const Kernel& kernel = state.kernel();
    std::vector<u64> keys;
    switch (kind) {
    case Kind::Output:
        if (state.has_ended()) keys.push_back(state.printed.digest());
        break;
    case Kind::Exit:
        if (state.has_ended())
            keys.push_back(digest_of(first_exit_status(kernel)->code, first_exit_status(kernel)->signal));
        break;
    case Kind::Deadlock:
        if (!state.has_ended() && ready_threads(kernel).empty() && !os::can_clock_step(kernel)) {
            keys.push_back(digest_waits(kernel));
        }
        break;
    case Kind::Race: std::ranges::transform(effects.conflicts, std::back_inserter(keys), &Conflict::key); break;
    case Kind::Incident: std::ranges::transform(effects.incidents, std::back_inserter(keys), &Incident::key); break;
    case Kind::Spin: break;
    }
    return keys;
}

void Findings::note_prefix(const Prefix& prefix, const std::shared_ptr<const Knowledge>& knowledge) {
    for (const Incident& incident : prefix.effects.incidents) {
        seen_.insert(digest_of(Kind::Incident, incident.key()));
        if (matters(prefix.root, incident))
            discoveries.push_back({Kind::Incident, incident.key(), knowledge, {}, incident});
    }
}

void Findings::drop_seen(Effects& effects) const {
    std::erase_if(effects.conflicts, [this](const Conflict& one) { return has(Kind::Race, one.key()); });
    std::erase_if(effects.incidents, [this](const Incident& one) { return has(Kind::Incident, one.key()); });
}

bool Findings::is_unwanted(const State& state) const {
    if (!options_.wanted) return false;
    const std::string printed = state.printed.text();
    return state.has_ended() ? !is_wanted(*options_.wanted, printed) : !(*options_.wanted + '\n').starts_with(printed);
}

void Findings::note_effects(const State* before, const Effects& effects, const Trail& trail) {
    for (const Conflict& conflict : effects.conflicts) {
        if (has(Kind::Race, conflict.key())) continue;
        if (options_.is_race(*before, conflict)) discover(Kind::Race, conflict.key(), trail);
        seen_.insert(digest_of(Kind::Race, conflict.key()));
    }
    for (const Incident& incident : effects.incidents) {
        if (has(Kind::Incident, incident.key())) continue;
        if (matters(*before, incident)) discover(Kind::Incident, incident.key(), trail);
        seen_.insert(digest_of(Kind::Incident, incident.key()));
    }
}

void Findings::note_state(const State& state, const Trail& trail) {
    for (const Kind kind : {Kind::Output, Kind::Exit, Kind::Deadlock}) {
        for (const u64 key : keys_of(kind, state, {})) {
            discover(kind, key, trail);
        }
    }
    has_found_wanted_ |= options_.wanted && state.has_ended();
}

void Findings::add(const Findings& others) {
    for (const Discovery& other : others.discoveries) {
        discover(other.kind, other.key, {other.knowledge, [&other] { return other.moves; }});
    }
    has_found_wanted_ |= others.has_found_wanted_;
}

bool Findings::has_room_for(Kind kind) const {
    constexpr u64 most_problems = 64;
    if (kind == Kind::Output) return count(kind) < options_.bounds.outputs;
    return kind == Kind::Exit || count(kind) < most_problems;
}

void Findings::discover(Kind kind, u64 key, const Trail& trail) {
    if (!seen_.insert(digest_of(kind, key)).second) return;
    if (!has_room_for(kind)) {
        has_too_many_outputs |= kind == Kind::Output;
        return;
    }
    counts_.at(static_cast<size_t>(kind))++;
    discoveries.push_back({kind, key, trail.knowledge, trail.moves()});
}

std::optional<Cut> bound_passed_by(const State& state) {
    if (state.printed.size() > most_printed) return Cut::Printing;
    if (thread_count(state.kernel()) > most_threads) return Cut::Threads;
    return std::nullopt;
}

void drop_suspect_conflicts(Effects& effects, bool& is_suspect) {
    if (is_suspect) {
        effects.conflicts.clear();
        effects.learned.sites.clear();
        effects.learned.watched_calls.clear();
        effects.learned.watched_stream_calls.clear();
    }
    is_suspect |= effects.learned.has_choice_points();
}

}  // namespace cutaway::explore
