#include "accelerator/fetch_tlb.h"

#include <utility>

#include "base/bits.h"

namespace cutaway::accelerator {

void FetchTlb::attach(Hardware& hardware) {
    first_level.attach(hardware);
    is_usual_ = first_level.is_usual();
}

void FetchTlb::forget(const CodePage& page) {
    std::fill_n(&context_.fetch_tlb[shape_.page_entry(page)], shape_.row_length(), nullptr);
}

void FetchTlb::clear() {
    std::fill_n(context_.fetch_tlb.begin(), std::exchange(entries_used_, 0), nullptr);
}

template <bool IsUsual>
void FetchTlb::fetch_line(const CodePage& page, VirtAddr line, u64 now, Costs& costs) {
    // A way knows the one entry that points at it, as its index XORed with that of the spare. To clear a wrong one does
    // no harm.
    const auto clear = [this](FastCache::Way way) { context_.fetch_tlb[way.entries() ^ fetch_tlb_size] = nullptr; };
    const auto point = [this](size_t entry, FastCache::Way way, u64* timestamp) {
        way.entries() = entry ^ fetch_tlb_size;
        context_.fetch_tlb[entry] = timestamp;
    };

    const PhysAddr physical = start_of(page.frame) + line.page_offset();
    const size_t page_entry = shape_.page_entry(page);
    if (u64* timestamp = context_.fetch_tlb[page_entry]) {
        *timestamp = now;
    } else {
        const FastCache::Search in_tlb = first_level.search_tlb<IsUsual>(line);
        clear(in_tlb.way);
        first_level.use_page<IsUsual>(in_tlb, now, costs);
        point(page_entry, in_tlb.way, first_level.tlb.timestamp<IsUsual>(in_tlb.way));
    }
    if (u64* timestamp = context_.fetch_tlb[shape_.line_entry(page, line)]) {
        *timestamp = now;
    } else {
        const FastCache::Search in_cache = first_level.search_cache<IsUsual>(physical, false);
        clear(in_cache.way);
        first_level.use_line<IsUsual>(in_cache, physical, false, true, now, costs);
        point(shape_.line_entry(page, line), in_cache.way, first_level.cache.timestamp<IsUsual>(in_cache.way));
    }
    if (queue_.is_due()) queue_.serve();
}

template <bool IsUsual>
void FetchTlb::fetch_lines(InstructionRecord& instruction, u64 time) {
    const u64 line_size = IsUsual ? usual_line_size : u64{1} << shape_.code_line_bits;
    unsigned part = 0;
    for (VirtAddr line(align_down(instruction.address.value, line_size)); line <= instruction.last_byte();
         line += line_size) {
        const CodePage& page = instruction.page_of(line);
        const u64 now = fetch_timestamp(time, part++);
        entries_used_ = std::max(entries_used_, shape_.page_entry(page) + shape_.row_length());
        if (IsUsual || shape_.is_modelled) {
            fetch_line<IsUsual>(page, line, now, instruction.costs);
        } else {
            context_.fetch_tlb[shape_.page_entry(page)] = &context_.unused_timestamp;
        }
    }
}

void FetchTlb::fetch_usual_lines(InstructionRecord& instruction, u64 time) {
    fetch_lines<true>(instruction, time);
}

void FetchTlb::fetch_and_fill(InstructionRecord& instruction, u64 time) {
    is_usual_ ? fetch_usual_lines(instruction, time) : fetch_lines<false>(instruction, time);
}

}  // namespace cutaway::accelerator
