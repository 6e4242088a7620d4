// The kernel's side of the page tables. An entry is empty, present, or names a slot of swap.
#pragma once

#include <functional>

#include "kernel/memory/address_space.h"

namespace cutaway::os {

// In an entry that is not present the hardware ignores all other bits, so the frame's bits can hold a slot.
constexpr u64 swapped_bit = 1 << 10;

constexpr PageTableEntry swap_entry(SwapSlot slot) {
    return PageTableEntry::to(static_cast<Frame>(slot), swapped_bit);
}

constexpr SwapSlot slot_in(PageTableEntry entry) {
    return static_cast<SwapSlot>(entry.frame());
}

// Maps a frame with all the permissions that its area gives, except that a private page which is not yet the
// process's own stays read-only, so that a write faults and copies it.
PageTableEntry entry_for(const Kernel& kernel, const VmArea& area, Frame frame);

PageTableEntry read_entry(const Kernel& kernel, SpaceId space, VirtAddr page);

// Makes the tables on the way, for which frames must have been reserved, and tells the TLBs.
void write_entry(Kernel& kernel, SpaceId space, VirtAddr page, PageTableEntry entry);

// Visits the entries that are not empty. Its cost follows the tables that exist, not the size of the range.
using EntryVisitor = std::function<void(VirtAddr page, PageTableEntry entry)>;
void for_each_entry(const Kernel& kernel, SpaceId space, VirtAddr start, VirtAddr end, const EntryVisitor& visit);

void share_pages(Kernel& kernel, SpaceId from, SpaceId to, const VmArea& area);
void refresh_permissions(Kernel& kernel, SpaceId space, const VmArea& area);
void drop_pages(Kernel& kernel, SpaceId space, VirtAddr start, VirtAddr end);
u64 tables_to_move(const Kernel& kernel, SpaceId space, const VmArea& area);
void move_pages(Kernel& kernel, SpaceId space, VirtAddr start, VirtAddr end, VirtAddr destination);
void free_page_tables(Kernel& kernel, Frame root);

}  // namespace cutaway::os
