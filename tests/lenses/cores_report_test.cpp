// What `run` and `compare` say of cores. Each cure that the report gives is applied, and must work.
#include "lenses/report_test.h"

namespace cutaway {
namespace {

class CoresReport : public RunTest {
protected:
    std::string sharing(u64 padding = 0) const {
        return build("sharing.c", {"-g", "-O1", fmt::format("-DPADDING={}", padding)});
    }

    Json costliest() const { return report["sharing"].at(0); }
    u64 elapsed() const { return report["elapsed_cycles"]; }

    void expect_padding_to_cure(const std::string& way, const std::string& threads = "2") {
        const u64 before = elapsed();
        run({sharing(costliest()["padding"]), way, threads});
        EXPECT_THAT(text, Not(HasSubstr("sharing of")));
        EXPECT_LT(elapsed() * 2, before);
    }
};

TEST_F(CoresReport, NamesFalseSharingBetweenElementsAndItsCure) {
    run({sharing(), "elements", "3"});
    EXPECT_THAT(text, AllOf(HasSubstr("False sharing of tallies[]"), HasSubstr("Add 56 bytes of padding")));
    const Json uses = costliest()["uses"];
    EXPECT_EQ(uses[0]["name"], "tallies[0].count");
    EXPECT_EQ(uses[1]["offset"], 8);
    EXPECT_EQ(uses[0]["threads"], Json({11}));
    EXPECT_EQ(uses[1]["threads"], Json({12}));
    expect_padding_to_cure("elements", "3");
}

TEST_F(CoresReport, NamesFalseSharingBetweenMembersAndItsCure) {
    run({sharing(), "members"});
    EXPECT_THAT(text, HasSubstr("48 bytes of padding before queue.consumed"));
    EXPECT_EQ(costliest()["variables"], Json({"queue.consumed", "queue.produced"}));
    expect_padding_to_cure("members");
}

TEST_F(CoresReport, TellsNeighboursOnTheHeapFromMembersOfOneStruct) {
    run({sharing(), "heap"});
    EXPECT_THAT(text, AllOf(HasSubstr("False sharing of *account:"), HasSubstr("aligned_alloc")));
    const u64 before = elapsed();
    run({build("sharing.c", {"-g", "-O1", "-DALIGNMENT=64"}), "heap"});
    EXPECT_LT(elapsed() * 2, before);
}

TEST_F(CoresReport, NamesWhatAVectorOrASmartPointerOwns) {
    const std::string source = workspace.write("owned.cpp", R"(#include <atomic>
        #include <memory>
        #include <thread>
        #include <vector>
        struct Counts { std::atomic<long> hits, misses; };
        struct Table { std::vector<long> sums = std::vector<long>(2); };
        int main(int count, char**) {
            const auto counts = std::make_unique<Counts>();
            Table table;
            const auto work = [&](int me) {
                for (int round = 0; round < 20000; round++) {
                    if (count > 1) ++(me == 0 ? counts->hits : counts->misses);
                    else ++*static_cast<volatile long*>(&table.sums[me]);
                }
            };
            std::thread one(work, 0), two(work, 1);
            one.join();
            two.join();
        })");
    const std::string program = workspace.build(source, {"-g", "-O2"});
    run({program, "members"});
    EXPECT_EQ(costliest()["variables"], Json({"counts->hits", "counts->misses"}));
    run({program});
    EXPECT_THAT(text, HasSubstr("Add 56 bytes of padding to each element of table.sums"));

    // The lambda is inlined into a function of the library's, whose misses are not to be listed a second time.
    const std::string places = text.substr(text.find("Coherence misses"));
    EXPECT_THAT(places, AllOf(HasSubstr("owned.cpp:13"), Not(HasSubstr("_M_run"))));
}

TEST_F(CoresReport, APointerLendsItsNameToNoOtherBlock) {
    const std::string source = workspace.write("blocks.c", R"(#include <pthread.h>
        #include <stdlib.h>
        long *numbers;
        void *add(void *total) {
            for (int round = 0; round < 20000; round++) __sync_fetch_and_add((long *)total, 1);
            return 0;
        }
        int main(void) {
            pthread_t other;
            numbers = calloc(8, sizeof *numbers);
            void *total = calloc(1, sizeof(long));
            pthread_create(&other, 0, add, total);
            add(total);
            pthread_join(other, 0);
        })");
    run({workspace.build(source, {"-g"})});
    EXPECT_THAT(text, HasSubstr("True sharing of bytes in the heap"));
}

TEST_F(CoresReport, OffersNoPaddingForAnArrayThatIsDealtOut) {
    run({sharing(), "cards"});
    EXPECT_THAT(text, HasSubstr("a run of neighbouring elements of cards"));
    EXPECT_GT(costliest()["cache_lines"], 100);
}

TEST_F(CoresReport, TellsTrueSharingFromFalseAndGivesItsLine) {
    run({sharing(), "total", "3"});
    EXPECT_THAT(text, AllOf(HasSubstr("True sharing of total by threads 11, 12, 13"), Not(HasSubstr("False sharing"))));
    EXPECT_THAT(report["lines"][0]["text"].get<std::string>(), HasSubstr("TOTAL"));
    EXPECT_GT(report["lines"][0]["coherence_misses"], 10'000);
    EXPECT_EQ(sum_over_functions("coherence_misses"), report["coherence"]["misses"]);
}

TEST_F(CoresReport, TheCoresAccountsAddUp) {
    run({sharing(), "apart", "3"});
    const Json& cores = report["cores"];
    ASSERT_EQ(cores.size(), 4);
    EXPECT_EQ(sum_of(cores, [](const Json& core) { return core["busy_cycles"].get<u64>(); }), report["cycles"]);
    EXPECT_EQ(cores[2]["busy_cycles"].get<u64>() + cores[2]["idle_cycles"].get<u64>(), elapsed());
    EXPECT_NEAR(report["speed_up"].get<double>(), 2.9, 0.1);

    run({"--cores", "1", sharing(), "apart", "3"});
    EXPECT_EQ(elapsed(), report["cycles"]);
    EXPECT_THAT(text, Not(HasSubstr("elapsed")));
}

TEST_F(CoresReport, GivesTheTimeAsleepForEachLock) {
    run({sharing(), "lock"});
    const Json wait = find_row(report["waits"], "lock", "big_lock");
    EXPECT_THAT(wait["function"].get<std::string>(), HasSubstr("pthread_mutex_lock"));
    EXPECT_NEAR(wait["cycles"].get<double>() / function("compute")["cycles"].get<double>(), 0.5, 0.02);
    EXPECT_NEAR(report["speed_up"].get<double>(), 1, 0.02);
}

TEST_F(CoresReport, AProgramThatTimesItselfSeesTheSpeedUp) {
    run({sharing(), "timed", "1"});
    const double alone = std::stod(output);
    run({sharing(), "timed", "4"});
    EXPECT_NEAR(alone / std::stod(output), 4, 0.15);
}

TEST_F(CoresReport, CompareGoesByElapsedCycles) {
    const SubprocessResult result =
        workspace.cutaway({"compare", "-a", "--cores 1", "-b", "--cores 2", sharing(), "apart"});
    EXPECT_THAT(result.output, AllOf(HasSubstr("B is 1.9"), HasSubstr("elapsed cycles"), HasSubstr("cores busy")));
}

TEST_F(CoresReport, AListOfCoresDrawsTheCurve) {
    EXPECT_EQ(run({"--cores", "8,1,2", "--svg", "curve.svg", sharing(), "apart", "{cores}"}), 0);
    EXPECT_THAT(output, HasSubstr("efficiency"));
    EXPECT_EQ(report["runs"][0]["speed_up"], 1);
    EXPECT_NEAR(report["runs"][2]["speed_up"].get<double>(), 7, 0.7);
    EXPECT_THAT(workspace.read("curve.svg"), HasSubstr("ideal"));
    EXPECT_THAT(workspace.cutaway({"check", "--cores", "1,2", "true"}).errors, HasSubstr("give one number"));
}

TEST_F(CoresReport, ImpossibleCoresAreRefusedByName) {
    const auto refusal = [&](const std::string& lines) {
        return workspace.cutaway(
            {"run", "--machine", workspace.write("m.toml", "extends = 'core-i7'\n" + lines), "nproc"});
    };
    EXPECT_THAT(refusal("cores = 65\n").errors, AllOf(HasSubstr("m.toml:2"), HasSubstr("cores"), HasSubstr("64")));
    EXPECT_THAT(refusal("cores = 2\n[l1d]\nline = 32\n").errors, HasSubstr("l1d.line is 32 and l2.line is 64"));
    EXPECT_THAT(workspace.cutaway({"run", "--cores", "65", "true"}).errors, HasSubstr("--cores"));
    EXPECT_THAT(workspace.cutaway({"run", "--cores", "2", "--l1d", "1K,1,32", "true"}).errors, HasSubstr("l1d.line"));

    // A file from before there were cores still works.
    EXPECT_EQ(refusal("[l1d]\nline = 32\n").output, "1\n");
    EXPECT_EQ(refusal("").output, "4\n");
}

}  // namespace
}  // namespace cutaway
