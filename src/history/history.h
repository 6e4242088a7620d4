// A run of a machine in which every moment can be visited, in any order.
//
// The machine is deterministic, so a moment is reached by running on from an earlier snapshot. The first time that a
// step is taken it talks to the real host; after that a journal answers, and nothing is written or printed twice.
#pragma once

#include <any>
#include <deque>
#include <memory>

#include "history/stops.h"
#include "machine/machine.h"

namespace cutaway {

class Journal;

struct HistoryOptions {
    EngineOptions engine;
    u64 max_instructions = ~u64{0};
    u64 snapshot_bytes = 512 << 20;  // beyond this, snapshots are thinned
    u64 log_bytes = 384 << 20;       // for the journal, events and output; beyond this, the run cannot go on

    // For when nobody waits for a seek: the snapshots get only as much memory as suits the guest's size.
    bool is_thrifty = false;
};

// A lens whose state goes back and forth with the machine's. Each snapshot saves it, so that should be cheap.
class RewindableLens : public Observer {
public:
    virtual std::any save() const = 0;
    virtual void restore(const std::any& saved) = 0;

    // The steps from `start` on are about to be taken with this engine. A history has more than one.
    virtual void before_steps(Moment /*start*/, Engine& /*engine*/) {}
};

class History {
public:
    // Loads the program, or throws an Error. The host must outlive the history.
    History(const MachineOptions& machine, const Launch& launch, Host& host, const HistoryOptions& options = {});
    ~History();

    // Only before the first move. The lens must outlive the history's moves.
    void add_lens(RewindableLens& lens);

    // Always the same two objects, so an Inspector can keep them. The host answers as it did at this moment.
    const Machine& machine() const;
    Host& host();

    Moment now() const;
    NextStep next_step() const;

    // The furthest moment that has been reached, and what happened up to it, in order.
    Moment frontier() const;
    const std::deque<Event>& events() const;
    const std::string& output() const;  // standard output and error, and the terminal's echo

    // Beyond the frontier these run the program on, so seek(end_of_time) runs it to its end.
    Arrival seek(Moment moment, const ShouldPause& should_pause = {});
    Arrival run(Direction direction, const Stops& stops, const ShouldPause& should_pause = {});

    // Goes forwards to `until`, showing the steps to an observer that is not rewound.
    Arrival observe(Moment until, Observer& observer, const ShouldPause& should_pause = {});

    // Changes the machine at this moment, and drops the future; see kernel/edits.h. Going back and then forwards again
    // makes the same change again.
    using Edit = std::function<void(Kernel&)>;
    void edit(Edit change);

    // A recording can go only as far as the first edit.
    std::optional<u64> instructions_before_edits() const;
    Journal& journal();

    // For a caller that is about to come back to this moment several times.
    void keep_snapshot();

    size_t snapshot_count() const;
    u64 bytes_used() const;

private:
    class Timeline;
    std::unique_ptr<Timeline> timeline_;
};

}  // namespace cutaway
