#include "accelerator/fetch_tlb.h"

namespace cutaway::accelerator {

void FetchTlb::attach(Hardware& hardware) {
    first_level.attach(hardware, shape_);
    switch (first_level.path()) {
    case Path::Usual: fill_line_entry = fill_line_with_vectors<Path::Usual>; break;
    case Path::General: fill_line_entry = fill_line_with_vectors<Path::General>; break;
    case Path::Scalar: fill_line_entry = fill_line<Path::Scalar>; break;
    }
}

void FetchTlb::forget(const CodePage& page) {
    std::fill_n(&context_.fetch_tlb[shape_.page_entry(page)], shape_.row_length(), nullptr);
}

void FetchTlb::clear() {
    std::fill_n(context_.fetch_tlb.begin(), 1 + frames_.size() * row_length_, nullptr);
    frames_.clear();
    row_length_ = shape_.row_length();
}

void FetchTlb::switch_core(u32 core) {
    if (made_in_turn_.size() == most_listed) {
        for (const FastCache* copy : {&first_level.tlb, &first_level.cache}) {
            for (u64 index = 0; index < copy->way_count(); index++) {
                clear_entry_of(copy->way(index));
            }
        }
    }
    for (const u32 entry : made_in_turn_) {
        context_.fetch_tlb[entry] = nullptr;
    }
    made_in_turn_.clear();
    first_level.switch_core(core);
}

// A way knows the one entry that points at it, and that is cleared before the way is used again.
inline void FetchTlb::point(size_t entry, FastCache::Way way) {
    clear_entry_of(way);
    way.set_entry(entry);
    context_.fetch_tlb[entry] = &way.timestamp();
    if (shape_.has_cores() && made_in_turn_.size() < most_listed) made_in_turn_.push_back(entry);
}

void FetchTlb::fill_page_entry(const CodePage& page, u64 now, Costs& costs) {
    if (page.number >= frames_.size()) frames_.resize(page.number + 1);
    frames_[page.number] = page.frame;
    if (shape_.fetch_toll) {
        context_.fetch_tlb[shape_.page_entry(page)] = &context_.unused_timestamp;
        return;
    }
    const auto evict = [this](FastCache::Way way) { clear_entry_of(way); };
    const FastCache::Way candidate = first_level.tlb.find_or_other<Path::Scalar, 0>(page.address.page_number());
    const auto in_tlb = first_level.search_tlb<Path::Scalar>(page.address, candidate);
    first_level.use_page<Path::Scalar>(in_tlb, page.address, now, costs, evict);
    point(shape_.page_entry(page), in_tlb.way);
    if (queue_.is_due()) queue_.serve();
}

template <Path P>
void FetchTlb::fill_line(FetchTlb& self, const LineFetch& fetch, u64 now) {
    const unsigned line_bits = self.first_level.line_bits<P>();
    const size_t row_length = 1 + (page_size >> line_bits);
    const size_t place = fetch.entry - 2;  // past the spare, and the entry of its own page
    const PhysAddr line = start_of(self.frames_[place / row_length]) + (place % row_length << line_bits);
    const auto evict = [&self](FastCache::Way way) { self.clear_entry_of(way); };
    const auto in_cache = self.first_level.search_cache<P>(line, false);
    self.first_level.use_line<P>(in_cache, line, false, true, now, *fetch.costs, evict);
    self.point(fetch.entry, in_cache.way);
    if (self.queue_.is_due()) self.queue_.serve();
}

template <Path P>
void FetchTlb::fill_line_with_vectors(FetchTlb& self, const LineFetch& fetch, u64 now) {
    fill_line<P>(self, fetch, now);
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
        if (shape_.fetch_toll) continue;
        const size_t entry = shape_.line_entry(page, line);
        if (context_.fetch_tlb[entry] == nullptr) fill_line_entry(*this, {entry, &costs}, now);
        *context_.fetch_tlb[entry] = now;
    }
}

}  // namespace cutaway::accelerator
