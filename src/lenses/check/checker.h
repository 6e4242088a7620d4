// `cutaway check` finds memory errors by dynamic binary instrumentation, as Valgrind's Memcheck does. Its folders are:
//
//     source/      compiles sources with checks of their own, and takes notes on them with clang
//     instrument/  reads the guest's code, and adds the common case of each check to its IR
//     shadow/      what is known of each byte, register, object and thread
//     rules/       decides what is an error, when instrumented code or the kernel asks
//     explain/     puts an error into words
//     ci/          suppressions, and the reports that other programs read
//
// A Checker ties these together. The rules are functions on it, and work on its selected thread.
#pragma once

#include <map>

#include "inspect/memory_reader.h"
#include "inspect/thread_scope.h"
#include "lenses/check/ci/sieve.h"
#include "lenses/check/ci/tally.h"
#include "lenses/check/rules/finding_log.h"
#include "lenses/check/rules/omissions.h"
#include "lenses/check/shadow/shadow_space.h"
#include "lenses/check/shadow/shadow_thread.h"
#include "lenses/faults/caught_faults.h"

namespace cutaway::check {

// All that goes back and forth in time with the machine. It may be copied only while no thread is selected.
struct State {
    std::map<Pid, ShadowThread> threads;
    std::map<u32, ShadowSpace> spaces;
    u32 last_space = 0;
    Pid running{};
    OriginTable origins;

    FindingLog findings;
    HeapSummary heap;
    std::map<Pid, ProcessTally> tallies;
    Omissions omissions;
    u64 crashes = 0;
    CaughtFaults caught_faults;
    std::optional<u64> last_violation_time;
    std::optional<u64> last_screening_time;
    bool must_stop = false;
};

class Checker {
public:
    Checker(Inspector& inspector, Policy policy) : inspector(inspector), code(inspector), policy(std::move(policy)) {}

    // Loads the thread's shadows into the cache and the engine's slots. If there is no such thread, none is selected.
    void select_thread(Pid id);
    bool has_thread() const { return thread_ != nullptr; }
    ShadowThread& thread() const { return *thread_; }
    CallStack& calls() const { return thread_->calls; }
    ShadowSpace& space() const { return *space_; }

    // An access to the heap without a tag is checked by its address, unless the allocator itself makes it. This must be
    // called whenever the heap grows, and whenever the thread enters or leaves the allocator.
    void update_untagged_bounds();
    const Object* find_object(Tag tag) const;

    Inspector& inspector;
    CodeMap code;
    ShadowCache cache;
    mutable Translations translations;
    ShadowRegisters registers{*this};
    State state;
    const Policy policy;
    Sieve sieve{policy, code};
    u64 now = 0;  // the time stamp counter, at the event being handled

private:
    ShadowThread* thread_ = nullptr;
    ShadowSpace* space_ = nullptr;
};

}  // namespace cutaway::check
