// Takes a machine through the legs of a schedule, at compiled speed.
#pragma once

#include "explore/schedule.h"
#include "explore/setup.h"
#include "explore/state.h"
#include "kernel/run.h"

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

class Walker {
public:
    Walker(Rig& rig, Machine& machine, PlainObserver& observer, std::function<bool()> should_stop);

    // Runs the leg's thread until it has arrived `leg.count` times at the leg's stop, or is not ready, or `last_step`
    // steps have been taken since boot. Returns how many times it arrived.
    u64 walk(const Leg& leg, u64 last_step = ~u64{0});

    // Lets time pass for as long as no thread is ready. It says whether it had to.
    bool wait_for_a_thread();

private:
    std::vector<VirtAddr> addresses_of(u64 offset, const os::Thread& thread) const;

    Rig& rig_;
    Kernel& kernel_;
    PlainObserver& observer_;
    os::Attachment attachment_;
    std::function<bool()> should_stop_;
};

u16 seal_of(const Printed& printed, const Kernel& kernel);

}  // namespace cutaway::explore
