#include "cpu/interpreter/lifting.h"

#include <limits>

#include "base/error.h"
#include "cpu/rewriter.h"

namespace cutaway::interpreter {
namespace {

using ir::ExitKind;
using ir::Value;

constexpr size_t longest_block = 48;

x86::Decoded decode(const CodePage& page, const CodePage* second_page, VirtAddr address, x86::Instruction& decoded) {
    const std::span<const u8> rest = std::span(page.bytes).subspan(address.page_offset());
    if (second_page == nullptr) return x86::decode(rest, address, page.mode, decoded);
    std::vector<u8> joined(rest.begin(), rest.end());
    joined.insert(joined.end(), second_page->bytes.begin(), second_page->bytes.begin() + x86::longest_instruction);
    return x86::decode(joined, address, page.mode, decoded);
}

}  // namespace

x86::Flow lift_again(x86::Lifter& lifter, const InstructionRecord& record) {
    x86::Instruction decoded;
    const bool is_whole = decode(*record.page, record.second_page, record.address, decoded) == x86::Decoded::Whole;
    return is_whole ? lifter.lift(decoded) : lifter.lift_invalid(record.address);
}

void end_region(ir::Builder& ir, const x86::Flow& flow, VirtAddr next) {
    if (flow.condition != Value::None) ir.exit_if(flow.condition, VirtAddr(*ir.known(flow.target)));
    if (flow.target == Value::None || flow.condition != Value::None) return ir.exit(ExitKind::Jump, next.value);
    ir.exit(flow.kind, flow.target, flow.popped);
}

void rewrite(LiftedRegion& region, std::span<Rewriter* const> rewriters) {
    if (rewriters.empty()) return;
    std::vector<CodeOrigin> origins;
    std::ranges::transform(region.instructions, std::back_inserter(origins), &InstructionRecord::origin);
    for (Rewriter* rewriter : rewriters) {
        region.ops = rewriter->rewrite(region.ops, origins, region.instructions.front()->page->mode);
        invariant(region.ops.size() < std::numeric_limits<u16>::max(), "a lens made a region too long");
    }
}

bool runs_over_page(const CodePage& page, VirtAddr address) {
    x86::Instruction decoded;
    return page_size - address.page_offset() < x86::longest_instruction &&
           decode(page, nullptr, address, decoded) == x86::Decoded::NeedsMoreBytes;
}

LiftedRegion lift_block(CodePage& page, CodePage* second_page, VirtAddr address, std::span<Rewriter* const> rewriters) {
    x86::Lifter lifter(page.mode);
    if (!rewriters.empty()) lifter.ir.keep_instructions_apart();
    LiftedRegion block;
    x86::Flow flow;
    const size_t limit = page.is_volatile || second_page != nullptr ? 1 : longest_block;
    while (flow.target == Value::None && block.instructions.size() < limit && lifter.ir.size() < most_ops &&
           address.page_start() == page.address) {
        x86::Instruction decoded;
        const x86::Decoded outcome = decode(page, second_page, address, decoded);
        if (outcome != x86::Decoded::Whole && !block.instructions.empty()) break;
        flow = outcome == x86::Decoded::Whole ? lifter.lift(decoded) : lifter.lift_invalid(address);

        InstructionRecord& record = page.instructions[address.page_offset()];
        record.address = address;
        record.length = outcome == x86::Decoded::Whole ? decoded.form.length : 1;
        record.page = &page;
        record.second_page = record.last_byte().page_start() != page.address ? second_page : nullptr;
        const bool is_direct =
            flow.kind == ExitKind::Jump && outcome == x86::Decoded::Whole && decoded.form.raw.imm[0].is_relative != 0;
        record.target = VirtAddr(is_direct ? *lifter.ir.known(flow.target) : 0);
        block.instructions.push_back(&record);
        address += record.length;
    }
    end_region(lifter.ir, flow, address);
    block.ops = lifter.ir.finish();
    rewrite(block, rewriters);
    block.ops.shrink_to_fit();
    return block;
}

}  // namespace cutaway::interpreter
