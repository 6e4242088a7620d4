// What a search has found so far, by whichever means. Each thing is noted once, with the moves that lead to it.
#pragma once

#include <set>
#include <unordered_set>

#include "explore/bounds.h"
#include "explore/choices.h"

namespace cutaway::explore {

struct SearchOptions {
    Bounds bounds;
    Rules rules;
    std::optional<std::string> wanted;  // look only for this output

    // Whether a conflict that the next move from this state shows is the program's mistake.
    std::function<bool(const State& before, const Conflict& conflict)> is_race;
    std::function<bool(const State& before, const Incident& jump)> is_unsafe_call;
};

// Something that can happen, and the moves from the end of the prefix that make it happen.
struct Discovery {
    enum class Kind : u8 { Output, Exit, Deadlock, Spin, Race, Incident };

    Kind kind = Kind::Output;
    u64 key = 0;
    std::shared_ptr<const Knowledge> knowledge;
    std::vector<Move> moves;
    std::optional<Incident> in_prefix;
    bool needs_buffer = false;  // a complete search without store buffers did not find it
};

// The keys of the discoveries of this kind that a move with these effects, which led to this state, amounts to.
std::vector<u64> keys_of(Discovery::Kind kind, const State& state, const Effects& effects);

// The way to a state. Its moves are listed only if something new is found there.
struct Trail {
    std::shared_ptr<const Knowledge> knowledge;
    std::function<std::vector<Move>()> moves;
};

class Findings {
public:
    explicit Findings(const SearchOptions& options) : options_(options) {}

    void note_prefix(const Prefix& prefix, const std::shared_ptr<const Knowledge>& knowledge);

    // Workers may call these two at once, while nothing is being noted.
    void drop_seen(Effects& effects) const;
    bool is_unwanted(const State& state) const;

    // The trail includes the move. `before` is needed only if the effects have a conflict or an incident.
    void note_effects(const State* before, const Effects& effects, const Trail& trail);
    void note_state(const State& state, const Trail& trail);
    void add(const Findings& others);
    void discover(Discovery::Kind kind, u64 key, const Trail& trail);

    bool has(Discovery::Kind kind, u64 key) const { return seen_.contains(digest_of(kind, key)); }
    bool has_room_for(Discovery::Kind kind) const;
    u64 count(Discovery::Kind kind) const { return counts_.at(static_cast<size_t>(kind)); }
    bool is_over() const { return has_too_many_outputs || has_found_wanted_; }

    std::vector<Discovery> discoveries;
    bool has_too_many_outputs = false;

private:
    bool matters(const State& before, const Incident& incident) const {
        return incident.kind != Incident::Kind::HandlerJump || options_.is_unsafe_call(before, incident);
    }

    const SearchOptions& options_;
    std::unordered_set<u64> seen_;
    std::array<u64, 6> counts_{};
    bool has_found_wanted_ = false;
};

// The bound on a single run that this state has passed, if any.
std::optional<Cut> bound_passed_by(const State& state);

// A move may run past a choice that was not yet known, such as that of taking a lock. The synchronisation there goes
// unseen, so the conflicts of later moves may not be real ones. This drops them, and keeps `is_suspect` up to date.
void drop_suspect_conflicts(Effects& effects, bool& is_suspect);

}  // namespace cutaway::explore
