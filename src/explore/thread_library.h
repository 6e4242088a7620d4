// The few functions of the C library whose meaning the search knows. They still run as they are. Knowing them only
// spares the search some orders: those in which a thread starts to wait, and those that early_calls.h and twins.h tell
// of.
#pragma once

#include <map>
#include <optional>

#include "kernel/inspect.h"

namespace cutaway {
class Inspector;
}

namespace cutaway::explore {

struct LibraryCall {
    enum class Kind : u8 { Lock, Unlock, Wait, Post, Create, Join, End, Cancel, Initialise, Other };

    Kind kind = Kind::Lock;
    VirtAddr object;            // the mutex, the semaphore, or the pthread_t of the thread that is joined or ends
    bool takes_result = false;  // of a join

    auto operator<=>(const LibraryCall&) const = default;
};

// What pthread_create was given.
struct ThreadStart {
    VirtAddr function;
    u64 argument = 0;
};

class ThreadLibrary {
public:
    ThreadLibrary() = default;

    // Finds the functions in the first process. A program that is linked statically has none.
    ThreadLibrary(Inspector& inspector, Host& host);

    std::vector<VirtAddr> entry_points() const;
    bool has_entry_point(const Kernel& kernel, Pid process, VirtAddr address) const;

    // The call whose first instruction the thread is about to run.
    std::optional<LibraryCall> coming_call(const Kernel& kernel, Host& host, Pid thread) const;

    // Nothing unless pthread_create has started the thread.
    std::optional<ThreadStart> start_of(const Kernel& kernel, Host& host, Pid thread) const;

    // These two begin no choice. The search only notes them, to learn whether a thread knows who it is.
    VirtAddr pthread_self() const { return pthread_self_; }
    VirtAddr pthread_detach() const { return pthread_detach_; }

    // pthread_detach reads flags that the thread sets at each system call, but only to see whether it has ended. Which
    // of the two comes first decides no more than who frees its stack.
    bool is_in_detach(VirtAddr site) const { return site - pthread_detach_ < detach_size_; }

    bool operator==(const ThreadLibrary&) const = default;

private:
    struct Function {
        LibraryCall::Kind kind = LibraryCall::Kind::Lock;
        CodeOrigin origin;  // another program may have other code at the same address

        bool operator==(const Function&) const = default;
    };

    std::map<VirtAddr, Function> functions_;
    u32 start_offset_ = 0;  // of the function, in the library's record of a thread; the argument follows it
    VirtAddr pthread_self_;
    VirtAddr pthread_detach_;
    u64 detach_size_ = 0;
};

// Whether the call could only put the thread to sleep now.
bool would_wait(const Kernel& kernel, Host& host, Pid thread, const LibraryCall& call);

}  // namespace cutaway::explore
