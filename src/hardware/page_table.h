// x86-64's four-level page tables, as the hardware reads them. The kernel builds them in RAM.
//
//    47      39 38      30 29      21 20      12 11        0
//   | level 0  | level 1  | level 2  | level 3  |  offset   |     a virtual address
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
    // which tells the engine that code on the page may change at any moment.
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

// What the MMU does for an access: if the page allows it, sets the accessed and dirty bits and returns the entry.
std::optional<PageTableEntry> translate(Ram& ram, Frame root, VirtAddr address, Access access);

}  // namespace cutaway
