// Takes a machine through the segments of a schedule, at compiled speed.
#pragma once

#include "explore/schedule.h"
#include "explore/setup.h"
#include "explore/state.h"
#include "kernel/step.h"

namespace cutaway::explore {

// Tells the engine where code comes from. It has no other interest.
class PlainObserver : public Observer {
public:
    explicit PlainObserver(const Machine& machine) : machine_(machine) {}

    CodeOrigin origin_of(VirtAddr page) const override { return code_origin(machine_.kernel(), running, page); }

    // The engine has stopped, so the machine can be looked at as a whole.
    virtual void on_pause() {}

    Pid running{};  // the process

private:
    const Machine& machine_;
};

class Follower : private os::StepPolicy {
public:
    Follower(Runner& runner, Machine& machine, PlainObserver& observer, std::function<bool()> should_stop);

    // Runs the segment's thread until it has arrived `segment.count` times at its stop, or is not ready, or `last_step`
    // steps have been taken since boot. Returns how many times it arrived.
    u64 follow(const Segment& segment, u64 last_step = ~u64{0});

    // Lets time pass for as long as no thread is ready, unless this segment will do so itself. Says whether it had to.
    bool wait_for_a_thread(const Segment& next);

private:
    std::optional<os::Choice> choose() const override;
    u64 allow(const NextStep& next) override;

    void drain();
    std::vector<VirtAddr> addresses_of(u64 offset) const;

    Runner& runner_;
    Kernel& kernel_;
    PlainObserver& observer_;
    os::Attachment attachment_;
    std::function<bool()> should_stop_;

    // Of the segment that is being followed.
    Segment segment_;
    u64 first_step_ = 0;
    u64 last_step_ = 0;
    u64 arrivals_ = 0;
};

// Of what a run has done so far. A schedule ends in it.
u16 checksum_of(const Printed& printed, const Kernel& kernel);

}  // namespace cutaway::explore
