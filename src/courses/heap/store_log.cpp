#include "courses/heap/store_log.h"

#include "base/bits.h"

namespace cutaway::heap {
namespace {

constexpr unsigned size_shift = 56;  // above every address that a store can reach

u64 note_store(ir::Registers& /*registers*/, u64 /*time*/, u64 log, u64 size_and_address) {
    const VirtAddr address(size_and_address & low_mask(size_shift));
    reinterpret_cast<StoreLog*>(log)->add({address, address + (size_and_address >> size_shift)});
    return 0;
}

constexpr ir::Helper store_helper{note_store};

}  // namespace

// After each store: if (address - watched.start < watched.size) note_store(address, size).
ir::Region StoreLog::rewrite(const ir::Region& region, std::span<const CodeOrigin> /*origins*/, CpuMode /*mode*/) {
    using enum ir::Type;
    RegionCopy result(region);
    ir::Builder& ir = result.ir;
    for (size_t position = 1; position < region.size(); position++) {
        const ir::Op op = result.copy(position);
        if (op.code != ir::Opcode::Store) continue;
        const ir::Value offset = ir.subtract(I64, op.a, watched_.start.value);
        ir.append({.code = ir::Opcode::CallIf,
                   .a = ir.compare(ir::Condition::Below, I64, offset, watched_.size()),
                   .b = ir.constant(reinterpret_cast<u64>(this)),
                   .c = ir.bit_or(I64, op.a, u64{ir::bytes_in(op.type)} << size_shift),
                   .constant = reinterpret_cast<u64>(&store_helper)});
    }
    return ir.finish();
}

void StoreLog::add(Range range) {
    if (!ranges_.empty() && range.start <= ranges_.back().end && ranges_.back().start <= range.end) {
        ranges_.back() = {std::min(range.start, ranges_.back().start), std::max(range.end, ranges_.back().end)};
        return;
    }
    ranges_.push_back(range);
    // An endless loop of stores must not fill the host's memory.
    constexpr size_t slack = 1024;
    if (ranges_.size() > 2 * merged_count_ + slack) merged();
}

void StoreLog::clear() {
    ranges_.clear();
    merged_count_ = 0;
}

const std::vector<Range>& StoreLog::merged() {
    std::ranges::sort(ranges_, {}, &Range::start);
    merged_count_ = 0;
    for (const Range range : ranges_) {
        if (merged_count_ > 0 && range.start <= ranges_[merged_count_ - 1].end) {
            ranges_[merged_count_ - 1].end = std::max(ranges_[merged_count_ - 1].end, range.end);
        } else {
            ranges_[merged_count_++] = range;
        }
    }
    ranges_.resize(merged_count_);
    return ranges_;
}

}  // namespace cutaway::heap
