// The caches against a model that keeps each set as a plain list.
#include "hardware/hierarchy.h"

#include <gtest/gtest.h>

#include <list>
#include <set>

namespace cutaway {
namespace {

// One level. The list of a set runs from the newest line to the next victim.
struct PlainLevel {
    explicit PlainLevel(const CacheConfig& config, PlainLevel* below = nullptr)
        : config(config), below(below), sets(config.sets()) {}

    bool access(u64 address, bool writes) {
        statistics.accesses++;
        const bool hits = touch(address);
        const bool allocates = !writes || config.write_allocate;
        if (!hits) {
            statistics.misses++;
            if (below != nullptr) below->access(address, !allocates);
            if (allocates) insert(address);
        }
        if (writes && (hits || allocates)) write(address);
        return hits;
    }

    bool touch(u64 address) {
        std::list<u64>& set = sets[address / config.line % sets.size()];
        const auto found = std::ranges::find(set, address / config.line);
        if (found == set.end()) return false;
        if (config.replacement == Replacement::Lru) set.splice(set.begin(), set, found);
        return true;
    }

    void insert(u64 address) {
        std::list<u64>& set = sets[address / config.line % sets.size()];
        set.push_front(address / config.line);
        if (set.size() <= config.ways) return;
        if (dirty.erase(set.back()) > 0) send_down(set.back() * config.line);
        set.pop_back();
    }

    void write(u64 address) {
        if (!config.write_back) return send_down(address);
        dirty.insert(address / config.line);
    }

    void send_down(u64 address) {
        statistics.writebacks++;
        for (PlainLevel* level = below; level != nullptr; level = level->below) {
            if (!level->touch(address)) {
                if (!level->config.write_allocate) continue;
                level->insert(address);
            }
            return level->write(address);
        }
    }

    CacheConfig config;
    PlainLevel* below;
    std::vector<std::list<u64>> sets;
    std::set<u64> dirty;
    CacheStatistics statistics;
};

CacheConfig random_cache(Random& random) {
    constexpr std::array<u32, 8> ways = {1, 2, 3, 4, 8, 12, 16, 20};
    CacheConfig config{.ways = ways.at(random.below(ways.size())),
                       .line = 16U << random.below(3),
                       .replacement = random.below(2) == 0 ? Replacement::Lru : Replacement::Fifo,
                       .write_back = random.below(3) != 0,
                       .write_allocate = random.below(3) != 0,
                       .latency = static_cast<u32>(random.below(30))};
    config.size = (1 + random.below(8)) * config.ways * config.line;
    return config;
}

u64 random_address(Random& random) {
    return random.below(u64{256} << random.below(9));
}

bool misses(Hierarchy& hierarchy, u64 address, bool writes = false) {
    Costs costs;
    hierarchy.data_accesses++;
    return hierarchy.look_up(L1d, PhysAddr(address), writes, costs) != Miss::Data::FirstLevel;
}

TEST(Hierarchy, EqualsThePlainModelAtEveryLevel) {
    Random random;
    for (int round = 0; round < 150; round++) {
        const HierarchyConfig config{
            .caches = {std::nullopt, random_cache(random), random_cache(random), random_cache(random)},
            .memory_latency = 100};
        Hierarchy hierarchy(config);
        PlainLevel l3(*config.caches[L3]);
        PlainLevel l2(*config.caches[L2], &l3);
        PlainLevel l1(*config.caches[L1d], &l2);
        for (int i = 0; i < 2000; i++) {
            const u64 address = random_address(random);
            const bool writes = random.below(3) == 0;
            ASSERT_EQ(misses(hierarchy, address, writes), !l1.access(address, writes)) << round;
        }
        u64 stalls = l3.statistics.misses * config.memory_latency;
        for (const auto& [level, plain] : {std::pair{L1d, &l1}, {L2, &l2}, {L3, &l3}}) {
            ASSERT_EQ(hierarchy.statistics(level, 0), plain->statistics) << round;
            stalls += plain->statistics.accesses * plain->config.latency;
        }
        ASSERT_EQ(hierarchy.totals(0).stall_cycles, stalls);
    }
}

TEST(Hierarchy, SaysWhichLevelHadTheBlockEvenIfTheyStallAlike) {
    Hierarchy hierarchy({.caches = {std::nullopt, CacheConfig{64}, CacheConfig{128, 2}, CacheConfig{256, 4}}});
    Costs costs;
    const auto source = [&](u64 block) { return hierarchy.look_up(L1d, PhysAddr(64 * block), false, costs); };
    EXPECT_EQ(source(0), Miss::Data::Memory);
    EXPECT_EQ(source(0), Miss::Data::FirstLevel);
    EXPECT_EQ(source(1), Miss::Data::Memory);
    EXPECT_EQ(source(0), Miss::Data::L2);
    EXPECT_EQ(source(2), Miss::Data::Memory);
    EXPECT_EQ(source(1), Miss::Data::L3);
    EXPECT_EQ(costs.stall_cycles, 0U);
}

TEST(Hierarchy, ClassifiesMissesByTheirDefinitions) {
    Random random;
    for (int round = 0; round < 30; round++) {
        const CacheConfig config = random_cache(random);
        Hierarchy hierarchy({.caches = {std::nullopt, config}, .classify_misses = true});
        PlainLevel fully_associative({config.size, static_cast<u32>(config.size / config.line), config.line});
        std::set<u64> seen;
        CacheStatistics expected;
        for (; expected.accesses < 2000; expected.accesses++) {
            const u64 address = random_address(random);
            const bool is_new = seen.insert(address / config.line).second;
            const bool would_fit = fully_associative.access(address, false);
            if (!misses(hierarchy, address)) continue;
            expected.misses++;
            (is_new ? expected.cold : would_fit ? expected.conflict : expected.capacity)++;
        }
        ASSERT_EQ(hierarchy.statistics(L1d, 0), expected);
    }
}

TEST(Hierarchy, RandomReplacementFillsEmptyWaysFirstAndIsRepeatable) {
    Hierarchy hierarchy({.caches = {std::nullopt, CacheConfig{8 * 64, 8, 64, Replacement::Random}}});
    for (u64 i = 0; i < 80; i++) {
        EXPECT_EQ(misses(hierarchy, i % 8 * 64), i < 8);
    }
    Hierarchy copy = hierarchy;
    for (u64 i = 0; i < 900; i++) {
        ASSERT_EQ(misses(hierarchy, i % 9 * 64), misses(copy, i % 9 * 64));
    }
    // Nine lines in turn would all miss under LRU or FIFO.
    EXPECT_LT(hierarchy.statistics(L1d, 0).misses, 450U);
    EXPECT_GT(hierarchy.statistics(L1d, 0).misses, 100U);
}

TEST(Hierarchy, TlbsEqualThePlainModel) {
    Random random;
    Hierarchy hierarchy(
        {.tlbs = {std::nullopt, TlbConfig{8, 4}, TlbConfig{24, 4, Replacement::Fifo, 7}}, .walk_latency = 30});
    PlainLevel second({24, 4, 1, Replacement::Fifo});
    PlainLevel first({8, 4, 1}, &second);
    Costs costs;
    for (int i = 0; i < 20'000; i++) {
        const u64 page = random.below(4 << random.below(5));
        if (random.below(20) == 0) {
            hierarchy.tlbs.invalidate(page);
            first.sets[page % 2].remove(page);
            second.sets[page % 6].remove(page);
        }
        ASSERT_EQ(hierarchy.tlbs.look_up(Dtlb, page, costs) == Miss::Translation::FirstLevel,
                  first.access(page, false));
    }
    EXPECT_EQ(hierarchy.statistics(L2Tlb, 0), second.statistics);
    EXPECT_EQ(costs.stall_cycles, 7 * second.statistics.accesses + 30 * second.statistics.misses);
}

}  // namespace
}  // namespace cutaway
