// What a system call means to the other threads, which a search of schedules must know (see explore/search.cpp).
//
// A call's row names a rule for each of the questions below. A row that names none is safe, and only slower to search,
// unless the call can watch processes.
#pragma once

#include "kernel/step.h"
#include "kernel/types.h"

namespace cutaway::os {

// A thread that is about to make a call.
struct Caller {
    const Kernel& kernel;
    const Thread& thread;
    const Process& process;
    std::array<u64, 6> arguments;
    Assumptions assumptions;
    bool has_library_to_itself = false;  // its process's other threads wait until its call of the C library is over
};

using CallRule = bool (*)(const Caller& caller);

bool in_any_case(const Caller& caller);
bool in_no_case(const Caller& caller);

struct CallRules {
    // No other thread can notice the call or change its result, so it commutes with all that they do.
    CallRule local = in_no_case;

    // The same, for a call that waits: it holds of each try.
    CallRule local_wait = in_no_case;

    // It can tell, or can change, just when another process starts or ends.
    CallRule watches_processes = in_no_case;

    // The C library makes it in the midst of a call, such as sem_post, that other threads see as one instant. That
    // also holds of any call that would be local if the caller were alone, as when getaddrinfo reads /etc/hosts.
    CallRule part_of_library_call = in_no_case;

    CallRule yields = in_no_case;

    // It takes whichever child has news. This rule is asked before the call is made, and sees only its first argument.
    CallRule waits_for_any_child = in_no_case;
};

// No other thread or handler can use the caller's descriptors or its memory map.
bool when_alone(const Caller& caller);

// No guest can change a system file, or the status of a file that is not regular.
bool on_system_file(const Caller& caller);
bool on_fixed_status(const Caller& caller);
bool on_system_path(const Caller& caller);
bool on_fixed_status_at(const Caller& caller);
bool when_reading_system_path(const Caller& caller);

// A search does not tell runs apart by their standard error.
bool on_standard_error(const Caller& caller);

// While the clock waits for every thread, it makes no difference just when one goes to sleep or gets up.
bool when_sleeping_undisturbed(const Caller& caller);

bool when_never_signalled(const Caller& caller);
bool on_unsent_signal(const Caller& caller);

// Unless someone is watching, a process may as well start and end as early as it can: a wait that blocks finds it
// either way, and is offered each child that has ended.
bool when_unwatched(const Caller& caller);
bool when_cloning_unwatched(const Caller& caller);
bool when_exiting_unwatched(const Caller& caller);

}  // namespace cutaway::os
