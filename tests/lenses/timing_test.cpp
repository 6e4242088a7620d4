// The out-of-order core, `compare` and `mountain`, as a user gets them.
#include <regex>

#include "lenses/report_test.h"

namespace cutaway {
namespace {

class TimingTest : public RunTest {
protected:
    std::string build_project_file(const char* source) const {
        return workspace.build(project_file(source), {"-g", "-O1", "-fno-tree-reassoc"});
    }

    // Times it on haswell, with these changes.
    void time(Words arguments, const std::string& changes = "") {
        workspace.write("machine.toml", "extends = \"haswell\"\n" + changes);
        arguments.insert(arguments.begin(), {"--timing", "--machine", "machine.toml"});
        ASSERT_EQ(run(arguments), 0) << text;
    }

    double cycles(const std::string& name) const { return function(name)["cycles"]; }
    double per_element(const std::string& name) const { return cycles(name) / (20 * 2000); }

    Json loop(const std::string& name) const { return find_row(report.at("timing").at("loops"), "function", name); }

    std::string textbook() const { return build_project_file("bench/workloads/textbook_loops.c"); }
};

TEST_F(TimingTest, AgreesWithThePublishedFigures) {
    time({textbook()});
    for (const auto& [name, published] : std::initializer_list<std::pair<const char*, double>>{
             {"long_add_memory", 7.17},     {"double_multiply_memory", 11.03},
             {"prefix_sums", 9.00},         {"long_add_2x1", 1.01},
             {"long_add_2x2", 0.81},        {"long_add_10x10", 0.55},
             {"long_multiply_1x1", 3.01},   {"long_multiply_2x1a", 1.51},
             {"long_multiply_10x10", 1.00}, {"double_add_2x1", 3.01},
             {"double_add_10x10", 1.01},    {"double_multiply_1x1", 5.01},
             {"double_multiply_2x2", 2.51}, {"double_multiply_10x10", 0.52},
             {"long_inner_product", 1.50},  {"double_inner_product", 3.00},
             {"polynomial", 5.00},          {"horner", 8.00},
             {"list_length", 4.00},         {"same_cell", 7.30}}) {
        EXPECT_NEAR(per_element(name), published, published / 10) << name;
    }
    EXPECT_EQ(sum_over_functions("cycles"), report["cycles"]);
    EXPECT_EQ(report["timing"]["instructions"], report["instructions"]);
}

TEST_F(TimingTest, NamesWhatLimitsEachLoop) {
    struct Verdict {
        const char* function;
        const char* limit;
        double latency;
        double throughput;
        const char* phrase;
    };
    const auto verdicts = std::to_array<Verdict>({
        {"double_multiply_1x1", "latency", 5, 0.75, "waits for its own last result, 5 cycles"},
        {"horner", "latency", 8, 1, "`mulsd` on line"},
        {"list_length", "latency", 4, 0.75, "the address that it last loaded"},
        {"same_cell", "latency", 7, 1, "which reads what was just stored"},
        {"double_add_10x10", "throughput", 3, 10, "the float_add unit"},
        {"long_add_10x10", "throughput", 1, 5, "all 2 load units"},
        {"long_inner_product", "throughput", 1, 1.25, "only 4 a cycle"},
    });
    Words arguments = {textbook()};
    for (const Verdict& verdict : verdicts) {
        arguments.insert(arguments.begin(), {"--only", verdict.function});
    }
    time(arguments);
    for (const Verdict& verdict : verdicts) {
        const Json found = loop(verdict.function);
        EXPECT_EQ(found["limit"], verdict.limit) << verdict.function;
        EXPECT_NEAR(found["latency_bound"], verdict.latency, 0.01) << verdict.function;
        EXPECT_NEAR(found["throughput_bound"], verdict.throughput, 0.01) << verdict.function;
        EXPECT_GE(found["cycles_per_iteration"], std::max(verdict.latency, verdict.throughput) - 0.01)
            << verdict.function;
        EXPECT_EQ(found["entries"], 20);
        EXPECT_THAT(found["explanation"].get<std::string>(), HasSubstr(verdict.phrase));
    }
    EXPECT_EQ(function("clear")["cycles"], 0);
}

TEST_F(TimingTest, AdviceIsGivenOnlyWhereItsCauseShows) {
    const std::string program = build("advised.c", {"-g", "-O1"});
    for (const auto& [name, limit, advice] : std::initializer_list<std::tuple<const char*, const char*, std::string>>{
             {"by_columns", "memory", "4,096 bytes at a time"},
             {"in_order", "memory", ""},
             {"sum", "latency", "several accumulators"},
             {"horner", "latency", ""},
             {"prefix_sums", "latency", ""},
             {"unoptimised", "latency", "-O1"},
             {"through_pointer", "latency", "keep it in a local variable"},
             {"volatile_local", "latency", ""},
             {"by_if", "branches", "conditional move"},
             {"by_switch", "branches", ""}}) {
        time({"--only", name, program});
        const Json found = loop(name);
        EXPECT_EQ(found["limit"], limit) << name;
        EXPECT_EQ(found["help"].get<std::string>().empty(), advice.empty()) << name << found["help"];
        EXPECT_THAT(found["help"].get<std::string>(), HasSubstr(advice)) << name;
    }
}

TEST_F(TimingTest, TheMachineFileDescribesTheCore) {
    const std::string program = textbook();
    for (const auto& [changes, name, expected] : std::initializer_list<std::tuple<const char*, const char*, double>>{
             {"[operations]\nfloat_multiply = { latency = 7 }", "horner", 10},
             {"[operations]\nfloat_add = { count = 2 }", "double_add_10x10", 0.5},
             {"[operations]\nmultiply = { issue = 3 }", "long_multiply_10x10", 3},
             {"[core]\nwidth = 1", "long_inner_product", 5},
             {"[core]\nwidth = 1\nmacro_fusion = false\nmicro_fusion = false", "long_inner_product", 7},
             {"[core]\nrenaming = false", "long_inner_product", 3},
             {"[core]\nstore_forwarding = 9", "same_cell", 10}}) {
        time({"--only", name, program}, changes);
        EXPECT_NEAR(per_element(name), expected, expected / 10) << changes;
    }
}

TEST_F(TimingTest, AnUnpredictableBranchCostsMost) {
    time({build_project_file("examples/timing/branches.c")});
    EXPECT_GT(cycles("branch_on_shuffled"), 3 * cycles("branch_on_sorted"));
    EXPECT_GT(cycles("branch_on_shuffled"), 3 * cycles("move_on_shuffled"));
    EXPECT_EQ(loop("branch_on_shuffled")["limit"], "branches");
    const Json worst =
        std::ranges::max(report["lines"], {}, [](const Json& line) { return line.value("mispredictions", 0); });
    EXPECT_THAT(worst["text"].get<std::string>(), HasSubstr("if (shuffled[i] >= 128)"));
    EXPECT_NEAR(worst["mispredictions"], 50'000, 2'000);
}

TEST_F(TimingTest, OnlyGshareLearnsAPattern) {
    const std::string program = build("timed.c", {"-g", "-O1"});
    const auto mispredictions = [&](const char* name, const std::string& changes) {
        time({"--only", name, program, name}, "[predictor]\n" + changes);
        return report["timing"]["mispredictions"].get<double>();
    };
    EXPECT_LT(mispredictions("every_third", "kind = \"gshare\""), 50);
    EXPECT_NEAR(mispredictions("every_third", "kind = \"two-bit\""), 10'000, 50);
    EXPECT_GE(mispredictions("every_third", "kind = \"static\""), 10'000);
    EXPECT_GT(mispredictions("calls", "return_stack = 0"), mispredictions("calls", "return_stack = 16") + 9'000);
}

TEST_F(TimingTest, MissesOverlapUnlessEachNeedsTheLast) {
    const std::string program = build("timed.c", {"-g", "-O1"});
    const auto per_line = [&](const char* name, const std::string& changes = "") {
        time({"--l3", "256K,16,64", "--l2", "64K,8,64", "--only", name, program, name}, changes);
        return loop(name)["cycles_per_iteration"].get<double>();
    };
    constexpr double trip_to_memory = 4 + 6 + 30 + 160;
    EXPECT_GT(per_line("chase"), trip_to_memory);
    EXPECT_EQ(loop("chase")["limit"], "memory");
    EXPECT_LT(report["timing"]["dram"]["row_hits"], report["timing"]["dram"]["reads"].get<double>() / 4);
    EXPECT_NEAR(per_line("scan", "[prefetcher]\nstreams = 0"), trip_to_memory / 10, 3);
    EXPECT_NEAR(per_line("scan", "[prefetcher]\nstreams = 0\n[misses]\noutstanding = 1"), trip_to_memory, 10);
    EXPECT_LT(per_line("scan"), 13);
    EXPECT_NEAR(per_line("scan", "[dram]\ntransfer = 50"), 50, 2);
}

TEST_F(TimingTest, OnlyTakesInCalleesAndCountsWhatHasNoEntry) {
    const std::string program = build("timed.c", {"-g", "-O1"});
    time({"--only", "calls", "--only", "absent", program, "calls"});
    EXPECT_EQ(report["timing"]["instructions"],
              function("calls")["instructions"].get<u64>() + function("leaf")["instructions"].get<u64>() / 2);
    EXPECT_NEAR(loop("calls")["latency_bound"], 3, 0.01);
    EXPECT_THAT(text, HasSubstr("no function 'absent'"));

    time({"--only", "extended", program, "extended"});
    EXPECT_EQ(report["timing"]["without_entry"]["instructions"]["fsqrt"], 100);
    EXPECT_THAT(text, HasSubstr("have no timing entry"));
}

TEST_F(TimingTest, IsTheSameInterpretedAndChangesNothingElse) {
    const std::string program = build("untidy.c");
    time({program});
    const Json compiled = report;
    time({"--interpret", "--trace", "trace.txt", program});
    EXPECT_EQ(report, compiled);
    ASSERT_EQ(run({program}), 0);
    for (const char* key : {"instructions", "caches", "tlbs", "paging", "processes"}) {
        EXPECT_EQ(report[key], compiled[key]) << key;
    }
}

TEST_F(TimingTest, AnImpossibleCoreIsRefusedByKey) {
    for (const auto& [machine, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"[core]\nwidth = 0", "bad.toml:2: [core] width must be a whole number from 1"},
             {"[operations]\nload = { units = [] }", "[operations.load] units must list one"},
             {"[operations.divide]\ncount = 0", "[operations.divide] count must be"},
             {"[operations]\nadd = { latency = 1 }", "there is no key 'add'"},
             {"[predictor]\nentries = 1000", "entries must be a power of two"},
             {"[dram]\nrow = 0", "[dram] row must be"}}) {
        workspace.write("bad.toml", machine);
        EXPECT_EQ(run({"--timing", "--machine", "bad.toml", "true"}), 125);
        EXPECT_THAT(text, HasSubstr(message));
    }
}

TEST_F(TimingTest, CompareSaysWhatChanged) {
    const auto compare = [&](Words arguments) {
        arguments.insert(arguments.begin(), "compare");
        const SubprocessResult result = workspace.cutaway(arguments);
        return std::regex_replace(result.output + result.errors, std::regex("\n  "), " ");
    };
    const std::string source = project_file("examples/matmul.c");
    const std::string builds = compare({"-a", "-O0", "-b", "-O1", source, "24"});
    for (const char* part : {"B is ", "multiply_ijk", "instructions -", "Their standard output was the same."}) {
        EXPECT_THAT(builds, HasSubstr(part));
    }
    workspace.write("tiny.toml", "extends = \"core-i7\"\n[l1d]\nsize = 512\nways = 1\n[l2]\nlatency = 60");
    EXPECT_THAT(compare({"--cflags=-O1", "core-i7", "tiny.toml", source, "24"}), HasSubstr(": waiting for memory"));

    workspace.write("one.c", "int puts(const char *); int old(void) { return puts(\"1\"); } int main(void) { old(); }");
    workspace.write("two.c", "int puts(const char *); int main(int argc, char **argv) { puts(argv[1]); }");
    EXPECT_THAT(compare({"one.c", "two.c", "2"}), HasSubstr("Their standard output differed."));
    workspace.cutaway({"run", "--json", "one.json", "one.c"});
    const Json result = Json::parse(compare({"--json", "-", "one.json", "one.c"}));
    EXPECT_EQ(result["a"]["totals"]["instructions"], result["b"]["totals"]["instructions"]);
    EXPECT_THAT(compare({"--timing", "one.json", "one.c"}), HasSubstr("Only one of the runs had --timing"));
    workspace.write("other.json", "[1]");
    EXPECT_THAT(compare({"other.json", "one.json"}), HasSubstr("other.json: this is not a report"));
}

TEST_F(TimingTest, TheMountainHasARidgeForEachLevel) {
    const SubprocessResult result =
        workspace.cutaway({"mountain", "--largest", "4M", "--l3", "1M,16,64", "--svg", "m.svg", "--json", "m.json"});
    ASSERT_EQ(result.status, 0) << result.errors;
    std::map<std::pair<u64, u64>, double> height;
    const Json mountain = Json::parse(workspace.read("m.json"));
    for (const Json& point : mountain["points"]) {
        height[{point["size"].get<u64>() >> 10, point["stride"]}] = point["bytes_per_cycle"];
    }
    // Two loads of a word each cycle, and then a word from each line at the pace of each level's bus.
    EXPECT_NEAR((height[{16, 1}]), 16, 1);
    EXPECT_NEAR((height[{128, 8}]), 8.0 / 2, 0.3);
    EXPECT_NEAR((height[{512, 8}]), 8.0 / 5, 0.2);
    EXPECT_NEAR((height[{4096, 8}]), 8.0 / 10, 0.15);
    EXPECT_NEAR((height[{4096, 4}] / height[{4096, 8}]), 2, 0.2);
    for (const char* level : {"L1", "L2", "L3", "DRAM"}) {
        EXPECT_THAT(result.output, HasSubstr(level));
        EXPECT_THAT(workspace.read("m.svg"), HasSubstr(std::string(">") + level + "<"));
    }
}

}  // namespace
}  // namespace cutaway
