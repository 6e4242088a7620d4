#include "accelerator/soft_tlb.h"

#include <numeric>
#include <utility>

namespace cutaway::accelerator {

using ir::AccessKind;

// In a way of the L1d, `state` has the index of its one entry. In a way of the dTLB, it has a bit for each 64th part of
// the page that may have any.
constexpr unsigned page_part_bits = page_bits - 6;

SoftTlb::SoftTlb(Context& context, const CodeShape& shape)
    : MemoryPort(context.state),
      fetches(context, shape, queue_),
      context_(context),
      shape_(shape),
      queue_(context),
      first_level_(context, queue_),
      counted_until_(FastCache::first_time) {
    context_.state.time = context_.data_clock = FastCache::first_time;
    context_.walked_pages[0].number = WalkedPage::none;

    // Zeros would match an access that ends in the first page, and it may start in the last.
    note_flat_page(0, false, false);
    note_flat_page(flat_places - 1, false, false);
}

void SoftTlb::reset(BlockCache& blocks) {
    blocks_ = &blocks;
    fetches.clear();
}

void SoftTlb::attach(Hardware& hardware, Invalidations& invalidations) {
    forget_everything();
    MemoryPort::attach(hardware, invalidations);
    size_ = shape_.soft_tlb_size();

    // An entry of zeros matches only the line at address 0, or passes for a clean one with that bit flipped. So only
    // those two need clearing, unless the size of a line has changed.
    const unsigned old_line_bits = std::exchange(entry_line_bits_, data_line_bits_);
    for (size_t index = 1; index <= soft_tlb_lines && old_line_bits != 0 && old_line_bits != data_line_bits_; index++) {
        clear_entry(index, data_line_bits_);
    }
    clear_entry(index_of(VirtAddr(0)), data_line_bits_);
    clear_entry(index_of(VirtAddr(SoftTlbEntry::is_clean)), data_line_bits_);
    invalidations_ = &invalidations;
    first_level_.attach(hardware, shape_);
    fetches.attach(hardware);
    path_ = shape_.has_watchpoints ? Path::Scalar : first_level_.path();

    // A side that is not copied uses the lower levels directly, and a lens's operations may ask how far a miss went.
    const bool can_wait = first_level_.is_copied() && shape_.has_quick_fetches() && !shape_.has_rewriters;
    queue_.attach(hardware, can_wait);
    core_ = hardware.running_core();
    if (shape_.has_cores()) describe_core();
}

void SoftTlb::forget(const Invalidations& invalidations) {
    constexpr size_t most_pages_one_by_one = 64;
    const bool is_short = !invalidations.everything && invalidations.pages.size() <= most_pages_one_by_one;
    for (const VirtAddr page : std::span(invalidations.pages).first(is_short ? invalidations.pages.size() : 0)) {
        forget_page(page);
    }
    if (!is_short || std::ranges::any_of(invalidations.frames, [this](Frame frame) { return is_pointed_at(frame); })) {
        forget_everything();
    }

    queue_.forget(invalidations);
    first_level_.forget(invalidations);
    fetches.first_level.forget(invalidations);
    if (shape_.has_cores() && hardware_->running_core() != core_) switch_core(hardware_->running_core());
}

void SoftTlb::publish_counts() {
    Hierarchy& hierarchy = hardware_->hierarchy;
    queue_.serve();
    if (first_level_.is_copied()) {
        Costs all_instructions;
        const u64 line_misses = std::exchange(context_.quick.line_misses, 0);
        const u64 conflict_misses = std::exchange(context_.quick.conflict_misses, 0);
        hierarchy.tlbs.count_miss(Dtlb, all_instructions, std::exchange(context_.quick.tlb_misses, 0));
        hierarchy.count_miss(L1d, all_instructions, line_misses);
        if (hierarchy.config().classify_misses) {
            hierarchy.count_kind(L1d, MissKind::Conflict, conflict_misses);
            hierarchy.count_kind(L1d, MissKind::Capacity, line_misses - conflict_misses);
        }
    }
    hierarchy.data_accesses += context_.data_clock - std::exchange(counted_until_, context_.data_clock);
}

void SoftTlb::publish_contents() {
    queue_.store();
    first_level_.store(context_.data_clock);
    fetches.first_level.store(fetch_timestamp(context_.state.time + 1, 0) - 1);
}

void SoftTlb::set_watchpoints(std::vector<Watchpoint> watchpoints) {
    MemoryPort::set_watchpoints(std::move(watchpoints));
    forget_everything();
}

// Entries

inline bool SoftTlb::has_entry(VirtAddr line, bool writes) const {
    const SoftTlbEntry& entry = entry_at(index_of(line));
    return (writes ? entry.writable_start : entry.readable_start) == line.value;
}

inline void SoftTlb::refresh(size_t index) {
    const SoftTlbEntry& entry = entry_at(index);
    context_.word_at(entry.line_timestamp) = context_.word_at(entry.page_timestamp) = ++context_.data_clock;
}

// For a store that has hit. Compiled code does the same in Compiler::write_through().
void SoftTlb::write_through(size_t index, u64 offset) {
    const FastCache::Way way{&context_.word_at(entry_at(index).line_timestamp)};
    queue_.write_back(PhysAddr((way.block() << data_line_bits_) + offset));
    if (queue_.is_due()) queue_.serve();
}

static SoftTlbEntry entry_for(VirtAddr address, unsigned line_bits, const WalkedPage& page, bool takes_stores) {
    const u64 start = address.value >> line_bits << line_bits;
    return {start, takes_stores && page.is_writable() ? start : start ^ page.no_stores, page.host + start % page_size};
}

// Watched memory must always come the slow way.
void SoftTlb::withhold_if_watched(VirtAddr address) {
    if (watchpoints_.empty()) return;
    const VirtAddr start(address.value >> data_line_bits_ << data_line_bits_);
    const interpreter::Watchpoints::Watched watched = watchpoints_.in(start, u64{1} << data_line_bits_);
    if (watched.reads) clear_entry(index_of(start), data_line_bits_);
    if (watched.writes) entry_at(index_of(start)).writable_start = start.value ^ SoftTlbEntry::is_read_only;
}

// An empty entry holds the start of a line that belongs to the next entry. No look-up here can match that, so entries
// need no valid bit.
inline void SoftTlb::clear_entry(size_t index, unsigned line_bits) {
    SoftTlbEntry& entry = entry_at(index);
    entry.readable_start = entry.writable_start = ~index << line_bits;
}

inline void SoftTlb::clear_lines(u64 page, u64 parts, unsigned line_bits) {
    for (const unsigned part : set_bits(parts)) {
        const u64 start = page << page_bits | part << page_part_bits;
        for (u64 offset = 0; offset < u64{1} << page_part_bits; offset += u64{1} << line_bits) {
            clear_entry(soft_tlb_index(VirtAddr(start + offset), line_bits), line_bits);
        }
    }
}

void SoftTlb::note_flat_page(u64 number, bool is_readable, bool is_writable) {
    context_.flat_pages[0][number % flat_places] = is_readable ? number : WalkedPage::none;
    context_.flat_pages[1][number % flat_places] = is_writable ? number : WalkedPage::none;
}

// A stray page has no place, and another page may have the one that it wants.
void SoftTlb::forget_flat_page(const WalkedPage& page) {
    if (!is_modelled_ && !page.is_stray()) note_flat_page(page.number, false, false);
}

void SoftTlb::forget_page(VirtAddr page) {
    WalkedPage& walked = context_.walked_pages[page.page_number() % walked_page_count];
    if (walked.is_for(page)) pointers_to(frame_of(walked.physical))--;
    forget_flat_page(walked);
    walked.number = WalkedPage::none;
    if (is_modelled_) {
        clear_lines(page.page_number(), ~u64{0}, data_line_bits_);
    } else {
        clear_entry(index_of(page), page_bits);
    }
}

void SoftTlb::forget_everything() {
    for (const u32 index : filled_pages_) {
        forget_flat_page(context_.walked_pages[index]);
        context_.walked_pages[index] = {.number = WalkedPage::none};
        if (!is_modelled_) clear_entry(walked_page_count - index, page_bits);
    }
    flushes_++;
    filled_pages_.clear();
    clear_all_lines();
}

void SoftTlb::clear_entry_of(FastCache::Way line) {
    if (line.entry() != 0) clear_entry(line.entry(), data_line_bits_);
}

void SoftTlb::clear_all_lines() {
    for (u64 first = 0; first < first_level_.tlb.way_count(); first += FastCache::group) {
        const u64* const states = &first_level_.tlb.way(first).state();
        if (std::accumulate(states, states + FastCache::group, u64{0}, std::bit_or()) == 0) continue;
        for (u64 index = first; index < first + FastCache::group; index++) {
            const FastCache::Way way = first_level_.tlb.way(index);
            clear_lines(way.block(), std::exchange(way.state(), 0), data_line_bits_);
        }
    }
}

// Translation

inline WalkedPage* SoftTlb::find_walked(VirtAddr address, bool writes) const {
    WalkedPage& page = context_.walked_pages[address.page_number() % walked_page_count];
    return page.is_for(address) && (page.is_writable() || !writes) ? &page : nullptr;
}

// A count from before the last flush means none.
u32& SoftTlb::pointers_to(Frame frame) {
    const auto number = static_cast<size_t>(frame);
    if (number >= pointer_counts_.size()) pointer_counts_.resize(2 * number + 1);
    PointerCount& pointers = pointer_counts_[number];
    if (pointers.flushes != flushes_) pointers = {flushes_, 0};
    return pointers.count;
}

WalkedPage* SoftTlb::walk(VirtAddr address, bool writes) {
    const std::optional<PageTableEntry> entry = hardware_->translate(address, writes ? Access::Write : Access::Read);
    if (!entry) return nullptr;

    Ram& ram = hardware_->ram;
    const Frame frame = entry->frame();
    const VirtAddr start = address.page_start();
    const bool has_window = shape_.flat_window != nullptr;
    if (has_window) window.take_in(ram, frame, start, writes, [this](Frame other) { return is_pointed_at(other); });

    // A frame of zeros, or one that is shared with a copy of the machine, moves when it is first written. A private
    // page is the only one to point at it, but for a shared page, pointers under other addresses go stale as well.
    if (writes && !ram.is_unshared(frame)) {
        if (entry->has(PageTableEntry::shared)) forget_everything();
        forget_page(start);
        ram.writable(frame);
        invalidations_->frames.clear();  // the others that moved during this run hold page tables
    }
    const size_t index = address.page_number() % walked_page_count;
    WalkedPage& page = context_.walked_pages[index];
    if (!page.is_for(address)) pointers_to(frame)++;
    if (page.host == nullptr) filled_pages_.push_back(index);
    forget_flat_page(page);
    const bool is_writable = entry->has(PageTableEntry::writable | PageTableEntry::dirty) && ram.is_unshared(frame);
    page = {address.page_number(), const_cast<u8*>(ram.readable(frame)), start_of(frame),
            is_writable ? SoftTlbEntry::is_clean : SoftTlbEntry::is_read_only};
    if (first_level_.is_copied()) {
        page.tlb_way = context_.offset_of(first_level_.tlb.find_or_other<Path::Scalar, 0>(address.page_number()).at);
    }
    if (has_window && page.host != window.place_of(start)) page.number |= WalkedPage::stray;
    return &page;
}

std::optional<SoftTlb::Page> SoftTlb::find_page(VirtAddr address, bool writes) {
    WalkedPage* page = find_walked(address, writes);
    if (page == nullptr) page = walk(address, writes);
    if (page == nullptr) return std::nullopt;
    if (page->is_stray()) {
        window.note_stray_access();
    } else if (!is_modelled_) {
        entry_at(index_of(address)) = entry_for(address, page_bits, *page, true);
        if (shape_.flat_window != nullptr) note_flat_page(page->number, true, page->is_writable());
        withhold_if_watched(address);
    }
    return Page{page->host, page->physical};
}

// Loads and stores

// A program that walks down a column seldom comes back to a line before it or its page has been evicted, and to make
// and clear those entries is much of the work. So an access that misses the dTLB or the L1d gets no entry, unless a
// line has lately been used again that would have had one. Each such use allows a number of entries.
inline bool SoftTlb::is_worth_an_entry(bool has_hit_tlb, Search in_cache) {
    QuickMissState& state = context_.quick;
    const u32 way = context_.offset_of(in_cache.way.at);
    if (!has_hit_tlb) {
        const bool is_allowed = --state.entries_after_page_misses >= 0;
        if (!is_allowed) state.line_without_entry = way;
        return is_allowed;
    }
    if (in_cache.hits) {
        state.entries_after_line_misses = entries_after_line_reuse;
        if (way == state.line_without_entry) state.entries_after_page_misses = entries_after_page_reuse;
    }
    return --state.entries_after_line_misses >= 0;
}

// The line may have an entry under another virtual address. A store may skip the model only if the line is dirty, or
// never will be.
inline void SoftTlb::fill_entry(VirtAddr address, const WalkedPage& page, FastCache::Way in_cache,
                                FastCache::Way in_tlb) {
    const size_t index = index_of(address);
    const bool takes_stores = in_cache.is_dirty() != 0 || shape_.writes_through;
    SoftTlbEntry entry = entry_for(address, data_line_bits_, page, takes_stores);
    entry.line_timestamp = context_.offset_of(&in_cache.timestamp());
    entry.page_timestamp = context_.offset_of(&in_tlb.timestamp());
    if (in_cache.entry() != 0) clear_entry(in_cache.entry(), data_line_bits_);
    in_cache.set_entry(index);
    in_tlb.state() |= u64{1} << (address.page_offset() >> page_part_bits);
    entry_at(index) = entry;
}

// An evicted page or line takes its entries with it.
template <Path P>
inline SoftTlb::Search SoftTlb::look_up_and_fill(VirtAddr address, WalkedPage& page, bool writes, bool counts_miss,
                                                 Costs& costs) {
    const unsigned line_bits = first_level_.line_bits<P>();
    const auto evict_page = [&](FastCache::Way way) { clear_lines(way.block(), way.state(), line_bits); };
    const auto evict_line = [&](FastCache::Way way) {
        if (way.entry() != 0) clear_entry(way.entry(), line_bits);
    };
    const u64 now = ++context_.data_clock;
    const PhysAddr physical = page.physical + address.page_offset();
    const FastCache::Way last_way = shape_.has_cores()
                                        ? first_level_.tlb.find_or_other<P, usual_tlb_ways>(address.page_number())
                                        : FastCache::Way{&context_.word_at(page.tlb_way)};
    const Search in_tlb = first_level_.search_tlb<P>(address, last_way);
    page.tlb_way = context_.offset_of(in_tlb.way.at);
    const Search in_cache = first_level_.search_cache<P>(physical, writes);
    first_level_.use_page<P>(in_tlb, address, now, costs, evict_page);
    first_level_.use_line<P>(in_cache, physical, writes, counts_miss, now, costs, evict_line);
    if (in_cache.way.at != nullptr && !page.is_stray() && !needs_bus(physical, false) &&
        is_worth_an_entry(in_tlb.hits, in_cache)) {
        fill_entry(address, page, in_cache.way, in_tlb.way);
    }
    return in_cache;
}

// The plain port has counted this access already, so its ticks of the clock must not count again.
bool SoftTlb::look_up(VirtAddr address, PhysAddr physical, bool writes, bool counts_miss, Costs& costs) {
    if (!first_level_.is_copied()) return MemoryPort::look_up(address, physical, writes, counts_miss, costs);
    WalkedPage* page = find_walked(address, writes);
    counted_until_++;
    if (page == nullptr) page = walk(address, writes);
    const Search in_cache = look_up_and_fill<Path::Scalar>(address, *page, writes, counts_miss, costs);
    withhold_if_watched(address);
    if (queue_.is_due()) queue_.serve();
    return !in_cache.hits;
}

// Splits the pointer so that the offset fails the range check of any neighbouring access.
static SoftTlb::HostAddress without_neighbours(const u8* host) {
    return {reinterpret_cast<u8*>(reinterpret_cast<u64>(host) - SoftTlb::far_outside), SoftTlb::far_outside};
}

// If an access spans two lines of one page, and both have entries, it is just two hits. Otherwise this gives null.
u8* SoftTlb::access_two_lines(VirtAddr address, unsigned size, AccessKind kind) {
    const bool writes = kind != AccessKind::Read;
    const VirtAddr line(address.value >> data_line_bits_ << data_line_bits_);
    const VirtAddr next = line + (u64{1} << data_line_bits_);
    const VirtAddr end = address + size;
    if (end <= next || end - next > next - line || next.page_offset() == 0) return nullptr;
    if ((writes && shape_.writes_through) || !has_entry(line, writes) || !has_entry(next, writes)) return nullptr;
    if (kind != AccessKind::WriteBack) {
        refresh(index_of(line));
        refresh(index_of(next));
        counted_until_++;
    }
    return entry_at(index_of(line)).host + (address - line);
}

template <AccessKind Kind>
SoftTlb::HostAddress SoftTlb::access_unusually(SoftTlb& self, VirtAddr address, unsigned size, Costs& costs) {
    u8* host = self.access_two_lines(address, size, Kind);
    if (host == nullptr) host = self.access_in_parts(address, size, Kind, costs);
    return host != nullptr ? without_neighbours(host) : HostAddress{};
}

template <AccessKind Kind, Path P>
SoftTlb::HostAddress SoftTlb::access_and_fill(SoftTlb& self, VirtAddr address, unsigned size, Costs& costs) {
    constexpr bool writes = Kind != AccessKind::Read;
    WalkedPage* page = self.find_walked(address, writes);
    const u64 offset = address.value & low_mask(self.data_line_bits_);
    if (page == nullptr || page->is_stray() || (offset + size - 1) >> self.data_line_bits_ != 0) {
        return access_unusually<Kind>(self, address, size, costs);
    }

    const PhysAddr physical = page->physical + address.page_offset();
    if (self.needs_bus(physical, writes)) self.use_bus(address, physical, size, writes, costs);

    // The first store to a line that has an entry for reading only makes it dirty, or is written through.
    if (writes && self.has_entry(address - offset, false)) {
        SoftTlbEntry& entry = self.entry_at(self.index_of(address));
        const FastCache::Way way{&self.context_.word_at(entry.line_timestamp)};
        self.first_level_.write<P>(way, physical);
        entry.writable_start = entry.readable_start;
        self.refresh(self.index_of(address));
        if (self.queue_.is_due()) self.queue_.serve();
        return {entry.host, offset};
    }

    u8* const line = page->host + (address.page_offset() - offset);
    __builtin_prefetch(line);
    for (const i64 distance : prefetched_lines) {
        __builtin_prefetch(line + distance * static_cast<i64>(host_line_size));
    }
    const Search in_cache = self.look_up_and_fill<P>(address, *page, writes, true, costs);
    if (self.queue_.is_due()) self.queue_.serve();
    const bool is_sure_to_hit = in_cache.way.at != nullptr && !self.needs_bus(physical, false);
    return is_sure_to_hit ? HostAddress{line, offset} : without_neighbours(line + offset);
}

template <AccessKind Kind>
SoftTlb::AccessFunction SoftTlb::access_function() const {
    switch (path_) {
    case Path::Usual: return access_and_fill<Kind, Path::Usual>;
    case Path::General: return access_and_fill<Kind, Path::General>;
    default: return access_unusually<Kind>;
    }
}

SoftTlb::AccessFunction SoftTlb::access_and_fill_for(AccessKind kind) const {
    using enum AccessKind;
    switch (kind) {
    case Read: return access_function<Read>();
    case Write: return access_function<Write>();
    case Modify: return access_function<Modify>();
    default: return access_unusually<WriteBack>;
    }
}

u8* SoftTlb::access(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    const u64 offset = address.value & low_mask(data_line_bits_);
    if ((offset + size - 1) >> data_line_bits_ == 0 && has_entry(address - offset, kind != AccessKind::Read)) {
        if (is_modelled_ && kind != AccessKind::WriteBack) refresh(index_of(address));
        if (shape_.is_written_through(kind)) write_through(index_of(address), offset);
        return entry_at(index_of(address)).host + offset;
    }
    const HostAddress found = access_and_fill_for(kind)(*this, address, size, costs);
    return reinterpret_cast<u8*>(reinterpret_cast<u64>(found.base) + found.offset);
}

// Groups

// Only the first access is sure to happen, so no other page may be walked to. The groups before this one rely on their
// pages staying where they are, which is in doubt once everything has been forgotten.
bool SoftTlb::cover_pages(VirtAddr address, const Safepoint& group) {
    const u64 flushes = flushes_;
    if (!find_page(address, group.reach.leader_writes) || flushes_ != flushes) return false;
    const VirtAddr first = address - group.reach.before;
    const VirtAddr last = first + (group.reach.size - 1);
    if (has_entry(first.page_start(), group.reach.writes) && has_entry(last.page_start(), group.reach.writes)) {
        return window.place_of(first) <= window.place_of(last);
    }
    group.trace->note_failed_check();
    return false;
}

// Once it is sure that none can fault, the accesses go through the model one by one.
bool SoftTlb::cover_lines(VirtAddr address, const GroupSafepoint& group) {
    group.trace->note_failed_check();
    const auto is_simple = [&](const GroupMember& member) {
        const VirtAddr start = address + member.distance;
        WalkedPage* page = find_walked(start, member.kind != AccessKind::Read);
        return page != nullptr && !page->is_stray() && start.page_offset() + member.size <= page_size;
    };
    if (group.trace->is_too_bold || !std::ranges::all_of(group.members, is_simple)) return false;
    for (const GroupMember& member : group.members) {
        access(address + member.distance, member.size, member.kind, *member.costs);
    }
    return true;
}

// Fetches

void SoftTlb::fetch(BlockInstruction instruction, u64 time) {
    if (fetches.first_level.is_copied()) return fetches.fetch_and_fill(instruction, time);
    MemoryPort::fetch(instruction, time);
}

void SoftTlb::count_fetch_tolls(u64 count) {
    Costs all_instructions;
    hardware_->hierarchy.tlbs.count_walk(all_instructions, count);
    hardware_->hierarchy.count_memory_access(all_instructions, count);
}

bool SoftTlb::confirm_and_fetch(BlockInstruction instruction, u64 time) {
    const auto confirm = [this](CodePage& page) { return page.is_current || blocks_->confirm(page); };
    if (!confirm(*instruction.block->page) || !confirm(instruction.block->last_page())) return false;
    if (!shape_.has_quick_fetches()) {
        MemoryPort::fetch(instruction, time);
        return true;
    }
    fetches.fetch_and_fill(instruction, time);

    // An instruction on two pages is fetched from each.
    if (shape_.charges_fetch_tolls() && instruction.block->second_page != nullptr) {
        instruction.costs().stall_cycles += *shape_.fetch_toll;
        count_fetch_tolls(1);
    }
    return true;
}

}  // namespace cutaway::accelerator
