// What a system call does to pipes and connected sockets, which are both called streams here. A search of schedules
// must know it, since calls on different streams commute (see explore/stream_order.h). The end of a process counts
// among these calls, since it closes its streams, and so does the wait that reaps it.
#pragma once

#include "kernel/step.h"

namespace cutaway::os {

struct StreamUse {
    enum class Kind : u8 {
        // These are plain: each either succeeds whole or goes to sleep, and nothing can interrupt it.
        Open,        // it makes a new socket
        Accept,      // a connection is waiting
        Sleep,       // there is nothing to read or accept yet
        Read,        // it gets all that it asks for, or all that will ever come
        ShortRead,   // it would get more if the next write came first
        FirstWrite,  // to a stream that is empty
        Exit,        // of a process with one thread and no children, that sends no signal
        Reap,        // of one given child
        Close,

        // These always need a choice.
        LaterWrite,  // behind bytes that have not been read
        Name,        // it needs only its own end, as dup2 and getsockname do
        Other,       // it may depend on anything that happens at either end
        OnAny,       // the same, for every stream, as with poll
    };

    Kind kind = Kind::Other;
    Pid process{};
    i32 descriptor = 0;
    u64 end = 0;        // a number that no other end of a stream has had
    u64 other_end = 0;  // 0 if a socket has none

    bool is_at_end_of_file = false;  // of a read
    bool is_last = false;            // of a close: no other process has the same open file
    bool has_address = false;        // of a close: whoever connects or binds can tell when the last one is made

    bool changes_descriptors() const { return kind == Kind::Open || kind == Kind::Accept || kind == Kind::Close; }
    bool is_of_process() const { return kind == Kind::Exit || kind == Kind::Reap; }
    bool is_plain() const { return kind < Kind::LaterWrite && !has_address; }
};

// The thread's next step, if that is a plain call on a stream.
std::optional<StreamUse> coming_stream_use(const Kernel& kernel, Host& host, Pid thread,
                                           const Assumptions& assumptions);

struct StreamEffects {
    std::vector<StreamUse> uses;
    bool opens_stream = false;        // its result is then the descriptor
    bool has_bad_descriptor = false;  // one that another thread may have closed, or may yet open
};

// For a thread that is in a system call.
StreamEffects stream_effects_of_call(const Kernel& kernel, Pid thread, const Assumptions& assumptions);

// The use that has just made this descriptor.
StreamUse opening_of(const Kernel& kernel, Pid process, i32 descriptor);

// What the end of the process does. These are no process's own, since none of its threads is left to notice them.
std::vector<StreamUse> closings_at_exit(const Kernel& kernel, Pid process);

}  // namespace cutaway::os
