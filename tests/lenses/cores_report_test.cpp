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
