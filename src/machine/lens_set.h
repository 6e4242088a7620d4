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

    void on_instruction(VirtAddr address, unsigned length) override {
        tell(of_instructions_, &Observer::on_instruction, address, length);
    }
    void on_access(const DataAccess& access) override { tell(of_accesses_, &Observer::on_access, access); }
    void on_call(VirtAddr site, VirtAddr target, VirtAddr stack) override {
        tell(of_calls_, &Observer::on_call, site, target, stack);
    }
    void on_return(VirtAddr target, VirtAddr stack) override { tell(of_calls_, &Observer::on_return, target, stack); }

    void on_breakpoint(VirtAddr address) override { tell(all_, &Observer::on_breakpoint, address); }

    void on_system_call(const SystemCallEvent& call) override { tell(all_, &Observer::on_system_call, call); }
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override {
        tell(all_, &Observer::on_system_call_result, call, result);
    }
    void on_missing_system_call(const SystemCallEvent& call) override {
        tell(all_, &Observer::on_missing_system_call, call);
    }

    void on_page_fault(const PageFaultEvent& fault) override { tell(all_, &Observer::on_page_fault, fault); }
    void on_fault(const FaultEvent& fault) override { tell(all_, &Observer::on_fault, fault); }
    void on_map(const MappingEvent& mapping) override { tell(all_, &Observer::on_map, mapping); }
    void on_unmap(const MappingEvent& mapping) override { tell(all_, &Observer::on_unmap, mapping); }
    void on_remap(const MappingEvent& from, VirtAddr to) override { tell(all_, &Observer::on_remap, from, to); }
    void on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) override {
        tell(all_, &Observer::on_kernel_access, process, address, size, access);
    }

    void on_fork(const ForkEvent& fork) override { tell(all_, &Observer::on_fork, fork); }
    void on_exec(Pid process) override { tell(all_, &Observer::on_exec, process); }
    void on_thread_exit(Pid process, Pid thread) override { tell(all_, &Observer::on_thread_exit, process, thread); }
    void on_exit(Pid process, ExitStatus status) override { tell(all_, &Observer::on_exit, process, status); }
    void on_reap(Pid parent, Pid child) override { tell(all_, &Observer::on_reap, parent, child); }
    void on_switch(Pid process, Pid thread) override {
        running_ = process;
        tell(all_, &Observer::on_switch, process, thread);
    }

    void on_signal(const SignalEvent& signal) override { tell(all_, &Observer::on_signal, signal); }
    void on_signal_return(Pid thread) override { tell(all_, &Observer::on_signal_return, thread); }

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
    Lenses all_;
    Lenses of_calls_;
    Lenses of_instructions_;
    Lenses of_accesses_;
};

}  // namespace cutaway
