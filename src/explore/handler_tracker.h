// Follows a thread into and out of its signal handlers.
//
// A handler can race with the code that it interrupts, as if it were another thread. So the interrupted code's
// footprint is kept while the handler runs, and the handler's accesses are compared with it.
#pragma once

#include "explore/conflicts.h"
#include "explore/state.h"

namespace cutaway::explore {

class HandlerTracker {
public:
    HandlerTracker(const Kernel& kernel, Pid thread, std::vector<RunningHandler>& handlers, AccessLog& log,
                   ConflictFinder& conflicts)
        : kernel_(kernel), thread_(thread), handlers_(handlers), log_(log), conflicts_(conflicts) {}

    bool is_in_handler() const { return !handlers_.empty(); }

    // The kernel has just pushed the handler's frame. `interrupted` is what the thread touched in its last move.
    void enter(int signal, std::vector<WordAccess> interrupted);

    // The handler has made the call sigreturn.
    void leave(bool shares_memory);

    // Notices the handlers that the last instruction has left by longjmp, and says whether there were any.
    bool notice_longjmp();

private:
    bool has_left(const RunningHandler& handler) const;
    void log_again(const Footprint& footprint);

    const Kernel& kernel_;
    Pid thread_;
    std::vector<RunningHandler>& handlers_;
    AccessLog& log_;
    ConflictFinder& conflicts_;
};

}  // namespace cutaway::explore
