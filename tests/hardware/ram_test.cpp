#include "hardware/ram.h"

#include <gtest/gtest.h>

#include <map>

#include "base/random.h"
#include "hardware/page_table.h"

namespace cutaway {
namespace {

TEST(Ram, CopiesNeverSeeEachOthersWrites) {
    struct Pair {
        Ram ram{200 * page_size};
        std::map<PhysAddr, u64> words;
    };
    Random random;
    std::array<Pair, 4> copies;
    for (int i = 0; i < 20'000; i++) {
        Pair& pair = copies.at(random.below(copies.size()));
        const PhysAddr address(random.below(20) * 10 * page_size + 8 * random.below(2));
        ASSERT_EQ(pair.ram.read_word(address), pair.words[address]);
        if (random.below(30) == 0) {
            pair = copies.at(random.below(copies.size()));
        } else if (random.below(10) == 0) {
            pair.ram.clear(frame_of(address));
            pair.words[address.page_start()] = pair.words[address.page_start() + 8] = 0;
        } else {
            pair.ram.write_word(address, pair.words[address] = random.next());
        }
    }
}

TEST(Ram, EqualityAndHashesGoByContents) {
    Ram untouched(4 * page_size);
    Ram written = untouched;
    written.write_word(PhysAddr(8), 1);
    EXPECT_NE(written, untouched);
    EXPECT_NE(written.hash(Frame{0}), untouched.hash(Frame{0}));
    written.write_word(PhysAddr(8), 0);
    EXPECT_EQ(written, untouched);
    EXPECT_EQ(written.hash(Frame{0}), untouched.hash(Frame{0}));
}

TEST(Ram, TellsItsSubscriberWhenPointersCouldMislead) {
    Ram ram(4 * page_size);
    ram.write_word(PhysAddr(0), 1);
    std::shared_ptr<Invalidations> told = ram.invalidations.subscribe();
    ram.write_word(PhysAddr(0), 2);
    EXPECT_TRUE(told->frames.empty() && !told->everything);

    const Ram copy = ram;
    EXPECT_TRUE(told->everything);
    EXPECT_FALSE(copy.invalidations.goes_to(told));

    told = ram.invalidations.subscribe();
    ram.write_word(PhysAddr(0), 3);
    EXPECT_EQ(told->frames, std::vector{Frame{0}}) << "the frame was shared with the copy, so writing moved it";
    ram = copy;
    EXPECT_FALSE(ram.invalidations.goes_to(told));
}

TEST(PageTables, TranslateChecksRightsAndMarksTheEntry) {
    using Entry = PageTableEntry;
    Ram ram(8 * page_size);
    const VirtAddr address(0x7f12'3456'7abc);
    const std::array<u64, 4> indices = {0xfe, 0x48, 0x1a2, 0x167};
    for (u32 level = 0; level < 4; level++) {
        EXPECT_EQ(walk_page_tables(ram, Frame{0}, address).levels, level + 1);
        EXPECT_FALSE(translate(ram, Frame{0}, address, Access::Read));
        const u64 rights = Entry::present | Entry::user | Entry::no_execute;
        ram.write_word(start_of(Frame{level}) + 8 * indices.at(level), Entry::to(Frame{level + 1}, rights).bits);
    }
    EXPECT_FALSE(translate(ram, Frame{0}, address, Access::Write));
    EXPECT_FALSE(translate(ram, Frame{0}, address, Access::Execute));
    EXPECT_FALSE(walk_page_tables(ram, Frame{0}, address).page.has(Entry::accessed));
    EXPECT_EQ(translate(ram, Frame{0}, address, Access::Read)->frame(), Frame{4});
    EXPECT_TRUE(walk_page_tables(ram, Frame{0}, address).page.has(Entry::accessed));
    EXPECT_FALSE(translate(ram, Frame{0}, address + (u64{1} << 48), Access::Read));
}

}  // namespace
}  // namespace cutaway
