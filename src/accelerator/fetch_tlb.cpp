#include "accelerator/fetch_tlb.h"

#include <utility>

#include "base/bits.h"

namespace cutaway::accelerator {

void FetchTlb::attach(Hardware& hardware) {
    constexpr u32 spare_entry = fetch_tlb_size - 1;
    first_level.attach(hardware);
    if (!first_level.is_copied()) return;
    has_usual_ways_ = first_level.tlb.is_lru_with(usual_tlb_ways) && first_level.cache.is_lru_with(usual_cache_ways);
    page_entries_.resize(first_level.tlb.size(), spare_entry);
    line_entries_.resize(first_level.cache.size(), spare_entry);
}

void FetchTlb::forget(const CodePage& page) {
    std::fill_n(&context_.fetch_tlb[shape_.page_entry(page)], shape_.row_length(), nullptr);
}

void FetchTlb::clear() {
    std::fill_n(context_.fetch_tlb.begin(), std::exchange(entries_used_, 0), nullptr);
}

template <u32 TlbWays, u32 CacheWays>
void FetchTlb::fetch_line(const CodePage& page, VirtAddr line, u64 now, Costs& costs) {
    const auto point = [this](u32& owner, size_t entry, u64* timestamp) {
        context_.fetch_tlb[std::exchange(owner, entry)] = nullptr;
        context_.fetch_tlb[entry] = timestamp;
    };
    const size_t page_entry = shape_.page_entry(page);
    if (u64* timestamp = context_.fetch_tlb[page_entry]) {
        *timestamp = now;
    } else {
        const u32 way = first_level.look_up_page<TlbWays>(line, now, costs).way;
        point(page_entries_[way], page_entry, first_level.tlb.timestamp(way));
    }
    const PhysAddr physical = start_of(page.frame) + line.page_offset();
    const u32 way = first_level.look_up_line<CacheWays>(physical, false, true, now, costs).way;
    point(line_entries_[way], shape_.line_entry(page, line), first_level.cache.timestamp(way));
}

void FetchTlb::fetch_and_fill(InstructionRecord& instruction, u64 time) {
    const u64 line_size = u64{1} << shape_.code_line_bits;
    unsigned part = 0;
    for (VirtAddr line(align_down(instruction.address.value, line_size)); line <= instruction.last_byte();
         line += line_size) {
        const CodePage& page = instruction.page_of(line);
        const u64 now = fetch_timestamp(time, part++);
        entries_used_ = std::max(entries_used_, shape_.page_entry(page) + shape_.row_length());
        if (!shape_.is_modelled) {
            context_.fetch_tlb[shape_.page_entry(page)] = &context_.unused_timestamp;
        } else if (has_usual_ways_) {
            fetch_line<usual_tlb_ways, usual_cache_ways>(page, line, now, instruction.costs);
        } else {
            fetch_line<0, 0>(page, line, now, instruction.costs);
        }
    }
}

}  // namespace cutaway::accelerator
