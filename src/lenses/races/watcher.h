// The race detector finds accesses that no synchronisation orders, in one run. Its folders are:
//
//     model/       vector clocks, the history of accesses, and the graph of locks; it knows nothing of the machine
//     instrument/  reads the guest's code, and adds the common cases to its IR
//     rules/       says what the guest's instructions, its libraries and the kernel mean to the model
//
// A Watcher ties these together. The rules are functions on it, and work on its selected thread.
#pragma once

#include "inspect/memory_reader.h"
#include "lenses/races/state.h"

namespace cutaway::races {

class Watcher {
public:
    Watcher(Inspector& inspector, RaceClient* client) : inspector(inspector), client(client) {}

    // Lays the thread's things out on the bench. If there is no such thread, none is selected.
    void select_thread(Pid id);
    bool has_thread() const { return thread_ != nullptr; }
    Thread& thread() const { return *thread_; }
    Process& process() const { return *process_; }
    Detector& detector() const { return process_->detector; }
    ThreadLog& log() const { return process_->logs[thread_->index]; }
    ContextId context() const { return place_in(bench.context).context; }

    // For whenever the selected thread's clock may have ticked.
    void update_epoch() { bench.epoch = stamp_of(detector().epoch_of(thread_->index)); }

    void acquire(const VectorClock& from) const { detector().acquire(thread_->index, from); }
    void release(VectorClock& into) const { detector().release(thread_->index, into); }

    // These are for the running thread, while instrumented code calls out.
    MemoryReader reader(VirtAddr address);
    u64 argument(unsigned index);

    Inspector& inspector;
    RaceClient* const client;
    CodeTable code{inspector};
    Workbench bench;
    CallTree calls{bench.recent_calls};
    State state;

    // Of the event being handled.
    u64 now = 0;
    const CpuState* registers = nullptr;  // only the general ones are up to date; null for an event of the kernel
    std::vector<Conflict> conflicts;

private:
    Thread* thread_ = nullptr;
    Process* process_ = nullptr;
    Translations translations_;
};

}  // namespace cutaway::races
