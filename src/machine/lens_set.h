// A machine has one observer. This one passes each event on to any number of lenses.
#pragma once

#include <vector>

#include "machine/machine.h"

namespace cutaway {

class LensSet : public Observer {
public:
    explicit LensSet(const Machine& machine) : machine_(machine) {}

    // The lens must outlive the run, and its interests must not change.
    void add(Observer& lens);

    CpuInterests interests() const override;
    CodeOrigin origin_of(VirtAddr page) const override { return code_origin(machine_.kernel(), running_, page); }
    bool wants_stop() const override;

    // The CPU's events come very often, so each goes only to the lenses that asked for it.
    void on_instruction(VirtAddr address, unsigned length) override {
        tell(of_instructions_, &Observer::on_instruction, address, length);
    }
    void on_access(const DataAccess& access) override { tell(of_accesses_, &Observer::on_access, access); }
    void on_call(VirtAddr site, VirtAddr target, VirtAddr stack) override {
        tell(of_calls_, &Observer::on_call, site, target, stack);
    }
    void on_return(VirtAddr target, VirtAddr stack) override { tell(of_calls_, &Observer::on_return, target, stack); }

    void on_breakpoint(VirtAddr address) override { tell(followers_, &Observer::on_breakpoint, address); }

    void on_switch(Pid process, Pid /*thread*/) override { running_ = process; }

private:
    using Lenses = std::vector<Observer*>;

    template <typename Event, typename... Arguments>
    static void tell(const Lenses& lenses, Event event, const Arguments&... arguments) {
        for (Observer* lens : lenses) {
            (lens->*event)(arguments...);
        }
    }

    const Machine& machine_;
    Pid running_ = first_pid;
    Lenses of_calls_;
    Lenses of_instructions_;
    Lenses of_accesses_;
};

}  // namespace cutaway
