// Everything that a program can do, over all schedules of its processes, threads and signals.
#pragma once

#include "base/verdict.h"
#include "explore/races.h"

namespace cutaway::explore {

struct ExploreOptions {
    Bounds bounds;
    size_t jobs = 0;  // 0 for one on each core
    bool clock_waits = false;
    MemoryModel memory_model = MemoryModel::TotalStoreOrder;
    bool makes_early_calls = true;  // without them the search is larger, and finds the same
    std::optional<std::string> wanted;
    OnProgress on_progress;
    FileReader read_source = read_regular_file;
};

// A way to make something happen.
struct Witness {
    std::string schedule;
    std::string printed;  // by its end
    std::string errors;   // the end of its standard error, if it has a story
    Story story;          // empty for an output that comes after very many others

    // Whether it is known that no schedule has this outcome without a store buffer. If so, a search may have shown
    // that an mfence after each of these stores forbids it, or, if the list is empty, that no fences do.
    bool needs_buffer = false;
    std::optional<std::vector<StackFrame>> fences;
};

struct Ending {
    ExitStatus exit;  // of the first process
    Witness witness;
};

struct Problem {
    std::vector<Diagnostic> diagnostics;
    Witness witness;
};

struct FailedStart {
    std::string program;
    bool is_in_prefix = false;  // so that every run ends there
    Witness witness;
};

struct FoundRace {
    Race race;
    Witness witness;
};

struct Exploration {
    std::string program;
    bool has_terminal_output = false;
    bool clock_waits = false;
    MemoryModel memory_model = MemoryModel::TotalStoreOrder;
    std::optional<std::string> wanted;

    std::vector<Ending> outputs;  // in order of their text
    std::vector<Ending> exits;
    std::vector<Problem> hangs;
    std::vector<Problem> crashes;
    std::vector<FoundRace> races;
    std::vector<Problem> warnings;
    std::vector<FailedStart> failed_starts;
    std::set<std::string> with_untyped_flags;  // programs whose handlers share what may or may not be a sig_atomic_t

    Bounds bounds;
    std::set<Cut> cuts;
    std::optional<u64> preemptions_covered;
    bool has_covered_unbuffered = false;  // every schedule in which no store is held
    bool has_skipped_buffers = false;     // the search never got to those in which one is
    bool has_used_symmetry = false;
    u64 states = 0;
    u64 random_runs = 0;                  // that came to their end
    std::optional<u64> runs_with_orders;  // in which the orders of atomic operations were checked, if it has any
    bool has_unknown_orders = false;      // some threaded code has no marks

    bool is_complete() const { return cuts.empty() && failed_starts.empty(); }
    bool has_all_outputs() const { return is_complete() && !races_within_instruction(); }
    bool races_within_instruction() const;
    bool has_faults() const { return !hangs.empty() || !crashes.empty() || !races.empty(); }
    bool has_never_started() const { return !failed_starts.empty() && failed_starts[0].is_in_prefix && !has_faults(); }
    Coverage coverage() const;
    Verdict verdict() const { return coverage().verdict(has_faults()); }
};

// Throws an Error if the program cannot be run.
Exploration explore(const Setup& setup, const ExploreOptions& options);

}  // namespace cutaway::explore
