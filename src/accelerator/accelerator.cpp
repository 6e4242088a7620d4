#include "accelerator/accelerator.h"

#include "accelerator/code_cache.h"
#include "accelerator/decode_cache.h"
#include "accelerator/huge_page_gauge.h"
#include "accelerator/trace_selection.h"

namespace cutaway::accelerator {
namespace {

// Blocks and the descriptions of traces may take this many times the size of the compiled code.
constexpr u64 bookkeeping_ratio = 3;

class TracingAccelerator final : public Accelerator {
public:
    explicit TracingAccelerator(const AcceleratorOptions& options) : options_(options) {}

    interpreter::RunState& state() override { return context_.state; }
    interpreter::MemoryPort& memory() override { return soft_tlb_; }
    x86::Decoder& decoder() override { return decoder_; }

    void reset(BlockCache& blocks, const CodeAssumptions& assumptions) override {
        blocks_ = &blocks;
        u8* const window = shape_.flat_window;
        shape_ = CodeShape(assumptions);
        shape_.flat_window = window;
        traces_.clear();
        soft_tlb_.reset(blocks);
        code_.reset(blocks.arena());
    }

    bool is_full() const override {
        return bookkeeping_size() > bookkeeping_ratio * options_.code_cache_size || code_.is_full() ||
               !shape_.has_room_for(blocks_->page_count());
    }

    bool run(Block& block, RegionExit& exit) override {
        Link* from = code_.take_last_link();
        huge_pages_.note_memory_in_use(bookkeeping_size() + soft_tlb_.window.size());
        if (block.runs < options_.compile_threshold) return false;
        if (!std::exchange(has_tried_window_, true)) open_window();
        if (shape_.flat_window != nullptr && !soft_tlb_.window.pays_after(context_.state.time)) {
            give_up_window();
            from = nullptr;
        }
        if (block.number >= traces_.size()) traces_.resize(2 * block.number + 1);
        BlockTraces& traces = traces_[block.number];
        if (!is_usable(traces.baseline)) {
            if (block.is_volatile || block.breakpoints != 0) return false;
            traces.baseline = code_.compile(selector_.lift_baseline(block, *blocks_));
        }
        if (from != nullptr && from->target != block.address) from = nullptr;
        if (context_.state.time >= next_review_) review(block, traces);

        return code_.run(block, is_usable(traces.optimized) ? *traces.optimized : *traces.baseline, from, next_review_,
                         exit);
    }

    void note_stale(const CodePage& page) override { soft_tlb_.fetches.forget(page); }
    void note_new_breakpoints() override { code_.withdraw_traces_with_breakpoints(); }

    void update_costs() override {
        soft_tlb_.serve_misses();
        code_.credit_blocks();
    }

private:
    static bool is_usable(const Trace* trace) { return trace != nullptr && !trace->is_withdrawn; }

    u64 bookkeeping_size() const { return blocks_->arena().size() + code_.bookkeeping_size(); }

    // The pages that have been walked to so far are not in their places.
    void open_window() {
        if (!soft_tlb_.window.open() || !code_.reach(soft_tlb_.window.start())) return;
        shape_.flat_window = soft_tlb_.window.start();
        soft_tlb_.forget_everything();
    }

    // All compiled code expects the window, and must go. The blocks stay.
    void give_up_window() {
        code_.credit_blocks();
        traces_.clear();
        code_.reset(blocks_->arena());
        shape_.flat_window = nullptr;
        soft_tlb_.forget_everything();
    }

    // Compiled code comes back now and then, and the trace that it was about to run is optimized if it is hot. So the
    // hottest come first, and no code is spent on finding them. The reviews grow rare while they find nothing to do.
    void review(Block& block, BlockTraces& traces) {
        const u64 shortest = options_.optimize_threshold / 2 + 1;
        if (!is_usable(traces.optimized) && traces.baseline->times_run() >= options_.optimize_threshold) {
            traces.optimized = code_.compile(selector_.lift_optimized(block, *blocks_));
            code_.supersede(*traces.baseline, *traces.optimized);
            review_interval_ /= 2;
        } else {
            review_interval_ += review_interval_ / 16 + 1;
        }
        review_interval_ = std::clamp(review_interval_, shortest, 64 * shortest);
        next_review_ = context_.state.time + review_interval_;
    }

    AcceleratorOptions options_;
    HostPages context_pages_{soft_tlb_bytes + sizeof(Context), HostPages::Use::SparseData};
    Context& context_ = *reinterpret_cast<Context*>(context_pages_.data() + soft_tlb_bytes);
    CodeShape shape_;
    DecodeCache decoder_;
    SoftTlb soft_tlb_{context_, shape_};
    CodeCache code_{context_, shape_, soft_tlb_, options_};

    BlockCache* blocks_ = nullptr;
    std::vector<BlockTraces> traces_;  // by the block's number
    TraceSelector selector_{shape_, traces_};
    HugePageGauge huge_pages_;
    bool has_tried_window_ = false;
    u64 review_interval_ = 0;  // in instructions
    u64 next_review_ = 0;
};

}  // namespace
}  // namespace cutaway::accelerator

std::unique_ptr<cutaway::Accelerator> cutaway::make_accelerator(const AcceleratorOptions& options) {
    return std::make_unique<accelerator::TracingAccelerator>(options);
}
