// The races that the search finds, and how it tells them.

#include "explore/command_fixture.h"

namespace cutaway {
namespace {

TEST_F(Explore, FindsLostUpdatesAndReplaysThem) {
    const json result = explore({program, "count"});
    EXPECT_THAT(outputs_of(result), ElementsAre("2", "3", "4"));
    EXPECT_EQ(last.status, 1);
    ASSERT_EQ(result["races"].size(), 1);
    EXPECT_EQ(result["races"][0]["variable"], "counter");
    for (const json& access : result["races"][0]["accesses"]) {
        EXPECT_EQ(access["line"], line_that("counts"));
    }
    for (const json& output : result["outputs"]) {
        EXPECT_EQ(replay(output, {program, "count"}).output, output["stdout"].get<std::string>());
        EXPECT_LE(output["steps"].size(), 5);
    }
}

TEST_F(Explore, ChecksTheOrdersOfAProgramThatNeverEnds) {
    const json result = explore({workspace.write("endless.c", R"(
        #include <pthread.h>
        #include <stdatomic.h>
        atomic_long turn;
        int data;
        void *play(void *side) {
            for (;;) {
                while (atomic_load_explicit(&turn, memory_order_relaxed) != (long)side) continue;
                data = !data;
                atomic_store_explicit(&turn, 1 - (long)side, memory_order_relaxed);
            }
        }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, play, (void *)1);
            play(0);
        })")});
    EXPECT_THAT(result["outputs"], IsEmpty());
    ASSERT_FALSE(result["races"].empty());
    EXPECT_EQ(result["races"][0]["variable"], "data");
}

TEST_F(Explore, TellsALostUpdateByItsReadAndItsWrite) {
    const auto tells_loss = Contains(HasSubstr("and not yet written it"));
    const json counts = explore({program, "count"})["outputs"];
    EXPECT_THAT(counts[0]["when"].get<Words>(), tells_loss);
    EXPECT_THAT(counts[1]["when"].get<Words>(), tells_loss);
    EXPECT_THAT(counts[2]["when"].get<Words>(), Not(tells_loss));
    EXPECT_THAT(last.output, HasSubstr("has read 'counter' at line " + std::to_string(line_that("counts"))));
    EXPECT_THAT(explore({program, "lost"})["outputs"][0]["when"].get<Words>(),
                Contains(HasSubstr("its handler of SIGUSR1 writes it")));
}

TEST_F(Explore, ALostUpdateIsToldHoweverWideItsWindow) {
    workspace.write("wide.c", R"(#include <pthread.h>
        #include <stdio.h>
        int count;
        void *work(void *unused) { int seen = count; DELAY; count = seen + 1; return 0; }
        int main(void) {
            pthread_t one;
            pthread_create(&one, 0, work, 0);
            work(0);
            pthread_join(one, 0);
            printf("%d", count);
        })");
    for (const char* delay : {"-DDELAY=for (int i = 0; i < 500; i++)", "-DDELAY=fputs(\"x\", stderr)"}) {
        EXPECT_THAT(explore({delay, "wide.c"})["outputs"][0]["when"].get<Words>(),
                    Contains(HasSubstr("and not yet written it")));
    }
    // Now it is a single instruction, and only a store buffer lets the other thread in between its read and its write.
    EXPECT_EQ(explore({"--memory-model=sc", "-DDELAY=", "-O2", "--can-print", "1", "wide.c"})["can_print"], nullptr);
    EXPECT_EQ(explore({"-DDELAY=", "-O2", "--can-print", "1", "wide.c"})["can_print"], true);
    EXPECT_THAT(last.output, HasSubstr("without a lock prefix"));
}

TEST_F(Explore, ALoopThatOnlyPollsIsAWarningAndIsSkippedThrough) {
    workspace.write("polls.c", R"(#include <signal.h>
        #include <stdio.h>
        #include <unistd.h>
        int running = 1, rounds;
        void finish(int signal) { running = 0; }
        int is_running(void) { return running; }
        int main(void) {
            signal(SIGCHLD, finish);
            if (fork() == 0) return sleep(NAP);
            WAIT;
            puts("done");
        })");
    for (const char* wait : {"-DWAIT=while (is_running()) sleep(0)", "-DWAIT=while (is_running())"}) {
        const json result = explore({"--timers=idle", "-DNAP=100", wait, "polls.c"});
        EXPECT_EQ(last.status, 0);
        EXPECT_LT(result["states"], 1000);
        EXPECT_EQ(result["warnings"].at(0)["kind"], "polled-flag");
        EXPECT_EQ(replay(result["outputs"].at(0), {"-DNAP=100", wait, "polls.c"}).output, "done\n");
    }
    for (const char* wait : {"-DWAIT=sleep(2), is_running()", "-DWAIT=while (is_running()) sleep(1), rounds++"}) {
        EXPECT_EQ(explore({"--timers=idle", "-DNAP=2", wait, "polls.c"})["races"].size(), 1) << wait;
    }
}

TEST_F(Explore, FindsARaceHoweverTheProgramWasBuilt) {
    workspace.write("work.c", "int count; void *work(void *unused) { count++; return 0; }");
    workspace.write("main.c", R"(#include <pthread.h>
        void *work(void *);
        int main(void) { pthread_t one; pthread_create(&one, 0, work, 0); work(0); pthread_join(one, 0); })");
    for (const std::string flags : {"-g", "-g -static", "-static", "-O2 -s"}) {
        workspace.shell("gcc -c work.c && gcc main.c work.o -o mixed " + flags);
        EXPECT_EQ(explore({"./mixed"})["races"].size(), 1) << flags << last.output;
    }
}

TEST_F(Explore, WithoutTypesAFlagIsNoRaceButALostUpdateIs) {
    program = workspace.build(source, {"-s", "-pthread"});
    EXPECT_EQ(explore({program, "flag"})["gaps"].at(0)["subject"], "signal-races");
    EXPECT_EQ(last.status, 0);
    EXPECT_THAT(last.output, Not(HasSubstr("No schedule crashes")));
    EXPECT_EQ(explore({program, "lost"})["races"].size(), 1);
    EXPECT_THAT(explore({"sh", "-c", "/bin/true; true"})["races"], IsEmpty());
}

TEST_F(Explore, LocksAtomicsAndFlagsAreNoRaces) {
    for (const auto& [part, output] : {std::pair("lock", "4"), {"flag", ""}}) {
        const json result = explore({program, part});
        expect_clean(result);
        EXPECT_THAT(outputs_of(result), ElementsAre(output));
    }
    const json result = explore({program, "atomic"});
    EXPECT_EQ(last.status, 0);
    EXPECT_THAT(outputs_of(result), ElementsAre("7"));
    EXPECT_THAT(result["gaps"].at(0)["explanation"].get<std::string>(), HasSubstr("assumed to acquire and release"));
}

// Both ways through the reader print nothing, so only a random schedule shows the detector the one that reads.
TEST_F(Explore, DataBehindARelaxedFlagIsARace) {
    workspace.write("post.c", R"(#include <pthread.h>
        #include <stdatomic.h>
        int letter, copy;
        atomic_int posted;
        void *post(void *unused) { letter = 1; atomic_store_explicit(&posted, 1, ORDER); return 0; }
        int main(void) {
            pthread_t one;
            pthread_create(&one, 0, post, 0);
            if (atomic_load_explicit(&posted, memory_order_acquire)) copy = letter;
            pthread_join(one, 0);
        })");
    for (const std::string flag : {"-O0", "-O2", "--m32"}) {
        EXPECT_THAT(explore({flag, "-DORDER=memory_order_release", "post.c"})["races"], IsEmpty());
        const Words relaxed = {flag, "-DORDER=memory_order_relaxed", "post.c"};
        const json races = explore(relaxed)["races"];
        ASSERT_EQ(races.size(), 1) << flag;
        EXPECT_EQ(races[0]["variable"], "letter");
        EXPECT_EQ(replay(races[0], relaxed).status, 0);

        Words check = {"check", "--schedule", races[0]["schedule"]};
        extend(check, relaxed);
        EXPECT_THAT(workspace.cutaway(check).errors, HasSubstr("reads 'letter'"));
    }
}

TEST_F(Explore, FreeingWhatAnotherThreadUsesIsARace) {
    workspace.write("early.c", R"(#include <pthread.h>
        #include <stdlib.h>
        void *work(void *block) { ((int *)block)[20] = 1; return 0; }
        int main(void) {
            pthread_t one;
            int *block = malloc(100);
            pthread_create(&one, 0, work, block);
            free(block);
            pthread_join(one, 0);
        })");
    EXPECT_THAT(explore({"early.c"})["races"].at(0)["message"].get<std::string>(), HasSubstr("frees"));
}

TEST_F(Explore, NamesHeapDataAndFindsTheCrash) {
    const json result = explore({program, "heap"});
    ASSERT_EQ(result["races"].size(), 1);
    EXPECT_EQ(result["races"][0]["variable"], "account->balance");
    ASSERT_EQ(result["crashes"].size(), 1);
    EXPECT_EQ(result["crashes"][0]["diagnoses"][0]["line"], line_that("audits"));
    EXPECT_EQ(replay(result["crashes"][0], {program, "heap"}).status, 128 + SIGABRT);
    EXPECT_EQ(result["exits"].size(), 2);
}

TEST_F(Explore, ASignalLandsBetweenALoadAndAStore) {
    const json result = explore({program, "lost"});
    EXPECT_THAT(outputs_of(result), ElementsAre("10", "11"));
    ASSERT_EQ(result["races"].size(), 1);
    EXPECT_EQ(result["races"][0]["signal"], "SIGUSR1");
    EXPECT_EQ(result["races"][0]["accesses"][0]["line"], line_that("adds"));
}

TEST_F(Explore, FindsTheRaceInAShellThatDoesNotBlockSigchld) {
    const std::string script = project_file("examples/traces/two_jobs.txt");
    std::string shell = project_text("examples/shell.c");
    const json correct = explore({"--script", script, workspace.write("shell.c", shell), "-p"});
    expect_clean(correct);
    EXPECT_THAT(outputs_of(correct), testing::Each(HasSubstr("two\n")));

    const std::string blocking = "sigprocmask(SIG_BLOCK, &only_sigchld, NULL);";
    shell.erase(shell.find(blocking), blocking.size());
    const Words careless = {"--script", script, workspace.write("careless.c", shell), "-p"};
    const json result = explore(careless);
    ASSERT_TRUE(result["can_hang"]);
    EXPECT_EQ(replay(result["hangs"][0], careless).status, 124);
    const auto is_in_adding = [&](const json& race) {
        return race["accesses"][0]["line"] == line_with(shell, "job->state = in_background");
    };
    EXPECT_TRUE(std::ranges::any_of(result["races"], is_in_adding)) << last.output;
}

}  // namespace
}  // namespace cutaway
