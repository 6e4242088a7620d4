// Finds the block at an address of the current address space, lifting it if it is new. To decode and lift an
// instruction takes far longer than to run it, and most run many times, so real CPUs keep decoded instructions too.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "cpu/interpreter/code_page.h"
#include "cpu/interpreter/run_state.h"
#include "hardware/hardware.h"

namespace cutaway {
class Accelerator;
}

namespace cutaway::interpreter {

class BlockCache {
public:
    // The accelerator, if any, is told of each page that stops being current.
    BlockCache(RunState& state, Accelerator* accelerator)
        : state_(state), accelerator_(accelerator), recent_(recent_count) {}

    // After this, no page is taken to be current until it has been compared with memory again.
    void attach(Hardware& hardware, const std::vector<Rewriter*>& rewriters);
    void forget_page(VirtAddr page);
    void set_observer(const CpuObserver& observer) { observer_ = &observer; }

    // Null after a fault, which is described in RunState::stop.
    Block* find(VirtAddr address);

    // Makes the page current if the address space has just these bytes there. It lifts nothing.
    bool confirm(CodePage& page);

    // Returns whether an instruction that has been lifted became a breakpoint.
    bool set_breakpoints(std::vector<VirtAddr> addresses);
    bool is_breakpoint(VirtAddr address) const { return std::ranges::binary_search(breakpoints_, address); }

    u32 page_count() const { return page_count_; }
    size_t size() const { return size_; }  // in bytes, roughly
    void clear();

    void for_each_page(const std::function<void(CodePage&)>& visit);

private:
    static constexpr size_t recent_count = 4096;

    struct Mapping {
        Frame frame;
        CodeOrigin origin;
        bool is_volatile;
    };

    struct Recent {
        VirtAddr address;
        const CodePage* page = nullptr;
        Block* block = nullptr;
    };

    std::optional<Mapping> mapping_at(VirtAddr page);
    bool matches(const CodePage& page, const Mapping& mapping) const;
    void make_stale(CodePage& page);
    void make_current(CodePage& page, Frame frame);
    CodePage* find_page(VirtAddr address);
    bool is_unchanged(const Block& block);
    std::vector<u8> bytes_in_memory(const InstructionRecord& instruction) const;
    Block* lift(CodePage& page, VirtAddr address);

    RunState& state_;
    Accelerator* accelerator_;
    Hardware* hardware_ = nullptr;
    const CpuObserver* observer_ = nullptr;
    std::vector<Rewriter*> rewriters_;
    std::vector<VirtAddr> breakpoints_;          // sorted
    std::pmr::monotonic_buffer_resource arena_;  // for the pages' records and blocks, which all go at once
    std::map<std::pair<VirtAddr, CodeOrigin>, std::vector<std::unique_ptr<CodePage>>> versions_;
    std::unordered_map<u64, CodePage*> current_;  // by page number
    std::vector<Recent> recent_;                  // direct-mapped
    u32 page_count_ = 0;
    u32 block_count_ = 0;
    size_t size_ = 0;
};

}  // namespace cutaway::interpreter
