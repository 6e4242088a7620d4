#include "accelerator/soft_tlb.h"

#include <utility>

#include "base/bits.h"

namespace cutaway::accelerator {

using ir::AccessKind;

constexpr unsigned page_part_bits = page_bits - 6;

SoftTlb::SoftTlb(Context& context, const CodeShape& shape)
    : MemoryPort(context.state),
      fetches(context, shape, queue_),
      context_(context),
      shape_(shape),
      queue_(context.state.miss),
      first_level_(context, queue_, Dtlb, L1d),
      counted_until_(FastCache::first_time) {
    context_.state.time = context_.data_clock = FastCache::first_time;
    context_.walked_pages[0].number = WalkedPage::none;
    clear_entry(0);
}

void SoftTlb::reset(BlockCache& blocks) {
    blocks_ = &blocks;
    fetches.clear();
}

void SoftTlb::attach(Hardware& hardware, Invalidations& invalidations) {
    forget_everything();
    MemoryPort::attach(hardware, invalidations);
    invalidations_ = &invalidations;
    first_level_.attach(hardware);
    fetches.attach(hardware);
    line_entries_.resize(first_level_.cache.size());
    page_entries_.resize(first_level_.tlb.size());
    is_usual_ = first_level_.is_copied() && first_level_.tlb.is_lru_with(usual_tlb_ways) &&
                first_level_.cache.is_lru_with(usual_cache_ways) && !shape_.has_watchpoints &&
                hardware.hierarchy.config().caches[L1d]->write_back &&
                hardware.hierarchy.config().caches[L1d]->write_allocate;

    // A side that is not copied uses the lower levels directly, and a lens's operations may ask how far a miss went.
    const bool can_wait = first_level_.is_copied() && fetches.first_level.is_copied() && !shape_.has_rewriters;
    queue_.attach(hardware.hierarchy, can_wait);
}

void SoftTlb::forget(const Invalidations& invalidations) {
    for (const VirtAddr page : invalidations.pages) {
        forget_page(page);
        for (FirstLevel* side : {&first_level_, &fetches.first_level}) {
            if (side->is_copied()) side->tlb.invalidate(page.page_number());
        }
    }
    for (const Frame frame : invalidations.frames) {
        const auto index = static_cast<size_t>(frame);
        if (index < is_frame_pointed_at_.size() && is_frame_pointed_at_[index]) forget_everything();
    }
}

void SoftTlb::publish_counts() {
    queue_.serve();
    hardware_->hierarchy.data_accesses += context_.data_clock - std::exchange(counted_until_, context_.data_clock);
}

void SoftTlb::publish_contents() {
    first_level_.store(context_.data_clock);
    fetches.first_level.store(fetch_timestamp(context_.state.time + 1, 0) - 1);
}

void SoftTlb::set_watchpoints(std::vector<Watchpoint> watchpoints) {
    MemoryPort::set_watchpoints(std::move(watchpoints));
    forget_everything();
}

// Entries

inline bool SoftTlb::has_entry(VirtAddr line, bool writes) const {
    const SoftTlbEntry& entry = context_.soft_tlb[index_of(line)];
    return (writes ? entry.writable_start : entry.readable_start) == line.value;
}

inline void SoftTlb::refresh(size_t index) {
    *context_.soft_tlb[index].line_timestamp = *context_.page_timestamps[index] = ++context_.data_clock;
}

// A start in a neighbouring page matches no address that has this entry. Watched memory must always come the slow way.
[[gnu::always_inline]] inline void SoftTlb::fill_entry(VirtAddr address, const WalkedPage& page, bool is_writable) {
    const u64 start = address.value >> data_line_bits_ << data_line_bits_;
    bool is_readable = true;
    if (!watchpoints_.empty()) [[unlikely]] {
        const interpreter::Watchpoints::Watched watched = watchpoints_.in(VirtAddr(start), u64{1} << data_line_bits_);
        is_readable = !watched.reads;
        is_writable &= !watched.reads && !watched.writes;
    }
    SoftTlbEntry& entry = context_.soft_tlb[index_of(address)];
    entry.readable_start = is_readable ? start : start ^ page_size;
    entry.writable_start = is_writable ? start : start ^ page_size;
    entry.host = page.host + start % page_size;
}

// A start of zero matches only the addresses of entry 0.
inline void SoftTlb::clear_entry(size_t index) {
    SoftTlbEntry& entry = context_.soft_tlb[index];
    entry.readable_start = entry.writable_start = index == 0 ? page_size : 0;
}

[[gnu::always_inline]] inline void SoftTlb::clear_entries(PageEntries& page) {
    for (u64 parts = std::exchange(page.parts, 0); parts != 0; parts &= parts - 1) {
        const u64 start = u64{static_cast<unsigned>(std::countr_zero(parts))} << page_part_bits;
        for (u64 offset = 0; offset < u64{1} << page_part_bits; offset += u64{1} << data_line_bits_) {
            clear_entry(page.first + ((start + offset) >> data_line_bits_));
        }
    }
}

void SoftTlb::forget_page(VirtAddr page) {
    context_.walked_pages[page.page_number() % walked_page_count].number = WalkedPage::none;
    PageEntries all{is_modelled_ ? ~u64{0} : 1, index_of(page)};
    clear_entries(all);
}

// Without a model of caches, a page's entry in the soft TLB follows from its place among the walked pages.
void SoftTlb::forget_everything() {
    for (const u32 index : filled_pages_) {
        context_.walked_pages[index] = {.number = WalkedPage::none};
        clear_entry(index % soft_tlb_size);
    }
    filled_pages_.clear();
    is_frame_pointed_at_.clear();
    for (PageEntries& page : page_entries_) {
        clear_entries(page);
    }
}

// Translation

inline const WalkedPage* SoftTlb::find_walked(VirtAddr address, bool writes) const {
    const WalkedPage& page = context_.walked_pages[address.page_number() % walked_page_count];
    return page.number == address.page_number() && (page.is_writable || !writes) ? &page : nullptr;
}

const WalkedPage* SoftTlb::walk(VirtAddr address, bool writes) {
    const std::optional<PageTableEntry> entry = hardware_->translate(address, writes ? Access::Write : Access::Read);
    if (!entry) return nullptr;

    // A frame that is shared with a copy of the machine moves when it is first written. A private page is the only one
    // to point at it, but for a shared page, pointers under other addresses go stale as well.
    Ram& ram = hardware_->ram;
    const Frame frame = entry->frame();
    if (writes && !ram.is_unshared(frame)) {
        if (entry->has(PageTableEntry::shared)) forget_everything();
        forget_page(address.page_start());
        ram.writable(frame);
        invalidations_->frames.clear();  // the others that moved during this run hold page tables
    }

    const auto number = static_cast<size_t>(frame);
    if (number >= is_frame_pointed_at_.size()) is_frame_pointed_at_.resize(2 * number + 1);
    is_frame_pointed_at_[number] = true;

    const size_t index = address.page_number() % walked_page_count;
    WalkedPage& page = context_.walked_pages[index];
    if (page.host == nullptr) filled_pages_.push_back(index);
    const bool is_writable = entry->has(PageTableEntry::writable | PageTableEntry::dirty) && ram.is_unshared(frame);
    page = {address.page_number(), const_cast<u8*>(ram.readable(frame)), start_of(frame), is_writable};
    return &page;
}

std::optional<SoftTlb::Page> SoftTlb::find_page(VirtAddr address, bool writes) {
    const WalkedPage* page = find_walked(address, writes);
    if (page == nullptr) page = walk(address, writes);
    if (page == nullptr) return std::nullopt;
    if (!is_modelled_) fill_entry(address, *page, page->is_writable);
    return Page{page->host, page->physical};
}

// Loads and stores

template <u32 TlbWays, u32 CacheWays>
[[gnu::always_inline]] inline bool SoftTlb::look_up_and_fill(VirtAddr address, const WalkedPage& page, bool writes,
                                                             bool counts_miss, Costs& costs) {
    const u64 now = ++context_.data_clock;
    const FirstLevel::Found in_tlb = first_level_.look_up_page<TlbWays>(address, now, costs);
    PageEntries& on_page = page_entries_[in_tlb.way];
    if (in_tlb.missed) clear_entries(on_page);

    const PhysAddr physical = page.physical + address.page_offset();
    const FirstLevel::Found in_cache = first_level_.look_up_line<CacheWays>(physical, writes, counts_miss, now, costs);
    if (in_cache.way == FastCache::absent) return true;

    // A store may skip the model only if the line is dirty already.
    const size_t index = index_of(address);
    clear_entry(std::exchange(line_entries_[in_cache.way], index));
    fill_entry(address, page, page.is_writable && first_level_.cache.is_dirty(in_cache.way));
    context_.soft_tlb[index].line_timestamp = first_level_.cache.timestamp(in_cache.way);
    context_.page_timestamps[index] = first_level_.tlb.timestamp(in_tlb.way);
    on_page.first = index_of(address.page_start());
    on_page.parts |= u64{1} << (address.page_offset() >> page_part_bits);
    return in_cache.missed;
}

// The plain port has counted this access already, so its ticks of the clock must not count again.
bool SoftTlb::look_up(VirtAddr address, PhysAddr physical, bool writes, bool counts_miss, Costs& costs) {
    if (!first_level_.is_copied()) return MemoryPort::look_up(address, physical, writes, counts_miss, costs);
    const WalkedPage* page = find_walked(address, writes);
    counted_until_++;
    return look_up_and_fill<0, 0>(address, page != nullptr ? *page : *walk(address, writes), writes, counts_miss,
                                  costs);
}

SoftTlb::HostAddress SoftTlb::access_unusually(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    constexpr u64 far_outside = 1 << 30;
    const bool writes = kind != AccessKind::Read;
    const VirtAddr line(address.value >> data_line_bits_ << data_line_bits_);
    const VirtAddr next = line + (u64{1} << data_line_bits_);
    const VirtAddr end = address + size;

    // If an access spans two lines of one page, and both have entries, it is just two hits.
    u8* host = nullptr;
    if (end > next && end - next <= next - line && next.page_offset() != 0 && has_entry(line, writes) &&
        has_entry(next, writes)) {
        if (kind != AccessKind::WriteBack) {
            refresh(index_of(line));
            refresh(index_of(next));
            counted_until_++;
        }
        host = context_.soft_tlb[index_of(line)].host + (address - line);
    } else {
        host = MemoryPort::access(address, size, kind, costs);
    }
    if (host == nullptr) return {};
    return {reinterpret_cast<u8*>(reinterpret_cast<u64>(host) - far_outside), far_outside};
}

SoftTlb::HostAddress SoftTlb::access_and_fill(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    const bool writes = kind != AccessKind::Read;
    const WalkedPage* page = find_walked(address, writes);
    const u64 offset = address.value & low_mask(data_line_bits_);
    if (!is_usual_ || page == nullptr || (offset + size - 1) >> data_line_bits_ != 0 || kind == AccessKind::WriteBack) {
        return access_unusually(address, size, kind, costs);
    }

    // The host is likely to miss on what the guest misses on, so it is asked at once for this line and some near it.
    u8* const line = page->host + (address.page_offset() - offset);
    for (const int lines : {0, 1, -1, 4}) {
        __builtin_prefetch(line + lines * host_line_size);
    }
    look_up_and_fill<usual_tlb_ways, usual_cache_ways>(address, *page, writes, true, costs);
    return {line, offset};
}

u8* SoftTlb::access(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    const u64 offset = address.value & low_mask(data_line_bits_);
    if ((offset + size - 1) >> data_line_bits_ == 0 && has_entry(address - offset, kind != AccessKind::Read)) {
        if (is_modelled_ && kind != AccessKind::WriteBack) refresh(index_of(address));
        return context_.soft_tlb[index_of(address)].host + offset;
    }
    const HostAddress found = access_and_fill(address, size, kind, costs);
    return reinterpret_cast<u8*>(reinterpret_cast<u64>(found.base) + found.offset);
}

// Fetches

void SoftTlb::fetch(InstructionRecord& instruction, u64 time) {
    if (fetches.first_level.is_copied()) return fetches.fetch(instruction, time);
    MemoryPort::fetch(instruction, time);
}

bool SoftTlb::confirm_and_fetch(InstructionRecord& instruction, u64 time) {
    for (CodePage* page : {instruction.page, &instruction.last_page()}) {
        if (!page->is_current && !blocks_->confirm(*page)) return false;
    }
    if (is_modelled_ && !fetches.first_level.is_copied()) {
        MemoryPort::fetch(instruction, time);
    } else {
        fetches.fetch_and_fill(instruction, time);
    }
    return true;
}

}  // namespace cutaway::accelerator
