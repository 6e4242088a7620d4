// Tries every order of moves, and goes on from each state only once. search.cpp tells the idea.
#pragma once

#include <set>

#include "explore/bounds.h"
#include "explore/mover.h"
#include "explore/worker_pool.h"

namespace cutaway::explore {

struct SearchOptions {
    Bounds bounds;
    bool clock_waits = false;           // time passes only while every thread is blocked or spinning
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
};

// The keys of the discoveries of this kind that a move with these effects, which led to this state, amounts to.
std::vector<u64> keys_of(Discovery::Kind kind, const State& state, const Effects& effects);

struct SearchResult {
    std::vector<Discovery> discoveries;
    std::set<Cut> cuts;
    u64 states = 0;                          // of all rounds
    std::optional<u64> preemptions_covered;  // every schedule with up to this many was tried
};

SearchResult search(const Prefix& prefix, const SearchOptions& options, std::span<Mover> movers, WorkerPool& pool,
                    Watchdog& watchdog);

// A missing last newline is forgiven.
bool is_wanted(std::string_view wanted, std::string_view printed);

}  // namespace cutaway::explore
