// The functions through which threads synchronise. They are judged by what their standards promise, and not by their
// instructions. The locks inside printf and malloc promise nothing to a program, and would only hide its races.
#pragma once

#include <string_view>

#include "base/types.h"

namespace cutaway::races {

struct SyncFunction {
    enum class Action : u8 {
        Lock,
        TryLock,  // it gives up in time, so it is in no deadlock
        ReadLock,
        TryReadLock,
        Unlock,
        WaitOnCondition,
        Post,
        Wait,
        Barrier,
        Once,
        Join,
        Reset,  // it makes or destroys its object

        // The calls that gcc makes of OpenMP's directives.
        Parallel,
        TeamBarrier,
        TeamPost,
        TeamWait,
        Task,
        TaskLoop,
        TaskWait,
    };

    // What it works on. OpenMP has one lock for all unnamed critical sections, and one for awkward atomic updates.
    enum class Object : u8 { FirstArgument, SecondArgument, CriticalSection, AtomicSection };
    enum class Success : u8 { Zero, NotZero, Always };

    std::string_view name;
    Action action = Action::Lock;
    Success success = Success::Zero;
    Object object = Object::FirstArgument;

    bool is_openmp() const { return action >= Action::Parallel; }
};

// Null for other functions. Aliases such as "__pthread_mutex_lock" count.
const SyncFunction* find_sync_function(std::string_view linker_name);

}  // namespace cutaway::races
