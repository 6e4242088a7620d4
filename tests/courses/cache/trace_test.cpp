// Traces, csim and the cache command.

#include <list>

#include "courses/cache/csim.h"
#include "courses/cache/hierarchy_replay.h"
#include "courses/cache/sweep.h"
#include "support/project.h"

namespace cutaway::cachelab {
namespace {

class Traces : public InWorkspace {
protected:
    Traces() { std::filesystem::create_symlink(cutaway_binary(), workspace.path() / "csim"); }

    TraceReader open(const std::string& text, const TraceOptions& options = {}) const {
        return {workspace.write("t.trace", text), options};
    }

    // On two direct-mapped sets of 16 bytes, unless another cache is given.
    std::string summary(const std::string& text, const Geometry& geometry = Geometry::from_bits(1, 1, 4)) const {
        try {
            TraceReader trace = open(text);
            return run_csim(trace, geometry).summary();
        } catch (const Error& error) {
            return error.what();
        }
    }
};

// The .verbose files are what the lab's reference simulator printed.
TEST_F(Traces, CsimPrintsWhatTheReferenceDoes) {
    const std::string folder = project_file("tests/courses/cache/recorded/");
    EXPECT_EQ(workspace.run({"./csim", "-v", "-s1", "-E2", "-b4", "-t", folder + "tiny.trace"}).output,
              read_file(folder + "tiny.s1E2b4.verbose", 1 << 20));
    EXPECT_EQ(workspace.run({"./csim", "-vs", "2", "-E", "2", "-b", "4", "-t", folder + "untidy_a.trace"}).output,
              read_file(folder + "untidy_a.s2E2b4.verbose", 1 << 20));
}

TEST_F(Traces, CsimKeepsItsResultsFileAndStatuses) {
    EXPECT_EQ(workspace.run({"./csim", "-s0", "-E1", "-b0", "-t-"}, " M 0,4\n L 1,1").output,
              "hits:1 misses:2 evictions:1\n");
    EXPECT_EQ(workspace.read(".csim_results"), "1 2 1\n");
    const SubprocessResult incomplete = workspace.run({"./csim", "-s1"});
    EXPECT_TRUE(incomplete.status == 0 && incomplete.output.starts_with("csim: Missing required"));
    const SubprocessResult absent = workspace.run({"./csim", "-s1", "-E1", "-b1", "-t", "absent"});
    EXPECT_EQ(absent.status, 1);
    EXPECT_EQ(absent.errors, "absent: No such file or directory\n");
    EXPECT_EQ(workspace.run({"./csim", "-s40", "-E1", "-b1", "-t-"}).status, 1);
}

TEST_F(Traces, CountsAgreeWithAPlainModelAcrossBuffers) {
    Random random(3);
    for (const auto& [s, ways, b] :
         std::vector<std::array<u64, 3>>{{0, 20, 3}, {3, 1, 0}, {2, 3, 4}, {1, 8, 5}, {2, 4, 2}}) {
        std::vector<std::list<u64>> sets(1 << s);
        Counts wanted;
        std::string text;
        for (int i = 0; i < 40'000; i++) {
            const u64 address = random.below(1024) | random.below(2) << 63;
            text += fmt::format(" {} {:x},4\n", "LS"[i % 2], address);
            std::list<u64>& set = sets[(address >> b) % sets.size()];
            (set.remove(address >> b) != 0 ? wanted.hits : wanted.misses)++;
            set.push_front(address >> b);
            if (set.size() <= ways) continue;
            set.pop_back();
            wanted.evictions++;
        }
        ASSERT_GT(text.size(), 2 * TraceReader::longest_line);
        EXPECT_EQ(summary(text, Geometry::from_bits(s, ways, b)), (CsimResult{{}, wanted}.summary()));
    }
}

TEST_F(Traces, EachFormatIsRecognised) {
    EXPECT_EQ(summary(""), "hits:0 misses:0 evictions:0\n");
    EXPECT_EQ(summary("\xef\xbb\xbf L e,4\r\n\r\n L 10,4"), "hits:0 misses:2 evictions:0\n");
    EXPECT_EQ(summary("S 0,1\nL 20,1\nS 10,1\nS 11,1\n"),
              "hits:1 misses:3 evictions:1 dirty_bytes_in_cache:16 dirty_bytes_evicted:16\n");
    EXPECT_EQ(summary("L 0,1\n L 10,1\n"), "hits:0 misses:1 evictions:0\n");
    EXPECT_EQ(summary("2 400\n0 f a comment\n1\t0x4\n5 0\n3 0\n"), "hits:1 misses:2 evictions:0\n");
    EXPECT_EQ(summary("r e 4\nW 10 1\nv 0 0\nr 10 11\n"), "hits:1 misses:4 evictions:0\n");
}

TEST_F(Traces, ACopyBackCleansALineWithoutRefreshingIt) {
    TraceReader trace = open("w 0 1\nr 10 1\nc 0 1\nr 20 1\nr 10 1\n");
    EXPECT_EQ(run_csim(trace, Geometry::from_bits(0, 2, 4)).counts, (Counts{1, 3, 1, 16, 0}));
}

TEST_F(Traces, BadLinesAreShownWithACaret) {
    EXPECT_THAT(summary(" L 0,4\n L zz,4\n"),
                HasSubstr("t.trace:2: expected a hexadecimal number\n    2 |  L zz,4\n      |    ^"));
    EXPECT_THAT(summary(" L 10，4\n"), HasSubstr("expected the ASCII ','"));
    EXPECT_THAT(summary(" L 10,\n"), HasSubstr("expected a size"));
    EXPECT_THAT(summary(" L 10000000000000000,1\n"), HasSubstr("at most 64 bits"));
    EXPECT_THAT(summary(" L 0,4\r L 10,4\r"), HasSubstr("not CR alone"));
    EXPECT_THAT(summary("0 10\n7 10\n"), HasSubstr("expected 0 to 5"));
    EXPECT_THAT(summary("r 0 ffffffff\n"), HasSubstr("limit of 1M"));
    EXPECT_THAT(summary(" L 0,4\n" + std::string(1 << 20, 'x')), HasSubstr("t.trace:2: the line is longer"));
    EXPECT_THAT(workspace.cutaway({"cache", workspace.write("a.c", "int a;")}).errors, HasSubstr("Is it a trace?"));
    const SubprocessResult skipped =
        workspace.run({"./csim", "-s1", "-E1", "-b1", "-t-"}, " L 0,4\n  L 8,4\n==1== OK\n");
    EXPECT_EQ(skipped.output, "hits:0 misses:1 evictions:0\n");
    EXPECT_THAT(skipped.errors, AllOf(HasSubstr("stdin:2: warning"), Not(HasSubstr("stdin:3"))));
}

TEST_F(Traces, ExplainsEachAccess) {
    const std::string text = " S 4,1\n L 27,1\n L 0,1\n L 10,1\n L 20,1\n";
    const std::string output = workspace.cutaway({"cache", "-s1", "-E1", "-b4", "--explain", "-t", "-"}, text).output;
    EXPECT_THAT(output,
                HasSubstr("L 27,1             0x1           0     7       cold miss      tag 0x0 (at 0x0), dirty\n"));
    EXPECT_THAT(output, HasSubstr("Misses: 3 cold, 1 conflict, 1 capacity.\nhits:0 misses:5 evictions:3\n"));
}

TEST_F(Traces, ASweepShowsWhatWaysAndSizeBuy) {
    TraceReader trace = open(" L 0,1\n L 40,1\n L 0,1\n L 40,1\n");
    const SweepResult result = sweep(trace, {{128, 64}, {1, 2, 8}, {16}});
    ASSERT_EQ(result.sizes, (std::vector<u64>{64, 128}));
    EXPECT_EQ(result.series[0].counts[0]->misses, 4);
    EXPECT_EQ(result.series[0].counts[1]->misses, 2);
    EXPECT_EQ(result.series[1].counts[0]->misses, 2);
    EXPECT_FALSE(result.series[2].counts[0]);
    EXPECT_THAT(plot_as_svg(result), HasSubstr("<title>50.00%</title>"));
}

TEST_F(Traces, TheHierarchyCountsAsRunDoes) {
    HierarchyConfig config;
    config.caches = {CacheConfig{64, 1, 16}, CacheConfig{32, 1, 16}, CacheConfig{1024, 4, 16}};
    config.tlbs[Dtlb] = TlbConfig{4, 4};
    TraceReader trace = open("I  100,3\n M 0,4\n L 20,4\n L 0,4\n L ffe,4\n", {.keeps_fetches = true});
    const HierarchyResult result = replay_on_hierarchy(trace, config);
    EXPECT_EQ(result.caches[L1i].statistics, (CacheStatistics{1, 1}));
    EXPECT_EQ(result.caches[L1d].statistics, (CacheStatistics{4, 4, 1}));
    EXPECT_EQ(result.caches[L2].statistics, (CacheStatistics{6, 5}));
    EXPECT_EQ(result.tlbs[0].statistics, (CacheStatistics{4, 2}));
}

TEST_F(Traces, TheCommandRefusesOptionsThatDisagree) {
    workspace.write("t", " L 0,4\n");
    EXPECT_THAT(workspace.cutaway({"cache", "--l1d", "1K,1,32", "--json", "-", "t"}).output,
                HasSubstr("\"misses\": 1"));
    EXPECT_EQ(workspace.cutaway({"cache", "-s", "1", "t"}).status, 2);
    EXPECT_EQ(workspace.cutaway({"cache", "--sweep", "--l2", "none", "t"}).status, 2);
    EXPECT_EQ(workspace.cutaway({"cache", "--svg", "t", "t"}).status, 2);
    EXPECT_EQ(workspace.read("t"), " L 0,4\n");
}

}  // namespace
}  // namespace cutaway::cachelab
