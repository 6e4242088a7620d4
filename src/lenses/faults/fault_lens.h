// Watches for crashes and for what Cutaway lacks, and explains each while the evidence is still there.
#pragma once

#include <set>
#include <vector>

#include "lenses/faults/caught_faults.h"

namespace cutaway {

class FaultLens : public Observer {
public:
    explicit FaultLens(Inspector& inspector) : inspector_(inspector) {}

    const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

    // After an instruction that Cutaway lacks, whatever the guest did next would mislead.
    bool wants_stop() const override { return has_met_missing_instruction_; }

    void on_fault(const FaultEvent& fault) override;
    void on_signal(const SignalEvent& signal) override;
    void on_exec(Pid process) override { caught_.forget_process(process); }
    void on_thread_exit(Pid /*process*/, Pid thread) override { caught_.forget_thread(thread); }
    void on_exit(Pid process, ExitStatus status) override;
    void on_missing_system_call(const SystemCallEvent& call) override;

protected:
    virtual bool is_told_by_another_lens(const FaultEvent& /*fault*/) const { return false; }

private:
    bool is_worth_explaining(Pid process);
    void add(HiddenCrash crash);

    Inspector& inspector_;
    CaughtFaults caught_;
    std::vector<Diagnostic> diagnostics_;
    std::set<Pid> explained_;      // processes that are about to end
    std::set<u64> missing_calls_;  // by number
    u64 crashed_children_ = 0;
    bool has_met_missing_instruction_ = false;
};

}  // namespace cutaway
