// The memory checker as a lens. It gives the engine its instrumenter, and follows what the kernel does to memory,
// processes and threads. The race detector is a lens of its own, which follows this one.
#pragma once

#include <memory>

#include "history/history.h"
#include "lenses/check/checker.h"
#include "lenses/check/explain/check_report.h"
#include "lenses/check/instrument/instrumenter.h"
#include "lenses/check/rules/race_findings.h"
#include "lenses/races/race_lens.h"

namespace cutaway::check {

class CheckLens : public RewindableLens {
public:
    CheckLens(Inspector& inspector, Policy policy);

    // The registers' shadows live in the engine, so it must be named before it runs. The lens must outlive its runs.
    void use_engine(Engine& engine);

    const State& state() const { return checker_.state; }
    Coverage coverage(bool is_built_for_schedule) const;
    const races::RaceLens& races() const { return races_; }
    std::map<size_t, UsedSuppression> used_suppressions() const;  // by their index in the policy
    const std::vector<Suppression>& written_suppressions() const { return checker_.sieve.written(); }

    // Between the machine's runs.
    std::any save() const override;
    void restore(const std::any& saved) override;

    // What the checker thinks of each byte of a range.
    std::vector<ByteState> look_at(Pid process, VirtAddr start, u64 size);

    // Whether a fault is reported as a finding, if it ends its process.
    static bool is_finding(const FaultEvent& fault);

    CpuInterests interests() const override;
    bool wants_stop() const override { return checker_.state.must_stop; }

    void on_system_call(const SystemCallEvent& call) override;
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override;
    void on_page_fault(const PageFaultEvent& /*fault*/) override { checker_.translations.forget(); }
    void on_fault(const FaultEvent& fault) override;
    void on_map(const MappingEvent& mapping) override;
    void on_unmap(const MappingEvent& mapping) override;
    void on_remap(const MappingEvent& from, VirtAddr to) override;
    void on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) override;
    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override;
    void on_thread_exit(Pid process, Pid thread) override;
    void on_exit(Pid process, ExitStatus status) override;
    void on_switch(Pid process, Pid thread) override;
    void on_signal(const SignalEvent& signal) override;
    void on_signal_return(Pid thread) override;

private:
    Pid acting_thread(Pid process) const;
    bool is_execing(Pid process) const;
    bool shares_space(const ShadowThread& thread) const;
    void begin_tally(Pid process);
    void remove_thread(Pid id);
    void report_hidden(std::optional<HiddenCrash> crash);

    mutable Checker checker_;  // saving deselects the thread for a moment
    std::unique_ptr<Instrumenter> instrumenter_;
    RaceFindings race_findings_{checker_};
    races::RaceLens races_;
};

}  // namespace cutaway::check
