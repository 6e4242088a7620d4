#include "accelerator/accelerator.h"

#include "accelerator/code_cache.h"
#include "accelerator/trace_selection.h"

namespace cutaway::accelerator {
namespace {

// IR, records and the descriptions of traces may take this many times the size of the compiled code.
constexpr u64 bookkeeping_ratio = 3;

class TracingAccelerator final : public Accelerator {
public:
    explicit TracingAccelerator(const AcceleratorOptions& options) : options_(options) {}

    interpreter::RunState& state() override { return context_.state; }
    interpreter::MemoryPort& memory() override { return soft_tlb_; }

    void reset(BlockCache& blocks, const CodeAssumptions& assumptions) override {
        blocks_ = &blocks;
        rewriters_ = assumptions.rewriters;
        shape_ = CodeShape(assumptions);
        profiles_.clear();
        last_branch_ = {};
        soft_tlb_.reset(blocks);
        code_.clear();
    }

    bool is_full() const override {
        const u64 bookkeeping = blocks_->size() + code_.bookkeeping_size() + profiles_.size() * sizeof(BlockProfile);
        return bookkeeping > bookkeeping_ratio * options_.code_cache_size || code_.is_full() ||
               !shape_.has_room_for(blocks_->page_count());
    }

    std::optional<RegionExit> run(Block& block) override {
        if (block.number >= profiles_.size()) profiles_.resize(block.number + 1);
        if (last_branch_.time == context_.state.time) {
            profiles_[last_branch_.block].successors[last_branch_.jumped ? 1 : 0] = &block;
            last_branch_ = {};
        }

        BlockProfile& profile = profiles_[block.number];
        if (profile.trace == nullptr || profile.trace->is_withdrawn) {
            const bool is_hot = profile.runs >= options_.compile_threshold;
            if (!is_hot || block.first().is_volatile() || block.has_breakpoint()) return std::nullopt;
            profile.trace = code_.compile(lift_trace(block, profiles_, rewriters_), profile.trace);
        }
        return code_.run(*profile.trace);
    }

    void note_interpreted(const Block& block) override {
        BlockProfile& profile = profiles_[block.number];
        if (profile.trace != nullptr) return;
        const bool jumped = context_.state.registers.cpu.rip != block.last().last_byte() + 1;
        profile.runs++;
        profile.jumps += jumped ? 1 : 0;
        last_branch_ = {block.number, jumped, context_.state.time};
    }

    void note_stale(const CodePage& page) override { soft_tlb_.fetches.forget(page); }
    void note_new_breakpoints() override { code_.withdraw_traces_with_breakpoints(); }

    void update_costs() override {
        soft_tlb_.serve_misses();
        code_.credit_instructions();
    }

private:
    // The block that runs next is this one's successor, unless something else comes first and moves the time on.
    struct Branch {
        u32 block = 0;
        bool jumped = false;
        u64 time = 0;
    };

    AcceleratorOptions options_;
    HostPages context_pages_{sizeof(Context), HostPages::Use::SparseData};
    Context& context_ = *reinterpret_cast<Context*>(context_pages_.data());
    CodeShape shape_;
    SoftTlb soft_tlb_{context_, shape_};
    CodeCache code_{context_, shape_, soft_tlb_, options_};

    BlockCache* blocks_ = nullptr;
    std::vector<Rewriter*> rewriters_;
    std::vector<BlockProfile> profiles_;  // by the block's number
    Branch last_branch_;
};

}  // namespace
}  // namespace cutaway::accelerator

std::unique_ptr<cutaway::Accelerator> cutaway::make_accelerator(const AcceleratorOptions& options) {
    return std::make_unique<accelerator::TracingAccelerator>(options);
}
