// Measures how long threads sleep for one another. A mutex, a semaphore, a condition variable, a barrier and a join all
// sleep in the same way, by the system call futex on a word that lies in the object.
#pragma once

#include <map>

#include "inspect/inspector.h"
#include "report/backtrace.h"

namespace cutaway {

struct LockWait {
    std::string lock;      // the variable; empty if it has no name
    std::string function;  // that the program called, such as pthread_mutex_lock
    SourcePlace source;    // of the first call that waited, if that is known
    u64 waits = 0;
    u64 cycles = 0;  // from falling asleep to running again, added up over the threads
};

class WaitLens : public Observer {
public:
    explicit WaitLens(Inspector& inspector) : inspector_(inspector) {}

    std::vector<LockWait> finish() const;  // the longest first

    void on_system_call(const SystemCallEvent& call) override;
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override;
    void on_thread_exit(Pid /*process*/, Pid thread) override { asleep_since_.erase(thread); }
    void on_exec(Pid /*process*/) override { rows_by_word_.clear(); }

private:
    size_t row_for(const SystemCallEvent& call);

    Inspector& inspector_;
    std::map<Pid, u64> asleep_since_;
    std::map<std::pair<Pid, VirtAddr>, size_t> rows_by_word_;
    std::vector<LockWait> rows_;
};

}  // namespace cutaway
