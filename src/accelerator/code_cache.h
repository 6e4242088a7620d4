// Owns compiled code: has it made, runs it, joins traces to one another, and turns its counters into costs.
#pragma once

#include <utility>

#include "accelerator/backend.h"

namespace cutaway::accelerator {

class CodeCache {
public:
    CodeCache(Context& context, const CodeShape& shape, SoftTlb& soft_tlb, const AcceleratorOptions& options);

    // The arena is the one that holds the blocks.
    void reset(Arena& blocks_arena);

    bool reach(u8* flat_window) { return backend_->reach(flat_window); }
    Trace* compile(LiftedTrace& lifted);

    // The jumps that lead to the old trace lead to the optimized one from now on.
    void supersede(Trace& old, Trace& optimized);

    // Runs the trace, and others after it until about the time `until`. It returns false if the trace cannot run now,
    // as when it is longer than what is left of the budget. `from` is the jump that has just led here, if any.
    bool run(const Block& head, Trace& trace, Link* from, u64 until, RegionExit& exit);

    // The jump by which compiled code has just left, if any.
    Link* take_last_link() { return std::exchange(last_link_, nullptr); }

    // Keeps every trace that holds one of the breakpoints from running.
    void withdraw_traces_with_breakpoints();

    // Brings the blocks' counts up to date.
    void credit_blocks();

    bool is_full() const { return is_full_; }
    size_t bookkeeping_size() const { return arena_.size(); }

private:
    void withdraw(Trace& trace);
    void connect(Link& link, const Block& head, Trace& trace);
    void credit(const Trace& trace, Progress progress, VirtAddr next, u64 times);
    RegionExit recover(const Safepoint& safepoint);
    Vector read(Place place) const;

    Context& context_;
    const CodeShape& shape_;
    SoftTlb& soft_tlb_;
    size_t capacity_;
    Arena arena_;
    Arena* blocks_arena_ = nullptr;
    std::vector<Trace*> traces_;
    size_t exit_counts_used_ = 0;
    bool is_full_ = false;
    bool must_interpret_ = false;  // the next block, since compiled code has just given up there
    std::unique_ptr<Backend> backend_;
    Link* last_link_ = nullptr;
};

}  // namespace cutaway::accelerator
