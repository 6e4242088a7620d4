#include "accelerator/fetch_tlb.h"

namespace cutaway::accelerator {

void FetchTlb::attach(Hardware& hardware) {
    first_level.attach(hardware);
    fill_line_entry = first_level.is_usual() ? fill_usual_line : fill_line<false>;
}

void FetchTlb::forget(const CodePage& page) {
    std::fill_n(&context_.fetch_tlb[shape_.page_entry(page)], shape_.row_length(), nullptr);
}

void FetchTlb::clear() {
    std::fill_n(context_.fetch_tlb.begin(), 1 + frames_.size() * row_length_, nullptr);
    frames_.clear();
    row_length_ = shape_.row_length();
}

// A way knows the one entry that points at it, and that is cleared before the way is used again.
inline void FetchTlb::point(size_t entry, FastCache::Way way, u64* timestamp) {
    way.entries() = entry;
    context_.fetch_tlb[entry] = timestamp;
}

void FetchTlb::fill_page_entry(const CodePage& page, u64 now, Costs& costs) {
    if (page.number >= frames_.size()) frames_.resize(page.number + 1);
    frames_[page.number] = page.frame;
    if (!shape_.is_modelled) {
        context_.fetch_tlb[shape_.page_entry(page)] = &context_.unused_timestamp;
        return;
    }
    const FastCache::Search in_tlb = first_level.search_tlb<false>(page.address);
    context_.fetch_tlb[in_tlb.way.entries()] = nullptr;
    first_level.use_page<false>(queue_, in_tlb, now, costs);
    point(shape_.page_entry(page), in_tlb.way, first_level.tlb.timestamp<false>(in_tlb.way));
    if (queue_.is_due()) queue_.serve();
}

template <bool IsUsual>
void FetchTlb::fill_line(FetchTlb& self, const LineFetch& fetch, u64 now) {
    const unsigned line_bits = IsUsual ? usual_line_bits : self.shape_.fetch.line_bits;
    const size_t row_length = 1 + (page_size >> line_bits);
    const size_t place = fetch.entry - 2;  // past the spare, and the entry of its own page
    const PhysAddr line = start_of(self.frames_[place / row_length]) + (place % row_length << line_bits);
    const FastCache::Search in_cache = self.first_level.search_cache<IsUsual>(line, false);
    self.context_.fetch_tlb[in_cache.way.entries()] = nullptr;
    self.first_level.use_line<IsUsual>(self.queue_, in_cache, line, false, true, now, *fetch.costs);
    self.point(fetch.entry, in_cache.way, self.first_level.cache.timestamp<IsUsual>(in_cache.way));
    if (self.queue_.is_due()) self.queue_.serve();
}

void FetchTlb::fill_usual_line(FetchTlb& self, const LineFetch& fetch, u64 now) {
    fill_line<true>(self, fetch, now);
}

void FetchTlb::fetch_and_fill(BlockInstruction instruction, u64 time) {
    const u64 line_size = u64{1} << shape_.fetch.line_bits;
    Costs& costs = shape_.is_modelled ? instruction.costs() : context_.unused_costs;
    u64 now = fetch_timestamp(time, 0);
    for (VirtAddr line(align_down(instruction.address().value, line_size)); line <= instruction.last_byte();
         line += line_size, now++) {
        const CodePage& page = instruction.page_of(line);
        u64*& page_timestamp = context_.fetch_tlb[shape_.page_entry(page)];
        if (page_timestamp == nullptr) fill_page_entry(page, now, costs);
        *page_timestamp = now;
        if (!shape_.is_modelled) continue;
        const size_t entry = shape_.line_entry(page, line);
        if (context_.fetch_tlb[entry] == nullptr) fill_line_entry(*this, {entry, &costs}, now);
        *context_.fetch_tlb[entry] = now;
    }
}

}  // namespace cutaway::accelerator
