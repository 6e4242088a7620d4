// From a page's bytes to regions of IR.
#pragma once

#include "cpu/interpreter/code_page.h"
#include "cpu/x86/lifter.h"

namespace cutaway::interpreter {

// A region takes no more instructions once it has this many operations.
constexpr size_t most_ops = 1500;

// Whether the instruction at `address` needs bytes from the next page.
bool runs_over_page(const CodePage& page, VirtAddr address);

// Up to the first jump, within one page. An instruction that runs over into `second_page` is a block by itself.
LiftedRegion lift_block(CodePage& page, CodePage* second_page, VirtAddr address, std::span<Rewriter* const> rewriters);

// The steps for making a longer region out of blocks: add an instruction, end as the last one says, and let each lens
// add its own operations.
x86::Flow lift_again(x86::Lifter& lifter, const InstructionRecord& record);
void end_region(ir::Builder& ir, const x86::Flow& flow, VirtAddr next);
void rewrite(LiftedRegion& region, std::span<Rewriter* const> rewriters);

}  // namespace cutaway::interpreter
