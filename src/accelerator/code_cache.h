// Owns compiled code: has it made, runs it, joins traces to one another, and turns its counters into costs.
#pragma once

#include "accelerator/accelerator.h"
#include "accelerator/backend.h"
#include "accelerator/host_pages.h"
#include "accelerator/perf_map.h"

namespace cutaway::accelerator {

class CodeCache {
public:
    CodeCache(Context& context, const CodeShape& shape, SoftTlb& soft_tlb, const AcceleratorOptions& options);

    // The new trace takes the place of `withdrawn`, which may be null.
    Trace* compile(LiftedRegion region, Trace* withdrawn);

    // Nothing if the trace cannot run now, as when it is longer than what is left of the budget.
    std::optional<RegionExit> run(const Trace& trace);

    // Keeps every trace that holds one of the breakpoints from running.
    void withdraw_traces_with_breakpoints();

    // Brings the instructions' records up to date.
    void credit_instructions();

    bool is_full() const;
    size_t bookkeeping_size() const { return bookkeeping_size_; }
    void clear();

private:
    RegionExit recover(const Safepoint& safepoint);
    Vector read(const PendingPut& put) const;

    Context& context_;
    decltype(AcceleratorOptions::on_compile) on_compile_;
    size_t capacity_;
    HostPages code_;
    u8* next_code_;
    std::deque<Trace> traces_;
    std::deque<Safepoint> safepoints_;
    size_t exit_counts_used_ = 0;
    size_t bookkeeping_size_ = 0;
    std::unique_ptr<Backend> backend_;
    std::optional<PerfMap> perf_map_;

    // The jump by which compiled code last left, and where it was going.
    u8* unlinked_jump_ = nullptr;
    VirtAddr unlinked_target_;
};

}  // namespace cutaway::accelerator
