// The kernel's side of the page tables (CS:APP 9.3, 9.6.3 and 9.7).
//
// A program uses virtual addresses. RAM is a row of frames of 4 KiB, and a page table says which frame holds each page
// of addresses. The hardware reads the tables (hardware/page_table.h), and pays for that at each miss of the TLBs, but
// only the kernel builds them. They lie in frames of the simulated RAM, as a tree of four levels with 512 entries in
// each table:
//
//     AddressSpace::root -> level 0 -> level 1 -> level 2 -> level 3 -> the page's frame
//
// Each address space has a tree of its own, and a table is made only when a page below it is first mapped. An entry of
// the last level is in one of three states:
//
//     empty      all zeros             never touched, or evicted with nothing to keep in swap
//     present    frame, permissions    in RAM; the hardware uses it, and sets its accessed and dirty bits
//     swapped    slot, swapped_bit     in swap; the hardware sees only that it is not present
//
// The tables say only what is in RAM now. What should be at each address is in the list of areas (address_space.h), and
// a page fault fills in an entry from that (fault.cpp). An entry may allow less than its area does. That is the whole
// trick of copy-on-write: share_pages() gives a child the parent's frames, and makes both entries read-only.
//
// The rules:
//   - A present entry holds one reference to its frame, and a swapped entry one to its slot. A frame or a slot is free
//     when its last reference has gone. write_entry() leaves that counting to its caller.
//   - The TLBs remember present pages, and do not notice when the tables change. So write_entry() invalidates
//     the page whenever it replaces a present entry of the loaded address space. The TLBs hold nothing of the other
//     spaces, because a switch flushes them.
//   - The dirty bit is in the entry, but it is the frame that must be saved. So whoever removes a dirty entry first
//     copies the bit to the frame's record, as FrameInfo::is_dirty.
#include "kernel/memory/page_tables.h"

#include "base/bits.h"
#include "kernel/file/contents.h"
#include "kernel/kernel.h"

namespace cutaway::os {
namespace {

using Entry = PageTableEntry;

constexpr unsigned last_level = page_table_levels - 1;
constexpr u64 usage_bits = Entry::accessed | Entry::dirty;

// How many bytes of addresses one entry of this level covers.
constexpr u64 span_of(unsigned level) {
    return page_size << (9 * (last_level - level));
}

void visit_table(const Ram& ram, Frame table, unsigned level, VirtAddr start, VirtAddr end, const EntryVisitor& visit) {
    if (start >= end) return;
    const u64 span = span_of(level);
    const VirtAddr base(align_down(start.value, span * entries_per_table));
    const u64 last = table_index(end - 1, level);
    const u8* entries = ram.readable(table);
    for (u64 index = table_index(start, level); index <= last; index++) {
        const Entry entry{load<u64>(entries + index * sizeof(u64))};
        if (entry.bits == 0) continue;
        const VirtAddr address = base + index * span;
        if (level == last_level) {
            visit(address, entry);
        } else {
            visit_table(ram, entry.frame(), level + 1, std::max(start, address), std::min(end, address + span), visit);
        }
        entries = ram.readable(table);  // writing a frame can move its bytes in the host; see hardware/ram.h
    }
}

// Gives up the reference that an entry held.
void release_entry(Kernel& kernel, Entry entry) {
    if (!entry.has(Entry::present)) return release(kernel, slot_in(entry));
    if (entry.has(Entry::dirty)) {
        kernel.frames[entry.frame()].is_dirty = true;
        if (kernel.frames.view(entry.frame()).use == FrameInfo::Use::File) write_back_to_host(kernel, entry.frame());
    }
    release(kernel, entry.frame());
}

void free_table(Kernel& kernel, Frame table, unsigned level) {
    const auto entries = load<std::array<Entry, entries_per_table>>(kernel.hardware.ram.readable(table));
    for (const Entry entry : entries) {
        if (entry.bits == 0) continue;
        if (level == last_level) {
            release_entry(kernel, entry);
        } else {
            free_table(kernel, entry.frame(), level + 1);
        }
    }
    release(kernel, table);
}

}  // namespace

Entry entry_for(const Kernel& kernel, const VmArea& area, Frame frame) {
    const FrameInfo& info = kernel.frames.view(frame);
    const bool is_file = info.use == FrameInfo::Use::File;
    u64 flags = Entry::present;
    if (area.allows(Access::Read)) flags |= Entry::user;
    if (area.allows(Access::Write) && (area.is_shared || (!is_file && info.references == 1))) flags |= Entry::writable;
    if (!area.allows(Access::Execute)) flags |= Entry::no_execute;
    if (is_file && (area.is_shared || kernel.files.vnodes.view(info.file).as<RegularFile>().has_shared_writers)) {
        flags |= Entry::shared;
    }
    return Entry::to(frame, flags);
}

Entry read_entry(const Kernel& kernel, SpaceId space, VirtAddr page) {
    return walk_page_tables(kernel.hardware.ram, kernel.spaces.view(space).root, page).page;
}

void write_entry(Kernel& kernel, SpaceId id, VirtAddr page, Entry entry) {
    Ram& ram = kernel.hardware.ram;
    AddressSpace& space = kernel.spaces[id];
    Frame table = space.root;
    const auto place_at = [&](unsigned level) { return start_of(table) + table_index(page, level) * sizeof(u64); };
    for (unsigned level = 0; level < last_level; level++) {
        Entry next{ram.read_word(place_at(level))};
        if (next.bits == 0) {
            const Frame added = allocate_frame(kernel, {FrameInfo::Use::PageTable});
            next = Entry::to(added, Entry::present | Entry::writable | Entry::user);
            ram.write_word(place_at(level), next.bits);
            space.table_count++;
        }
        table = next.frame();
    }
    const Entry old{ram.read_word(place_at(last_level))};
    if (old.has(Entry::present)) drain_stores_to_page(kernel, id, page);
    ram.write_word(place_at(last_level), entry.bits);
    if (entry.has(Entry::present)) space.resident_pages++;
    if (old.has(Entry::present)) space.resident_pages--;
    space.peak_pages = std::max(space.peak_pages, space.resident_pages);
    const CoreSet users = old.has(Entry::present) ? kernel.cores.that_have_loaded(id) : 0;
    if (users != 0) kernel.hardware.invalidate_page(page, users);
}

void for_each_entry(const Kernel& kernel, SpaceId space, VirtAddr start, VirtAddr end, const EntryVisitor& visit) {
    visit_table(kernel.hardware.ram, kernel.spaces.view(space).root, 0, start, std::min(end, user_space_end), visit);
}

void share_pages(Kernel& kernel, SpaceId from, SpaceId to, const VmArea& area) {
    for_each_entry(kernel, from, area.start, area.end, [&](VirtAddr page, Entry entry) {
        if (entry.has(Entry::present)) {
            FrameInfo& frame = kernel.frames[entry.frame()];
            frame.references++;
            frame.is_copy = false;
        } else {
            kernel.swap.slots.edit()[slot_in(entry)].references++;
        }
        if (entry.has(Entry::writable) && !area.is_shared) {
            entry.bits &= ~Entry::writable;
            write_entry(kernel, from, page, entry);
        }
        write_entry(kernel, to, page, entry);
    });
}

void refresh_permissions(Kernel& kernel, SpaceId space, const VmArea& area) {
    for_each_entry(kernel, space, area.start, area.end, [&](VirtAddr page, Entry entry) {
        if (!entry.has(Entry::present)) return;
        const Entry fresh{entry_for(kernel, area, entry.frame()).bits | (entry.bits & usage_bits)};
        if (fresh.bits != entry.bits) write_entry(kernel, space, page, fresh);
    });
}

void drop_pages(Kernel& kernel, SpaceId space, VirtAddr start, VirtAddr end) {
    for_each_entry(kernel, space, start, end, [&](VirtAddr page, Entry entry) {
        write_entry(kernel, space, page, {});
        release_entry(kernel, entry);
    });
}

// A move need not keep the alignment, so the pages under one table of the source may straddle two at the destination.
u64 tables_to_move(const Kernel& kernel, SpaceId space, const VmArea& area) {
    u64 count = 0;
    std::array<u64, last_level> latest;
    latest.fill(~u64{0});
    for_each_entry(kernel, space, area.start, area.end, [&](VirtAddr page, Entry) {
        for (unsigned level = 0; level < last_level; level++) {
            const u64 table = page.value / span_of(level);
            if (std::exchange(latest[level], table) != table) count += 2;
        }
    });
    return count;
}

void move_pages(Kernel& kernel, SpaceId space, VirtAddr start, VirtAddr end, VirtAddr destination) {
    for_each_entry(kernel, space, start, end, [&](VirtAddr page, Entry entry) {
        write_entry(kernel, space, page, {});
        write_entry(kernel, space, destination + (page - start), entry);
    });
}

void free_page_tables(Kernel& kernel, Frame root) {
    free_table(kernel, root, 0);
}

}  // namespace cutaway::os
