// The command: its options, bounds and schedules, and the hangs and crashes that it reports.

#include "explore/command_fixture.h"

namespace cutaway {
namespace {

TEST_F(Explore, CheckFollowsAScheduleThatNamesAnInstructionOfTheSources) {
    const std::string program = project_file("examples/two_clients.c");
    const json lost_update = explore({"--timers", "idle", program})["outputs"][0];
    ASSERT_THAT(lost_update["schedule"].get<std::string>(), HasSubstr("@"));
    const SubprocessResult checked = workspace.cutaway({"check", "--schedule", lost_update["schedule"], program});
    EXPECT_EQ(checked.output, lost_update["stdout"].get<std::string>());
    EXPECT_THAT(checked.errors, AllOf(HasSubstr("data-race"), Not(HasSubstr("the source files"))));
}

TEST_F(Explore, CountsIdleWorkersApartFromOneThatIsStuck) {
    const json result = explore({workspace.write("pool.c", R"(
        #include <pthread.h>
        #include <semaphore.h>
        sem_t work, lock;
        void P(sem_t *semaphore) { sem_wait(semaphore); }
        void *idle(void *unused) { P(&work); return unused; }
        void *stuck(void *unused) { P(&lock); return unused; }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, stuck, 0);
            for (int i = 0; i < 12; i++) pthread_create(&thread, 0, idle, 0);
            pthread_exit(0);
        })")});
    ASSERT_TRUE(result["can_hang"]);
    const size_t first_idle = last.output.find("'work'");
    ASSERT_LT(last.output.find("'lock'"), first_idle);
    EXPECT_THAT(last.output.substr(0, first_idle), Not(HasSubstr("times at the same place")));
    EXPECT_THAT(last.output.substr(first_idle), HasSubstr("6 times at the same place"));
}

TEST_F(Explore, AThreadThatWaitsForASpinningOneIsNotSaidToSpin) {
    workspace.write("stuck.c", R"(#include <pthread.h>
        void *work(void *unused) { for (;;); }
        int main(void) { pthread_t one; pthread_create(&one, 0, work, 0); pthread_join(one, 0); })");
    const json diagnoses = explore({"stuck.c"})["hangs"].at(0)["diagnoses"];
    ASSERT_EQ(diagnoses.size(), 1);
    EXPECT_THAT(diagnoses[0]["message"], HasSubstr("thread 11"));
}

TEST_F(Explore, ASearchThatIsCutStillHasTheOrdinaryRun) {
    workspace.write("many.c", R"(#include <pthread.h>
        #include <stdio.h>
        int count;
        void *work(void *unused) { for (int i = 0; i < 20; i++) count++; return 0; }
        int main(void) {
            pthread_t threads[4];
            for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, 0);
            for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
            printf("%d", count > 70);
        })");
    EXPECT_THAT(outputs_of(explore({"--max-states=30", "many.c"})), ElementsAre("1"));
}

TEST_F(Explore, AWaiterThatWasSignalledWaitsForItsMutex) {
    workspace.write("held.c", R"(#include <pthread.h>
        pthread_mutex_t lock;
        pthread_cond_t ready;
        void *wake(void *unused) { pthread_mutex_lock(&lock); pthread_cond_signal(&ready); return 0; }
        int main(void) {
            pthread_t one;
            pthread_mutex_lock(&lock);
            pthread_create(&one, 0, wake, 0);
            pthread_cond_wait(&ready, &lock);
        })");
    EXPECT_THAT(explore({"held.c"})["hangs"][0]["diagnoses"][0]["message"], HasSubstr("the mutex 'lock'"));
}

TEST_F(Explore, AThreadThatAbortsSignalsNobodyElse) {
    workspace.write("aborts.c", R"(#include <pthread.h>
        #include <stdlib.h>
        void *work(void *unused) { abort(); }
        int main(void) { pthread_t one; pthread_create(&one, 0, work, 0); pthread_join(one, 0); })");
    explore({"aborts.c"});
    EXPECT_THAT(last.output, HasSubstr("raises SIGABRT"));
    EXPECT_THAT(last.output, Not(HasSubstr("sends")));
}

TEST_F(Explore, ACrashThatAHandlerHidesIsStillACrash) {
    workspace.write("hides.c", R"(#include <signal.h>
        #include <unistd.h>
        void leave(int signal) { _exit(0); }
        int main(void) { signal(SIGSEGV, leave); return *(volatile int *)0; })");
    EXPECT_EQ(explore({"hides.c"})["crashes"].at(0)["diagnoses"][0]["kind"], "null-dereference");
    EXPECT_EQ(last.status, 1);
}

TEST_F(Explore, AProgramThatNeverStartedIsNotCalledClean) {
    workspace.shell(R"(echo 'int gone;' | gcc -shared -xc - -o libgone.so
        echo 'int main(void) {}' | gcc -xc - -Wl,--no-as-needed -L. -lgone -o unloadable)");
    for (const Words& command : {Words{"./unloadable"}, Words{"sh", "-c", "./unloadable; true"}}) {
        EXPECT_EQ(explore(command)["verdict"], "could-not-look");
        EXPECT_EQ(last.status, 3);
        EXPECT_THAT(last.output, HasSubstr("libgone.so"));
        EXPECT_THAT(last.output, Not(HasSubstr("No schedule crashes")));
    }
}

TEST_F(Explore, A32BitProgramThatExitsThroughTheLoaderHasStarted) {
    workspace.write("nothing.c", "int main(void) { return 0; }");
    expect_clean(explore({"--m32", "nothing.c"}));

    workspace.shell(R"(echo 'int gone;' | gcc -m32 -shared -xc - -o libgone.so
        gcc -m32 nothing.c -Wl,--no-as-needed -L. -lgone -o unloadable)");
    EXPECT_EQ(explore({"./unloadable"})["verdict"], "could-not-look");
}

TEST_F(Explore, AScheduleFitsUnderAnotherEnvironment) {
    const json lost = explore({program, "count"})["outputs"][0];
    EXPECT_EQ(
        workspace.run({"env", "-i", "A=bcd", cutaway_binary(), "run", "--schedule", lost["schedule"], program, "count"})
            .output,
        "2");
}

TEST_F(Explore, TheResultIsTheSameOnAnyNumberOfCores) {
    EXPECT_EQ(explore({"--jobs=1", program, "count"}), explore({"--jobs=5", program, "count"}));
}

TEST_F(Explore, ShowsTheCycleOfADeadlock) {
    const json result = explore({program, "deadlock"});
    ASSERT_EQ(result["hangs"].size(), 1);
    EXPECT_THAT(last.output, HasSubstr("Thread 10 holds 'left' and wants 'right'."));
    EXPECT_THAT(last.output, HasSubstr("Thread 11 holds 'right' and wants 'left'."));
    EXPECT_EQ(replay(result["hangs"][0], {program, "deadlock"}).status, 124);
}

TEST_F(Explore, ALoopThatNothingCanEndIsAHang) {
    const json result = explore({program, "spin"});
    EXPECT_TRUE(result["complete"]);
    ASSERT_EQ(result["hangs"].size(), 1);
    EXPECT_EQ(result["hangs"][0]["diagnoses"][0]["line"], line_that("spins"));
    EXPECT_TRUE(explore({program, "stuck"})["can_hang"]);
}

TEST_F(Explore, WarnsOfAnUnsafeCallInAHandler) {
    const json result = explore({program, "unsafe"});
    ASSERT_EQ(result["warnings"].size(), 1);
    EXPECT_THAT(result["warnings"][0]["message"], HasSubstr("calls printf"));
    EXPECT_EQ(result["warnings"][0]["diagnoses"][0]["line"], line_that("chatters"));
    EXPECT_EQ(last.status, 0);
}

TEST_F(Explore, AWaitReapsAnyChild) {
    const json result = explore({program, "reap"});
    EXPECT_THAT(outputs_of(result), ElementsAre("123", "132", "213", "231", "312", "321"));
    for (const json& output : result["outputs"]) {
        EXPECT_EQ(replay(output, {program, "reap"}).output, output["stdout"].get<std::string>());
    }
}

TEST_F(Explore, TheKindOfOutputDecidesTheBuffering) {
    EXPECT_THAT(outputs_of(explore({program, "buffer"})), ElementsAre("once\nonce\n"));
    const json result = explore({"--stdout=terminal", program, "buffer"});
    EXPECT_THAT(outputs_of(result), ElementsAre("once\n"));
    EXPECT_EQ(replay(result["outputs"][0], {program, "buffer"}).output, "once\n");
}

TEST_F(Explore, SleepOrdersNothingUnlessTimersWait) {
    const json result = explore({program, "sleep"});
    EXPECT_THAT(outputs_of(result), ElementsAre("cp", "pc"));
    EXPECT_EQ(replay(result["outputs"][0], {program, "sleep"}).output, "cp");
    EXPECT_THAT(outputs_of(explore({"--timers=idle", program, "sleep"})), ElementsAre("pc"));
    for (const char* timers : {"--timers=any", "--timers=idle"}) {
        const json spinning = explore({timers, program, "alarm"});
        expect_clean(spinning);
        EXPECT_EQ(replay(spinning["outputs"][0], {program, "alarm"}).output, "late");
    }
}

TEST_F(Explore, EveryRunGetsTheSameInput) {
    const json result = explore({program, "input"}, "xy");
    EXPECT_THAT(outputs_of(result), ElementsAre("xy", "yx"));
    EXPECT_EQ(replay(result["outputs"][1], {program, "input"}, "xy").output, "yx");
}

TEST_F(Explore, TakesARecordingAndA32BitProgram) {
    workspace.cutaway({"run", "--record", "input.run", program, "input"}, "xy");
    EXPECT_THAT(outputs_of(explore({"input.run"})), ElementsAre("xy", "yx"));
    for (const auto& [part, count] : {std::pair("count", 3), {"reap", 6}, {"lost", 2}}) {
        const json result = explore({"--m32", source, part});
        ASSERT_EQ(result["outputs"].size(), count);
        EXPECT_EQ(replay(result["outputs"][0], {"--m32", source, part}).output,
                  result["outputs"][0]["stdout"].get<std::string>());
    }
}

TEST_F(Explore, AnswersWhetherATextCanBePrinted) {
    const json yes = explore({"--can-print", "312", program, "reap"});
    EXPECT_EQ(yes["can_print"], true);
    EXPECT_EQ(replay(yes["outputs"][0], {program, "reap"}).output, "312");
    EXPECT_EQ(explore({"--can-print", "31", program, "reap"})["can_print"], false);
    EXPECT_THAT(last.output, testing::StartsWith("no:"));
    EXPECT_EQ(explore({"--can-print", "once\\nonce", program, "buffer"})["can_print"], true);
    EXPECT_EQ(explore({"--can-print", "1", "--max-states=9", program, "count"})["can_print"], nullptr);
}

TEST_F(Explore, WritesNoFile) {
    workspace.write("kept.txt", "old");
    expect_clean(explore({program, "files"}));
    EXPECT_EQ(workspace.read("kept.txt"), "old");
    EXPECT_FALSE(std::filesystem::exists(workspace.path() / "made.txt"));
}

TEST_F(Explore, EndlessProgramsReachABound) {
    expect_cut(explore({"--max-states=2000", program, "bomb"}), "threads");
    expect_cut(explore({program, "flood"}), "printing");
    expect_cut(explore({"--max-instructions=3000000", program, "endless"}), "instructions");
    expect_cut(explore({"--max-seconds=1", program, "endless"}), "time");
    expect_cut(explore({"--max-memory=1K", program, "count"}), "memory");
    expect_cut(explore({"--max-outputs=2", program, "reap"}), "outputs");
    const json bounded = explore({"--max-preemptions=0", program, "count"});
    expect_cut(bounded, "preemptions");
    EXPECT_THAT(outputs_of(bounded), ElementsAre("4"));
    EXPECT_EQ(bounded["races"].size(), 1);
}

TEST_F(Explore, RefusesAScheduleThatDoesNotFit) {
    const std::string lost = explore({program, "count"})["outputs"][0]["schedule"];
    const std::vector<std::array<std::string, 3>> cases = {{lost, "reap", "does not fit"},
                                                           {lost, "unsafe", "never starts another"},
                                                           {"10,15", "count", "no such thread"},
                                                           {"10,10", "count", "blocked then"},
                                                           {"10:write.9", "count", "never gets to"},
                                                           {"t", "count", "no timer"},
                                                           {"10,11,10=0", "count", "another outcome"},
                                                           {"11d", "count", "does not hold"},
                                                           {"t+5", "count", "no timer"},
                                                           {"10,", "count", "ends too soon"},
                                                           {"", "count", "ends too soon"},
                                                           {"10;11", "count", "from ';11'"}};
    for (const auto& [schedule, part, message] : cases) {
        const SubprocessResult result = workspace.cutaway({"run", "--schedule", schedule, program, part});
        EXPECT_THAT(result.errors, HasSubstr(message));
        EXPECT_EQ(result.output, "");
        EXPECT_EQ(result.status, 125);
    }
}

}  // namespace
}  // namespace cutaway
