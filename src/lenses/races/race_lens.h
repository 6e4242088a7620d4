// The race detector as a lens; watcher.h says how it works. It needs no other lens, and any run or replay may have it.
//
//     RaceLens races(inspector);
//     lenses.add(races);
//     machine.run(engine, host, lenses);
//     for (const Race& race : races.races()) ...
//
// It must be there before the machine's first step, and must outlive the engine's last run.
#pragma once

#include <memory>

#include "base/verdict.h"
#include "history/history.h"
#include "lenses/races/race.h"

namespace cutaway::races {

class Instrumenter;
class Watcher;

class RaceLens : public RewindableLens {
public:
    // By itself, it watches from the start, so as to know each heap block.
    explicit RaceLens(Inspector& inspector);

    // With a client that knows the blocks, it costs nothing until a second thread starts.
    RaceLens(Inspector& inspector, RaceClient& client);
    ~RaceLens() override;

    const std::vector<Race>& races() const;
    const std::vector<Diagnostic>& warnings() const;  // of orders of locking that could deadlock
    bool has_seen_threads() const;
    std::vector<Gap> gaps() const;  // none unless there were threads

    // Between the machine's runs.
    std::any save() const override;
    void restore(const std::any& saved) override;

    CpuInterests interests() const override;

    void on_system_call(const SystemCallEvent& call) override;
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override;
    void on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) override;
    void on_map(const MappingEvent& mapping) override;
    void on_unmap(const MappingEvent& mapping) override { on_map(mapping); }
    void on_remap(const MappingEvent& from, VirtAddr to) override { on_map({from.process, to, from.size}); }
    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override;
    void on_thread_exit(Pid process, Pid thread) override;
    void on_switch(Pid process, Pid thread) override;
    void on_signal(const SignalEvent& signal) override;

private:
    std::unique_ptr<Watcher> watcher_;
    std::unique_ptr<Instrumenter> instrumenter_;
};

}  // namespace cutaway::races
