// x86-64's page tables, as the hardware reads them (CS:APP 9.6.3 and 9.7.1).
//
// A program's addresses are virtual. Its memory is cut into pages of 4 KB, RAM is cut into frames of the same size, and
// a page table says which frame each page is in, if any. Each process has tables of its own, so one address means
// different memory in each, and none can name what is another's.
//
// One flat table would need 2^36 entries, nearly all unused. So the tables form a tree of four levels, in which a
// branch that maps nothing is left out. Each table is one frame of 512 entries, and nine bits of the address choose
// one:
//
//      47      39 38      30 29      21 20      12 11        0
//     | index 0  | index 1  | index 2  | index 3  |  offset   |     a virtual address
//          |          |          |          |           |
//   CR3 -> table ---> table ---> table ---> table ---> frame
//
// To follow that path is a page walk: four reads of RAM, each of which gives the frame for the next. It starts from the
// register CR3, which the kernel loads when it switches processes. The TLBs spare the CPU most walks (tlb.h).
//
// The last entry also has the page's rights. If an entry on the way is not present, or the rights do not allow the
// access, the instruction is abandoned and the kernel is called. That is a page fault (kernel/memory/fault.cpp). The
// kernel may repair the entry and have the instruction run again, or end the program with SIGSEGV.
//
// The kernel builds the tables, which lie in RAM as any data does. The hardware writes just two bits of the last entry:
// accessed, when the page is used, and dirty, when it is written. The kernel reads them to choose pages to evict.
#pragma once

#include <array>
#include <optional>

#include "hardware/ram.h"

namespace cutaway {

constexpr unsigned page_table_levels = 4;
constexpr unsigned entries_per_table = 512;
constexpr VirtAddr user_space_end{u64{1} << 47};

constexpr unsigned table_index(VirtAddr address, unsigned level) {
    return (address.value >> (39 - 9 * level)) % entries_per_table;
}

struct PageTableEntry {
    static constexpr u64 present = 1 << 0;
    static constexpr u64 writable = 1 << 1;
    static constexpr u64 user = 1 << 2;
    static constexpr u64 accessed = 1 << 5;
    static constexpr u64 dirty = 1 << 6;
    // Bits 9 to 11 are the kernel's own. It sets this one where another mapping can write the same frame,
    // which tells the CPU that code on the page may change at any moment.
    static constexpr u64 shared = 1 << 9;
    static constexpr u64 no_execute = u64{1} << 63;
    static constexpr u64 frame_mask = 0x000f'ffff'ffff'f000;

    u64 bits = 0;

    static constexpr PageTableEntry to(Frame frame, u64 flags) { return {start_of(frame).value | flags}; }

    constexpr bool has(u64 flags) const { return (bits & flags) == flags; }
    constexpr Frame frame() const { return frame_of(PhysAddr(bits & frame_mask)); }

    constexpr bool allows(Access access) const {
        if (!has(present | user)) return false;
        if (access == Access::Write) return has(writable);
        return access == Access::Read || !has(no_execute);
    }
};

// The entries that lead to a page. Upper levels are only present or absent; the last one holds the permissions.
struct PageWalk {
    std::array<PhysAddr, page_table_levels> entries;
    unsigned levels = 0;  // how many entries were read; fewer than four when a table is absent
    PageTableEntry page;  // zero when a table is absent
};

// Reads the tables under `root`, and changes nothing.
PageWalk walk_page_tables(const Ram& ram, Frame root, VirtAddr address);

// What the memory management unit (MMU) does for an access. If the page allows it, this sets the accessed bit, and for
// a write the dirty bit, and returns the entry.
std::optional<PageTableEntry> translate(Ram& ram, Frame root, VirtAddr address, Access access);

}  // namespace cutaway
