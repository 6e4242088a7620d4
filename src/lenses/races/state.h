// All that the race detector has learnt of a run. It goes back and forth in time with the machine.
#pragma once

#include <set>

#include "lenses/races/instrument/atomic_marks.h"
#include "lenses/races/instrument/instrumenter.h"
#include "lenses/races/model/detector.h"
#include "lenses/races/model/thread_log.h"
#include "lenses/races/race.h"

namespace cutaway::races {

// All who arrive in one round learn of one another. The round is over when the first of them leaves, though the others
// may leave much later, when that one has already arrived for the next.
struct Barrier {
    VectorClock arrived;
    VectorClock passed;  // as `arrived` was at the end of the last round
    u64 round = 0;
};

// Whatever synchronises at an address: a lock, a semaphore, a barrier, or the control of pthread_once.
struct SyncObject {
    VectorClock released;
    VectorClock released_by_readers;
    Barrier barrier;
    LockId lock{};
    bool is_done = false;  // pthread_once has run its function
};

// The threads that run one parallel region of OpenMP.
struct Team {
    VirtAddr function;  // zero until it is known
    VirtAddr data;
    VectorClock started;
    Barrier barrier;
    VectorClock posted;  // by an ordered section, or by a single that copies its result out
    VectorClock tasks_made;
    VectorClock tasks_done;
    bool has_dependent_tasks = false;
};

// A clause of a contract, with what the arguments of one call say.
struct PromisedUse {
    Clause clause;
    VirtAddr address;
    u64 size = 0;
    bool is_assignment = false;  // it counts towards the result of scanf
};

// A call whose return matters.
struct PendingCall {
    enum class Kind : u8 { Sync, Allocator, Io, Contract, TeamFunction, Task };

    Kind kind = Kind::Sync;
    size_t depth = 0;
    Place place;
    const SyncFunction* sync = nullptr;
    VirtAddr object;  // or the buffer; zero if the call began before it could be watched
    u64 number = 0;   // a size, a barrier's round, or a team
    std::vector<PromisedUse> promised;
};

// What a mark has announced; see atomic_marks.h.
struct AnnouncedAtomic {
    AtomicMark::Kind kind = AtomicMark::Kind::Load;
    VirtAddr address;
    MemoryOrder order = MemoryOrder::Relaxed;
    MemoryOrder failure_order = MemoryOrder::Relaxed;
};

struct Thread {
    Pid id{};
    Pid process{};
    CpuMode mode = CpuMode::Bits64;
    ThreadIndex index = 0;
    CallStack calls;
    Stamp context = 0;  // while it is not selected
    std::vector<PendingCall> pending;
    std::optional<AnnouncedAtomic> announced;
    std::vector<u64> teams;                 // innermost last
    bool is_moving_data = false;            // in a system call whose accesses count as its own
    std::vector<MemoryUse> filled_buffers;  // by that call, so far
};

struct Process {
    struct Block {
        u64 size = 0;
        Place allocation;
    };

    Detector detector;
    std::vector<ThreadLog> logs;  // by ThreadIndex
    std::map<VirtAddr, SyncObject> objects;
    std::map<VirtAddr, VectorClock> ended_threads;  // by their pthread_t
    std::map<u64, VectorClock> channels;            // see rules/channels.cpp
    std::map<u64, Team> teams;
    std::map<VirtAddr, Block> blocks;  // only without a RaceClient
    LockOrder lock_order;
    u32 last_lock = 0;
    u64 last_team = 0;
};

// A line of the user's source, or a function where that is not known.
using Line = std::pair<std::string, u64>;

struct State {
    bool is_watching = false;
    std::set<std::string> threaded_programs;  // their paths
    Pid running{};
    std::map<Pid, Thread> threads;
    std::map<Pid, Process> processes;

    std::vector<Race> races;
    std::vector<Diagnostic> warnings;
    std::map<std::pair<Place, Place>, bool> judged;  // whether the two accesses were atomic after all
    std::map<SiteId, bool> plain_loads;              // see rules/unmarked_atomics.cpp
    std::set<std::pair<Line, Line>> racing_lines;
    std::set<std::vector<Line>> cycles;

    // The limits that it met in processes that have ended.
    bool has_forgotten = false;
    bool has_missed_lock_orders = false;
};

}  // namespace cutaway::races
