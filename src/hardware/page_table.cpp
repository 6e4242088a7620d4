#include "hardware/page_table.h"

namespace cutaway {

PageWalk walk_page_tables(const Ram& ram, Frame root, VirtAddr address) {
    PageWalk walk;
    if (address >= user_space_end) return walk;
    Frame table = root;
    for (unsigned level = 0; level < page_table_levels; level++) {
        walk.entries[level] = start_of(table) + table_index(address, level) * sizeof(u64);
        walk.levels++;
        const PageTableEntry entry{ram.read_word(walk.entries[level])};
        if (level == page_table_levels - 1) walk.page = entry;
        if (!entry.has(PageTableEntry::present)) break;
        table = entry.frame();
    }
    return walk;
}

std::optional<PageTableEntry> translate(Ram& ram, Frame root, VirtAddr address, Access access) {
    const PageWalk walk = walk_page_tables(ram, root, address);
    if (!walk.page.allows(access)) return std::nullopt;
    const u64 marks = PageTableEntry::accessed | (access == Access::Write ? PageTableEntry::dirty : 0);
    if (!walk.page.has(marks)) ram.write_word(walk.entries.back(), walk.page.bits | marks);
    return PageTableEntry{walk.page.bits | marks};
}

}  // namespace cutaway
