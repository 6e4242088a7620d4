// What the CPU knows of the code that it has run: its pages, and the blocks of instructions on them.
#pragma once

#include "base/arena.h"
#include "cpu/interpreter/bytecode.h"
#include "cpu/observer.h"
#include "hardware/costs.h"

namespace cutaway::interpreter {

struct Block;

// A page is keyed by address, origin, mode and bytes, not by process or frame, so forks, later runs of the same program
// and copies of the machine all share it.
struct CodePage {
    static constexpr size_t bytes_per_bucket = 16;

    VirtAddr address;
    CodeOrigin origin;
    CpuMode mode = CpuMode::Bits64;
    // The guest can change it at any moment. It is run one instruction at a time, each checked against memory.
    bool is_volatile = false;
    u32 number = 0;  // pages count up from 0 as they are found, and so do blocks

    // Set while the page is known to be what the current address space has at this address.
    bool is_current = false;
    Frame frame{};

    std::array<Block*, page_size / bytes_per_bucket> buckets{};  // lists of blocks, by where they start
    std::array<u8, page_size> bytes;

    Block*& bucket_of(VirtAddr start) { return buckets[start.page_offset() / bytes_per_bucket]; }
};

// A basic block: instructions up to a jump. Blocks may overlap, since a jump can land in the middle of one.
struct Block {
    static constexpr size_t most_instructions = 48;

    VirtAddr address;
    CodePage* page = nullptr;
    CodePage* second_page = nullptr;  // an instruction that runs over the end of its page is a block by itself
    std::span<const u16> offsets;     // of each instruction from the first, and then of the end
    Bytecode code;
    u32 number = 0;
    ir::ExitKind ends_by = ir::ExitKind::Jump;
    bool is_indirect = false;  // it goes to an address that it has computed
    bool is_volatile = false;
    VirtAddr target;      // of a direct jump
    u64 breakpoints = 0;  // a bit for each instruction

    // Since the costs were last taken. A run that ends early is counted in the costs of its instructions instead.
    u64 runs = 0;
    u64 jumps = 0;
    Costs* costs = nullptr;  // one for each instruction, made when they are first needed

    std::array<Block*, 2> successors{};  // the last to run after it fell through, and after it left any other way
    Block* next_in_bucket = nullptr;
    const u8* bytes = nullptr;  // of a volatile instruction, as it was lifted

    size_t size() const { return offsets.size() - 1; }
    VirtAddr end() const { return address + offsets.back(); }
    CodePage& last_page() const { return second_page != nullptr ? *second_page : *page; }
    bool is_jump_to(VirtAddr next) const { return next != end() || next == target; }

    // Notes that its first few instructions ran, and then control went to `next`.
    void count(size_t instructions, VirtAddr next, u64 times, Arena& arena) {
        if (instructions == size()) {
            runs += times;
            jumps += is_jump_to(next) ? times : 0;
            return;
        }
        if (costs == nullptr && instructions > 0) costs = arena.make<Costs>(size()).data();
        for (size_t index = 0; index < instructions; index++) {
            costs[index].instructions += times;
        }
    }
};

// One instruction of a block.
struct BlockInstruction {
    Block* block = nullptr;
    size_t index = 0;

    VirtAddr address() const { return block->address + block->offsets[index]; }
    VirtAddr next() const { return block->address + block->offsets[index + 1]; }
    VirtAddr last_byte() const { return next() - 1; }
    CodeOrigin origin() const {
        return {block->page->origin.file, block->page->origin.offset + address().page_offset()};
    }
    Costs& costs() const { return block->costs[index]; }  // a machine with caches always has them

    CodePage& page_of(VirtAddr byte) const {
        return byte.page_start() == block->page->address ? *block->page : block->last_page();
    }
};

}  // namespace cutaway::interpreter
