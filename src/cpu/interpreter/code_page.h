// What the CPU knows of one page of code. It is keyed by address, origin, mode and bytes, not by process or
// frame, so forks, later runs of the same program and copies of the machine all share it.
#pragma once

#include <memory_resource>
#include <unordered_map>

#include "cpu/ir/ir.h"
#include "cpu/observer.h"
#include "hardware/costs.h"

namespace cutaway::interpreter {

struct CodePage;

struct InstructionRecord {
    Costs costs;
    u64 jumps = 0;
    VirtAddr address;
    VirtAddr target;  // of a direct jump
    CodePage* page = nullptr;
    CodePage* second_page = nullptr;  // when the instruction runs over the end of the first
    u8 length = 0;
    bool is_breakpoint = false;

    VirtAddr last_byte() const { return address + (length - 1); }
    CodePage& last_page() const { return second_page != nullptr ? *second_page : *page; }
    CodePage& page_of(VirtAddr byte) const { return byte.page_start() == address.page_start() ? *page : last_page(); }
    bool is_volatile() const;
    CodeOrigin origin() const;
};

// IR, with the record of each of its instructions.
struct LiftedRegion {
    ir::Region ops;
    std::vector<InstructionRecord*> instructions;
};

// A basic block: instructions up to a jump.
struct Block {
    LiftedRegion region;
    u32 number = 0;         // blocks count up from 0 as they are lifted, and so do pages
    std::vector<u8> bytes;  // of a volatile instruction, as it was lifted

    InstructionRecord& first() const { return *region.instructions.front(); }
    InstructionRecord& last() const { return *region.instructions.back(); }
    bool has_breakpoint() const { return std::ranges::any_of(region.instructions, &InstructionRecord::is_breakpoint); }
};

struct CodePage {
    VirtAddr address;
    CodeOrigin origin;
    CpuMode mode = CpuMode::Bits64;
    // The guest can change it at any moment. It is run one instruction at a time, each checked against memory.
    bool is_volatile = false;
    u32 number = 0;
    std::pmr::memory_resource* arena = nullptr;

    // Set while the page is known to be what the current address space has at this address.
    bool is_current = false;
    Frame frame{};

    std::pmr::unordered_map<u16, InstructionRecord> instructions{arena};  // by offset
    std::pmr::unordered_map<u16, Block> blocks{arena};
    std::array<u8, page_size> bytes;
};

inline bool InstructionRecord::is_volatile() const {
    return page->is_volatile || last_page().is_volatile;
}

inline CodeOrigin InstructionRecord::origin() const {
    return {page->origin.file, page->origin.offset + address.page_offset()};
}

}  // namespace cutaway::interpreter
