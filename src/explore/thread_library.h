// The few functions of the C library whose meaning the search knows. They still run as they are. Knowing them only
// spares the search some orders: those in which a thread starts to wait, and those that early_calls.h tells of.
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
    VirtAddr object;  // the mutex, the semaphore, or the pthread_t of the thread that is joined or ends

    auto operator<=>(const LibraryCall&) const = default;
};

class ThreadLibrary {
public:
    ThreadLibrary() = default;

    // Finds the functions in the first process. A program that is linked statically has none.
    explicit ThreadLibrary(Inspector& inspector);

    std::vector<VirtAddr> entry_points() const;
    bool has_entry_point(const Kernel& kernel, Pid process, VirtAddr address) const;

    // The call whose first instruction the thread is about to run.
    std::optional<LibraryCall> coming_call(const Kernel& kernel, Host& host, Pid thread) const;

    bool operator==(const ThreadLibrary&) const = default;

private:
    struct Function {
        LibraryCall::Kind kind = LibraryCall::Kind::Lock;
        CodeOrigin origin;  // another program may have other code at the same address

        bool operator==(const Function&) const = default;
    };

    std::map<VirtAddr, Function> functions_;
};

// Whether the call could only put the thread to sleep now.
bool would_wait(const Kernel& kernel, Host& host, Pid thread, const LibraryCall& call);

}  // namespace cutaway::explore
