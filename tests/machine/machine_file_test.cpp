#include "machine/machine_file.h"

#include "support/project.h"

namespace cutaway {
namespace {

HierarchyConfig parse(std::string_view text) {
    return parse_machine_file(text, "m.toml").hierarchy;
}

TEST(MachineFile, TheDefaultIsTheTextbooksCoreI7) {
    const HierarchyConfig config = load_machine_file(std::string(default_machine)).hierarchy;
    EXPECT_EQ(config.caches[L1i], (CacheConfig{.size = 32 << 10, .ways = 8}));
    EXPECT_EQ(config.caches[L1d], config.caches[L1i]);
    EXPECT_EQ(config.caches[L2]->sets(), 512);
    EXPECT_EQ(config.caches[L3]->sets(), 8192);
    EXPECT_EQ(config.tlbs[Itlb], (TlbConfig{128, 4}));
    EXPECT_EQ(config.tlbs[Dtlb], (TlbConfig{64, 4}));
    EXPECT_EQ(config.tlbs[L2Tlb]->entries, 512);
    EXPECT_FALSE(config.walks_use_caches);
}

TEST(MachineFile, SetsEveryKeyAndLeavesOtherLevelsOut) {
    HierarchyConfig wanted = {.memory_latency = 99, .walk_latency = 5, .walks_use_caches = true};
    wanted.caches[L1d] = {1024, 2, 32, Replacement::Fifo, false, false, 3};
    wanted.tlbs[Dtlb] = {8, 8, Replacement::Random, 1};
    EXPECT_EQ(parse(R"(
        l1d = {size = 1024, ways = 2, line = 32, replacement = "FIFO", write_policy = "write-through", write_allocate = false, latency = 3}
        dtlb = {entries = 8, ways = 8, replacement = "random", latency = 1}
        memory.latency = 99
        page_walk = {latency = 5, uses_caches = true})"),
              wanted);
}

TEST(MachineFile, ExtendsAPresetHoweverItIsSaved) {
    HierarchyConfig wanted = load_machine_file("core-i7").hierarchy;
    wanted.caches[L2]->size = 1 << 20;
    EXPECT_EQ(parse("extends = 'core-i7'\n[l2]\nsize = '1M'\n"), wanted);
    EXPECT_EQ(parse("\xef\xbb\xbf# \xbb\xba\xb4\xe6\r\nextends = 'core-i7'\r\n\r\n[l2]\r\n\tsize = '1 MiB'"), wanted);
}

TEST(MachineFile, ErrorsNameTheLineAndTheCause) {
    for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"\n[l1d]\nsize = 1000\nways = 8", "m.toml:2: [l1d] the size 1000 is not a multiple of ways times line"},
             {"[l1d]\nsize = 1024\nway = 8", "m.toml:3: [l1d] there is no key 'way'. The keys here are: size, ways,"},
             {"[l4]\nsize = 1024", "m.toml:1: there is no key 'l4'"},
             {"[l2]\nways = 2", "m.toml:1: [l2] the key size is missing"},
             {"[l2]\nsize = 32K", "m.toml:2: this is not valid TOML"},
             {"[l2]\nsize = -64", "m.toml:2: [l2] size must be a number of bytes"},
             {"[l2]\nways = 1.5", "m.toml:2: [l2] ways must be a whole number"},
             {"[l2]\nreplacement = 'mru'", R"(m.toml:2: [l2] replacement must be one of "lru", "fifo", "random")"},
             {"[dtlb]\nentries = 6\nways = 4", "m.toml:1: [dtlb] 6 entries are not a multiple of 4 ways"},
             {"l3 = 7", "m.toml:1: l3 must be a table"},
             {"extends = 'z80'", "m.toml:1: extends must name one of: core-i7"},
             {"# nothing", "m.toml: it describes nothing"}}) {
        EXPECT_THAT(refusal_of([file = text] { parse(file); }), testing::StartsWith(message));
    }
}

TEST(MachineFile, AnOptionChangesOnlyTheShape) {
    HierarchyConfig config = load_machine_file("core-i7").hierarchy;
    const u32 latency = config.caches[L2]->latency;
    override_level(config, L2, "64K,4,32");
    override_level(config, L3, "none");
    override_level(config, Dtlb, "16,16");
    EXPECT_EQ(config.caches[L2], (CacheConfig{.size = 64 << 10, .ways = 4, .line = 32, .latency = latency}));
    EXPECT_FALSE(config.caches[L3]);
    EXPECT_EQ(config.tlbs[Dtlb], (TlbConfig{16, 16}));
    for (const char* shape : {"", "32K", "32K,8,64,", "32K,0,64", "32K,8,48", "32K,4294967304,64", "1T,8,64"}) {
        EXPECT_THROW(override_level(config, L1d, shape), Error) << shape;
    }
}

}  // namespace
}  // namespace cutaway
