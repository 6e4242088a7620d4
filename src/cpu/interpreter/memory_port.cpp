#include "cpu/interpreter/memory_port.h"

#include <cstring>

#include "base/bits.h"

namespace cutaway::interpreter {

using ir::AccessKind;

Stop fault_at(VirtAddr address, Access access, unsigned size) {
    return {is_canonical(address) ? StopReason::PageFault : StopReason::GeneralProtection, address, access,
            static_cast<u8>(size)};
}

void MemoryPort::attach(Hardware& hardware, Invalidations& /*invalidations*/) {
    const HierarchyConfig& config = hardware.hierarchy.config();
    hardware_ = &hardware;
    is_modelled_ = config.is_modelled();
    data_line_bits_ = config.line_bits(L1d);
    code_line_bits_ = config.line_bits(L1i);
}

void MemoryPort::forget(const Invalidations& /*invalidations*/) {
    for (RecentPage* recent : filled_pages_) {
        *recent = {};
    }
    filled_pages_.clear();
}

std::optional<MemoryPort::Page> MemoryPort::find_page(VirtAddr address, bool writes) {
    const std::optional<PageTableEntry> entry = hardware_->translate(address, writes ? Access::Write : Access::Read);
    if (!entry) return std::nullopt;
    Ram& ram = hardware_->ram;
    const Frame frame = entry->frame();
    if (writes && !ram.is_unshared(frame)) forget({});  // its bytes are about to move
    const Page page{writes ? ram.writable(frame) : const_cast<u8*>(ram.readable(frame)), start_of(frame)};

    RecentPage& recent = recent_pages_[address.page_number() % recent_pages_.size()];
    if (recent.page.bytes == nullptr) filled_pages_.push_back(&recent);
    recent = {address.page_number(), writes, page};
    return page;
}

bool MemoryPort::look_up(VirtAddr address, PhysAddr physical, bool writes, bool counts_miss, Costs& costs) {
    return hardware_->look_up(address, physical, writes ? Access::Write : Access::Read, counts_miss, costs,
                              state_.miss);
}

// Most accesses lie within one line, of a page that has just been used.
[[gnu::flatten]] u8* MemoryPort::access(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    const bool writes = kind != AccessKind::Read;
    const RecentPage& recent = recent_pages_[address.page_number() % recent_pages_.size()];
    const bool spans_lines = (address.value ^ (address.value + size - 1)) >> data_line_bits_ != 0;
    if (recent.number != address.page_number() || (writes && !recent.is_writable) || spans_lines ||
        !watchpoints_.empty()) {
        return access_in_parts(address, size, kind, costs);
    }
    if (is_modelled_ && kind != AccessKind::WriteBack) {
        hardware_->hierarchy.data_accesses++;
        const PhysAddr physical = recent.page.start + address.page_offset();
        MemoryPort::use_bus(address, physical, size, writes, costs);
        MemoryPort::look_up(address, physical, writes, true, costs);
    }
    return recent.page.bytes + address.page_offset();
}

[[gnu::noinline]] u8* MemoryPort::access_in_parts(VirtAddr address, unsigned size, AccessKind kind, Costs& costs) {
    // An access may span two pages. Both are checked before either is touched.
    const bool writes = kind != AccessKind::Read;
    const VirtAddr last = address + (size - 1);
    const bool spans_pages = last.page_start() != address.page_start();
    const std::optional<Page> first = find_page(address, writes);
    const std::optional<Page> second = first && spans_pages ? find_page(last, writes) : first;
    if (!second) {
        state_.stop = fault_at(first ? last.page_start() : address, writes ? Access::Write : Access::Read, size);
        return nullptr;
    }

    if (is_modelled_ && kind != AccessKind::WriteBack) {
        hardware_->hierarchy.data_accesses++;
        const u64 line_size = u64{1} << data_line_bits_;
        bool has_missed = false;
        for (VirtAddr line(align_down(address.value, line_size)); line <= last; line += line_size) {
            const VirtAddr part = std::max(line, address);
            const Page& page = part.page_start() == address.page_start() ? *first : *second;
            const PhysAddr physical = page.start + part.page_offset();
            if (hardware_->bus.is_in_use())
                use_bus(part, physical, std::min(line + line_size, last + 1) - part, writes, costs);
            has_missed |= look_up(part, physical, writes, !has_missed, costs);
        }
    }
    if (!watchpoints_.empty()) note_if_watched(address, size, kind);

    u8* const bytes = first->bytes + address.page_offset();
    if (!spans_pages) return bytes;
    u8* const bounce = reinterpret_cast<u8*>(&state_.bounce);
    const size_t in_first = page_size - address.page_offset();
    if (kind == AccessKind::Write || kind == AccessKind::WriteBack) {
        std::memcpy(bytes, bounce, in_first);
        std::memcpy(second->bytes, bounce + in_first, size - in_first);
    } else {
        std::memcpy(bounce, bytes, in_first);
        std::memcpy(bounce + in_first, second->bytes, size - in_first);
    }
    return bounce;
}

// Unlike a load or store, an instruction counts a miss for each line that it spans.
[[gnu::flatten]] void MemoryPort::fetch(BlockInstruction instruction, u64 /*time*/) {
    const u64 line_size = u64{1} << code_line_bits_;
    for (VirtAddr line(align_down(instruction.address().value, line_size)); line <= instruction.last_byte();
         line += line_size) {
        const PhysAddr physical = start_of(instruction.page_of(line).frame) + line.page_offset();
        hardware_->look_up(line, physical, Access::Execute, true, instruction.costs(), state_.miss);
    }
}

void MemoryPort::note_if_watched(VirtAddr address, unsigned size, AccessKind kind) {
    const Watchpoints::Watched watched = watchpoints_.in(address, size);
    const bool reads = kind == AccessKind::Read || kind == AccessKind::Modify;
    const bool writes = kind == AccessKind::Write || kind == AccessKind::Modify;
    if (!(reads && watched.reads) && !(writes && watched.writes)) return;
    watched_accesses.push_back({address, physical_address(address), static_cast<u8>(size),
                                writes ? Access::Write : Access::Read, reads && writes});
    state_.deadline = 0;
}

}  // namespace cutaway::interpreter
