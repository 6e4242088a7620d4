// What a system call means to the other threads, which a search of schedules must know (see explore/search.cpp).
//
// A call's row names a rule for each of the questions below. A row that names none is safe, and only slower to search,
// unless the call can watch processes, or can reach descriptors that are not among its arguments.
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

// What a call does to the pipe or socket that its first argument names; see kernel/streams.h.
enum class StreamRole : u8 {
    Unknown,  // it may do anything to each descriptor among its arguments
    Opens,
    Accepts,
    Reads,
    Receives,  // with flags, as does the next
    Sends,
    Writes,
    Closes,
    Duplicates,  // and closes its second argument
    Names,
    Exits,
    Reaps,
    Executes,    // so it closes the descriptors that are marked for that
    ReachesAny,  // also those that are not among its arguments
};

struct CallRules {
    // No other thread can notice the call or change its result, so it commutes with all that they do.
    CallRule local = in_no_case;

    // The same, for a call that waits: it holds of each try.
    CallRule local_wait = in_no_case;

    // It can tell, or can change, just when another process starts or ends.
    CallRule watches_processes = in_no_case;
    CallRule watches_threads = in_no_case;  // the same, for one thread of several

    // The C library makes it in the midst of a call, such as sem_post, that other threads see as one instant. That
    // also holds of any call that would be local if the caller were alone, as when getaddrinfo reads /etc/hosts.
    CallRule part_of_library_call = in_no_case;

    CallRule yields = in_no_case;

    // It takes whichever child has news. This rule is asked before the call is made.
    CallRule waits_for_any_child = in_no_case;

    StreamRole on_streams = StreamRole::Unknown;
};

struct SystemCall;

// Null unless the thread's next instruction makes a call, or its last one has just made one.
const SystemCall* coming_call(const Kernel& kernel, Host& host, const Thread& thread);
std::array<u64, 6> coming_arguments(const Thread& thread);

// Whether a signal's handler could start now.
bool is_interruptible(const Process& process, const Thread& thread, const Assumptions& assumptions);

// No other thread or handler can use the caller's descriptors or its memory map.
bool when_alone(const Caller& caller);
bool shares_memory(const Caller& caller);  // with another process

// No guest can change a system file, or the status of a file that is not regular.
bool on_system_file(const Caller& caller);
bool on_fixed_status(const Caller& caller);
bool on_fixed_position(const Caller& caller);  // a pipe or a socket has none
bool on_system_path(const Caller& caller);
bool on_fixed_status_at(const Caller& caller);
bool when_reading_system_path(const Caller& caller);

// /proc shows which processes and threads there are, and whether each has ended.
bool on_process_path(const Caller& caller);
bool on_process_path_at(const Caller& caller);

// A search does not tell runs apart by their standard error, or by what they write to /dev/null.
bool on_unseen_output(const Caller& caller);

// The C library opens sockets for a moment, to ask the system about its network, and no guest is at their other end.
bool on_librarys_socket(const Caller& caller);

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
