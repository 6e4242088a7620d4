#include "cpu/engine/data_port.h"

#include <utility>

#include "cpu/engine/keep_mxcsr.h"

namespace cutaway::engine {

using ir::AccessKind;

void model_walk(Hardware& hardware, VirtAddr address, Costs& costs) {
    if (!hardware.hierarchy.config().walks_use_caches) return;
    for (const PhysAddr entry : walk_page_tables(hardware.ram, hardware.page_table_root, address).entries) {
        hardware.hierarchy.read_page_table_entry(entry, costs);
    }
}

Stop fault_at(VirtAddr address, Access access, unsigned size) {
    const bool is_canonical = static_cast<u64>(sign_extend(address.value, 48)) == address.value;
    return {is_canonical ? StopReason::PageFault : StopReason::GeneralProtection, address, access,
            static_cast<u8>(size)};
}

DataPort::DataPort(Context& context, bool makes_shortcuts) : context_(context), allows_shortcuts_(makes_shortcuts) {
    clear_shortcut(0);
    context_.translations[0].page = Translation::no_page;
}

void DataPort::attach(Hardware& hardware, const CodeShape& shape) {
    forget_everything();
    const HierarchyConfig& config = hardware.hierarchy.config();
    const Cache* lines = hardware.hierarchy.cache(L1d);
    const Cache* pages = hardware.hierarchy.tlb(Dtlb);
    hardware_ = &hardware;
    is_modelled_ = shape.is_modelled;
    is_unusual_ = config.classify_misses || config.walks_use_caches;
    granule_bits_ = shape.data_granule_bits;
    makes_shortcuts_ = allows_shortcuts_ && (!is_modelled_ || (lines && pages && !config.classify_misses));
    line_shortcuts_.resize(lines != nullptr ? lines->sets() * lines->ways() : 0);
    page_shortcuts_.resize(pages != nullptr ? pages->sets() * pages->ways() : 0);

    ModelTables& tables = context_.model;
    for (const CacheLevel level : {L1i, L1d, L2, L3}) {
        if (Cache* cache = hardware.hierarchy.cache(level)) tables.caches[level] = cache->arrays();
    }
    for (const TlbLevel level : {Itlb, Dtlb, L2Tlb}) {
        if (Cache* tlb = hardware.hierarchy.tlb(level)) tables.tlbs[level] = tlb->arrays();
    }
    tables.hierarchy = &hardware.hierarchy;
    tables.backlog = &hardware.hierarchy.backlog;
    tables.lower_clock = &hardware.hierarchy.lower_clock;
    tables.stall_cycles = &hardware.hierarchy.stall_cycles();
    tables.line_shortcuts = line_shortcuts_.data();
    tables.page_shortcuts = page_shortcuts_.data();
}

[[gnu::always_inline]] inline void DataPort::clear_shortcut(size_t index) {
    const u64 nowhere = index == 0 ? page_size : 0;
    context_.shortcuts[index].readable_start = nowhere;
    context_.shortcuts[index].writable_start = nowhere;
}

[[gnu::always_inline]] inline void DataPort::clear_shortcuts(PageShortcuts& page) {
    for (; page.parts != 0; page.parts &= page.parts - 1) {
        const u64 start = u64{static_cast<unsigned>(std::countr_zero(page.parts))} << page_part_bits;
        for (u64 offset = 0; offset < u64{1} << page_part_bits; offset += u64{1} << granule_bits_) {
            clear_shortcut(page.first + ((start + offset) >> granule_bits_));
        }
    }
}

void DataPort::forget_everything() {
    for (const u32 index : filled_translations_) {
        context_.translations[index] = {.page = Translation::no_page};
        clear_shortcut(index % shortcut_count);
    }
    filled_translations_.clear();
    for (PageShortcuts& page : page_shortcuts_) {
        clear_shortcuts(page);
    }
}

void DataPort::forget_page(VirtAddr page) {
    context_.translations[page.page_number() % translation_count].page = Translation::no_page;
    PageShortcuts all{is_modelled_ ? ~u64{0} : 1, shortcut_index(page.value)};
    clear_shortcuts(all);
}

[[gnu::always_inline]] inline const Translation* DataPort::translate(VirtAddr address, bool writes) {
    const Translation& known = context_.translations[address.page_number() % translation_count];
    if (known.page == address.page_number() && (known.is_writable || !writes)) [[likely]] {
        return &known;
    }
    return walk(address, writes);
}

const Translation* DataPort::walk(VirtAddr address, bool writes) {
    Ram& ram = hardware_->ram;
    const std::optional<PageTableEntry> entry =
        cutaway::translate(ram, hardware_->page_table_root, address, writes ? Access::Write : Access::Read);
    if (!entry) return nullptr;

    // A frame that is shared with a copy of the machine moves when it is first written, and a private page is the
    // only one to point at it. For a shared page, pointers under other addresses go stale as well.
    const Frame frame = entry->frame();
    if (writes && !ram.is_own(frame)) {
        if (entry->has(PageTableEntry::shared)) forget_everything();
        forget_page(address.page_start());
        ram.take_back(frame);
        ram.writable(frame);
    }

    const size_t index = address.page_number() % translation_count;
    if (context_.translations[index].host == nullptr) filled_translations_.push_back(index);
    const bool is_writable = entry->has(PageTableEntry::writable | PageTableEntry::dirty) && ram.is_own(frame);
    context_.translations[index] = {address.page_number(), const_cast<u8*>(ram.lend(frame)), start_of(frame),
                                    is_writable};
    return &context_.translations[index];
}

// Puts one line of an access through the hierarchy, and returns whether it missed the L1d.
[[gnu::always_inline]] inline bool DataPort::model(VirtAddr address, const Translation& translation, bool writes,
                                                   Costs& costs, bool counts_miss) {
    Hierarchy& hierarchy = hardware_->hierarchy;
    const u64 now = ++context_.data_clock;
    const Hierarchy::Outcome page = hierarchy.look_up_page(Dtlb, address.page_number(), now, costs);
    if (is_unusual_ && page.walks) [[unlikely]] {
        model_walk(*hardware_, address, costs);
    }
    const PhysAddr physical = translation.physical + address.page_offset();
    const Hierarchy::Outcome line = hierarchy.look_up_line(L1d, physical, writes, now, costs, counts_miss);
    if (!makes_shortcuts_) [[unlikely]] {
        return line.missed;
    }

    PageShortcuts& resting = page_shortcuts_[page.way];
    if (page.missed) clear_shortcuts(resting);
    if (line.way == Cache::absent) [[unlikely]] {
        return line.missed;
    }
    const size_t index = shortcut_index(address.value);
    clear_shortcut(std::exchange(line_shortcuts_[line.way], index));
    resting.first = shortcut_index(address.page_start().value);
    resting.parts |= u64{1} << (address.page_offset() >> page_part_bits);

    // A store may skip the model only if the line is already dirty.
    Cache& lines = *hierarchy.cache(L1d);
    const u64 start = address.value >> granule_bits_ << granule_bits_;
    const bool is_dirty = translation.is_writable && lines.line(line.way).state == Cache::State::Dirty;
    context_.shortcuts[index] = {start, is_dirty ? start : start ^ page_size, translation.host + start % page_size,
                                 lines.stamp_to_refresh(line.way, context_.unused_stamp)};
    context_.page_stamps[index] = hierarchy.tlb(Dtlb)->stamp_to_refresh(page.way, context_.unused_stamp);
    return line.missed;
}

[[gnu::always_inline]] inline u8* DataPort::access_memory(VirtAddr address, unsigned size, AccessKind kind,
                                                          Costs& costs) {
    const bool spans_granules = (address.value ^ (address.value + size - 1)) >> granule_bits_ != 0;
    if (spans_granules || is_unusual_) [[unlikely]] {
        return access_in_parts(address, size, kind, costs);
    }
    const bool writes = kind != AccessKind::Read;
    const Translation* translation = translate(address, writes);
    if (translation == nullptr) [[unlikely]] {
        return fault(address, size, writes);
    }
    if (is_modelled_) {
        if (kind != AccessKind::WriteBack) model(address, *translation, writes, costs, true);
    } else if (makes_shortcuts_) {
        const u64 start = address.page_start().value;
        context_.shortcuts[shortcut_index(start)] = {start, translation->is_writable ? start : start ^ page_size,
                                                     translation->host};
    }
    return translation->host + address.page_offset();
}

u8* DataPort::access_without_shortcut(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    if (!watchpoints_.empty()) [[unlikely]] {
        return access_among_watchpoints(address, size, kind, costs);
    }
    return access_memory(address, size, kind, costs);
}

void DataPort::set_watchpoints(std::vector<Watchpoint> watchpoints) {
    watchpoints_ = Watchpoints(std::move(watchpoints));
    forget_everything();
}

u8* DataPort::access_among_watchpoints(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    u8* host = access_memory(address, size, kind, costs);
    if (host == nullptr) return nullptr;

    const u64 granule = u64{1} << granule_bits_;
    for (VirtAddr start(align_down(address.value, granule)); start < address + size; start += granule) {
        const size_t index = shortcut_index(start.value);
        const Watchpoints::Watched watched = watchpoints_.in(start, granule);
        if (watched.reads) clear_shortcut(index);
        if (watched.writes) context_.shortcuts[index].writable_start = start.value ^ page_size;
    }

    const Watchpoints::Watched watched = watchpoints_.in(address, size);
    const bool reads = kind == AccessKind::Read || kind == AccessKind::Modify;
    const bool writes = kind == AccessKind::Write || kind == AccessKind::Modify;
    if ((reads && watched.reads) || (writes && watched.writes)) {
        watched_accesses.push_back({address, physical_address(address), static_cast<u8>(size),
                                    writes ? Access::Write : Access::Read, reads && writes});
        context_.deadline = 0;
    }
    return host;
}

u8* DataPort::access_in_parts(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    // Both pages are checked before either is touched.
    const bool writes = kind != AccessKind::Read;
    const VirtAddr last = address + (size - 1);
    if (translate(address, writes) == nullptr) return fault(address, size, writes);
    if (translate(last, writes) == nullptr) return fault(last.page_start(), size, writes);

    if (is_modelled_ && kind != AccessKind::WriteBack) {
        std::optional<KeepMxcsr> guests_flags;  // the classifier's hash table computes with floats
        if (is_unusual_) guests_flags.emplace();
        bool has_missed = model(address, *translate(address, writes), writes, costs, true);
        const u64 granule = u64{1} << granule_bits_;
        for (VirtAddr part(align_down(address.value, granule) + granule); part <= last; part += granule) {
            hardware_->hierarchy.second_lines++;
            has_missed |= model(part, *translate(part, writes), writes, costs, !has_missed);
        }
    }
    if (address.page_number() == last.page_number()) return translate(address, writes)->host + address.page_offset();

    u8* bounce = reinterpret_cast<u8*>(&context_.bounce);
    const bool stores = kind == AccessKind::Write || kind == AccessKind::WriteBack;
    for (unsigned i = 0; i < size; i++) {
        u8& byte = translate(address + i, writes)->host[(address + i).page_offset()];
        (stores ? byte : bounce[i]) = stores ? bounce[i] : byte;
    }
    return bounce;
}

PhysAddr DataPort::physical_address(VirtAddr address) {
    return translate(address, false)->physical + address.page_offset();
}

u8* DataPort::fault(VirtAddr address, unsigned size, bool writes) {
    context_.stop = fault_at(address, writes ? Access::Write : Access::Read, size);
    return nullptr;
}

}  // namespace cutaway::engine
