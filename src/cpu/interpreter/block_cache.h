// Finds the block at an address of the current address space, lifting it if it is new. To decode and lift an
// instruction takes far longer than to run it, and most run many times, so real CPUs keep decoded instructions too.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "cpu/interpreter/lifting.h"
#include "cpu/interpreter/run_state.h"
#include "hardware/hardware.h"

namespace cutaway {
class Accelerator;
}

namespace cutaway::interpreter {

class BlockCache {
public:
    // The accelerator, if any, is told of each page that stops being current.
    BlockCache(RunState& state, Accelerator* accelerator);

    // After this, no page is taken to be current until it has been compared with memory again.
    void attach(Hardware& hardware, const std::vector<Rewriter*>& rewriters);
    void forget_page(VirtAddr page);
    void set_observer(const CpuObserver& observer) { observer_ = &observer; }

    // Null after a fault, which is described in RunState::stop.
    Block* find(VirtAddr address);

    // The same, for the block that follows one which has just run. It is most often the same as last time.
    Block* find_after(Block& previous, VirtAddr address) {
        Block*& successor = previous.successors[previous.is_jump_to(address) ? 1 : 0];
        const bool is_same = successor != nullptr && successor->address == address &&
                             (successor->page == previous.page || successor->page->is_current) &&
                             !successor->is_volatile && successor->second_page == nullptr;
        return is_same ? successor : successor = find(address);
    }

    // A block that has been lifted already, on a page that is current; or null. It has no effect on the machine.
    Block* peek(VirtAddr address);

    // Makes the page current if the address space has just these bytes there. It lifts nothing.
    bool confirm(CodePage& page);

    // Returns whether an instruction that has been lifted became a breakpoint.
    bool set_breakpoints(std::vector<VirtAddr> addresses);
    bool is_breakpoint(VirtAddr address) const { return std::ranges::binary_search(breakpoints_, address); }

    RegionLifter& lifter() { return lifter_; }
    Arena& arena() { return arena_; }  // it holds the pages and the blocks
    u32 page_count() const { return page_count_; }
    void clear();

    // A program that keeps rewriting its code leaves dead blocks behind, which only clear() frees.
    bool is_mostly_replaced() const {
        constexpr size_t fewest = 1 << 14;
        return replaced_.size() > fewest && replaced_.size() > size_t{block_count_} / 4 * 3;
    }

    // Neighbours come together.
    void for_each_block(const std::function<void(Block&)>& visit);

private:
    struct Mapping {
        Frame frame;
        CodeOrigin origin;
        bool is_volatile;
    };

    std::optional<Mapping> mapping_at(VirtAddr page);
    bool matches(const CodePage& page, const Mapping& mapping) const;
    void make_stale(CodePage& page);
    void make_current(CodePage& page, Frame frame);
    CodePage* current_page(VirtAddr address);
    CodePage* find_page(VirtAddr address);
    std::vector<u8> bytes_in_memory(const Block& block) const;
    bool mark_breakpoints(Block& block) const;
    Block* lift(CodePage& page, VirtAddr address);

    RunState& state_;
    Accelerator* accelerator_;
    Hardware* hardware_ = nullptr;
    const CpuObserver* observer_ = nullptr;
    x86::Decoder plain_decoder_;
    RegionLifter lifter_;
    FetchRule fetch_rule_;
    std::vector<VirtAddr> breakpoints_;  // sorted
    Arena arena_;
    std::map<std::pair<VirtAddr, CodeOrigin>, std::vector<CodePage*>> versions_;
    std::unordered_map<u64, CodePage*> current_;  // by page number
    std::array<CodePage*, 4096> recent_pages_{};  // direct-mapped
    std::vector<Block*> replaced_;                // volatile blocks whose bytes have changed, kept for their costs
    u32 page_count_ = 0;
    u32 block_count_ = 0;
};

}  // namespace cutaway::interpreter
