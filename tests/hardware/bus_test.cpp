#include "hardware/bus.h"

#include "hardware/hardware.h"
#include "support/project.h"

namespace cutaway {
namespace {

using enum LineState;

HierarchyConfig small_machine() {
    HierarchyConfig config = {.memory_latency = 100, .transfer_latency = 40, .invalidation_latency = 25};
    config.caches[L1d] = {.size = 256, .ways = 2};
    config.caches[L2] = {.size = 512, .ways = 2, .latency = 6};
    config.caches[L3] = {.size = 4096, .ways = 4, .latency = 30};
    return config;
}

class CoresOnABus {
public:
    explicit CoresOnABus(const HierarchyConfig& config = small_machine(), u32 cores = 3)
        : hardware(1 << 20, config, cores) {}

    Costs access(u32 core, u64 address, bool writes, u64 size = 8) {
        Costs costs;
        hardware.switch_core(core);
        hardware.use_bus(VirtAddr(address), PhysAddr(address), size, writes, costs);
        hardware.hierarchy.look_up(L1d, PhysAddr(address), writes, costs);
        return costs;
    }
    Costs read(u32 core, u64 address) { return access(core, address, false); }
    Costs write(u32 core, u64 address) { return access(core, address, true); }

    std::vector<LineState> states(u64 address) const {
        std::vector<LineState> all;
        all.reserve(hardware.core_count());
        for (u32 core = 0; core < hardware.core_count(); core++) {
            all.push_back(hardware.bus.state_in(hardware.hierarchy, core, PhysAddr(address)));
        }
        return all;
    }

    std::vector<bool> verdicts() const { return transformed(hardware.bus.monitor.verdicts, &SharingMiss::is_false); }

    Hardware hardware;
};

TEST(Bus, FollowsTheTransitionsOfMesi) {
    CoresOnABus cores;
    EXPECT_EQ(cores.read(0, 0).stall_cycles, 6 + 30 + 100);
    EXPECT_THAT(cores.states(0), ElementsAre(Exclusive, Invalid, Invalid));
    EXPECT_EQ(cores.write(0, 0).stall_cycles, 0);
    EXPECT_THAT(cores.states(0), ElementsAre(Modified, Invalid, Invalid));

    EXPECT_EQ(cores.read(1, 0).stall_cycles, 6 + 30 + 40);
    EXPECT_THAT(cores.states(0), ElementsAre(Shared, Shared, Invalid));
    EXPECT_EQ(cores.read(2, 0).stall_cycles, 6 + 30);
    EXPECT_EQ(cores.write(1, 0).stall_cycles, 25);
    EXPECT_THAT(cores.states(0), ElementsAre(Invalid, Modified, Invalid));
    EXPECT_EQ(cores.write(2, 0).stall_cycles, 6 + 30 + 40);
    EXPECT_THAT(cores.states(0), ElementsAre(Invalid, Invalid, Modified));

    const BusStatistics expected = {.misses = 3, .transfers = 2, .invalidations = 3, .stall_cycles = 76 + 25 + 76};
    EXPECT_EQ(cores.hardware.bus.statistics(), expected);
}

TEST(Bus, ALineThatNobodyElseHasIsExclusiveInAnyCore) {
    CoresOnABus cores;
    cores.read(2, 64);
    EXPECT_THAT(cores.states(64), ElementsAre(Invalid, Invalid, Exclusive));
    EXPECT_EQ(cores.write(2, 64), Costs{});
}

TEST(Bus, SharingIsFalseOnlyIfNoWrittenByteIsUsedBeforeTheLineIsLostAgain) {
    CoresOnABus apart;
    CoresOnABus together;
    for (int round = 0; round < 4; round++) {
        apart.write(0, 0);
        apart.write(1, 8);

        // The miss itself is for a byte that never changes.
        together.write(0, 0);
        together.read(1, 32);
        together.read(1, 0);
    }
    EXPECT_THAT(apart.verdicts(), ElementsAre(true, true, true, true));
    EXPECT_THAT(together.verdicts(), ElementsAre(false, false));

    const SharingMiss& first = apart.hardware.bus.monitor.verdicts[0];
    EXPECT_EQ(std::tuple(first.core, first.writer, first.used, first.written), std::tuple(1, 0, 0xff00, 0xff));
}

TEST(Bus, AnInvalidatedBlockIsAMissOfItsOwnKind) {
    HierarchyConfig config = small_machine();
    config.classify_misses = true;
    CoresOnABus cores(config);
    cores.read(0, 0);
    cores.write(1, 0);
    cores.read(0, 0);
    const CacheStatistics counts = cores.hardware.statistics(L1d);
    EXPECT_EQ(std::tuple(counts.cold, counts.conflict, counts.capacity, counts.coherence), std::tuple(2, 0, 0, 1));
}

// The caches hold no bytes, so the test keeps a version of each block for each copy. A core that finds a block in its
// own caches must find the latest version.
TEST(Bus, NoCoreEverHitsAStaleCopy) {
    constexpr u64 blocks = 24;
    for (u64 seed = 0; seed < 40; seed++) {
        Random random(seed);
        HierarchyConfig config = small_machine();
        config.caches[L1d]->write_back = !random.one_in(3);
        config.caches[L1d]->write_allocate = !random.one_in(3);
        if (random.one_in(3)) config.caches[random.one_in(2) ? L1d : L2].reset();
        if (random.one_in(4)) config.caches[L3].reset();
        const u32 count = 2 + random.below(5);
        CoresOnABus cores(config, count);
        std::vector<u64> latest(blocks);
        std::vector<std::vector<u64>> seen(count, latest);

        for (int step = 0; step < 3000; step++) {
            const u32 core = random.below(count);
            const u64 block = random.below(blocks);
            const bool writes = random.one_in(3);
            if (cores.states(block * 64)[core] != Invalid) {
                ASSERT_EQ(seen[core][block], latest[block]) << "seed " << seed;
            }
            cores.access(core, block * 64, writes);
            seen[core][block] = latest[block] += writes ? 1 : 0;

            const std::vector<LineState> states = cores.states(block * 64);
            const auto owners = std::ranges::count(states, Modified) + std::ranges::count(states, Exclusive);
            ASSERT_LE(owners + std::min<i64>(std::ranges::count(states, Shared), 1), 1) << "seed " << seed;
        }
        EXPECT_GT(cores.hardware.bus.statistics().invalidations, 100);
    }
}

}  // namespace
}  // namespace cutaway
