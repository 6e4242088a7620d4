
#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/project.h"

namespace cutaway {
namespace {

using nlohmann::json;

const std::string source = project_file("tests/explore/guests/mistakes.c");

size_t line_with(const std::string& text, const std::string& marker) {
    return 1 + std::count(text.begin(), text.begin() + static_cast<long>(text.find(marker)), '\n');
}

size_t line_that(const std::string& verb) {
    return line_with(read_file(source, 1 << 20), "// " + verb);
}

class Explore : public InWorkspace {
protected:
    json explore(Words words, const std::string& input = "") {
        words.insert(words.begin(), {"explore", "--max-seconds=0", "--json", "result.json"});
        last = workspace.cutaway(words, input);
        EXPECT_EQ(last.errors, "");
        return json::parse(workspace.read("result.json"));
    }

    SubprocessResult replay(const json& witness, Words words, const std::string& input = "") {
        words.insert(words.begin(), {"run", "--quiet", "--schedule", witness["schedule"]});
        return workspace.cutaway(words, input);
    }

    static Words outputs_of(const json& result) {
        return transformed(result["outputs"], [](const json& output) -> std::string { return output["stdout"]; });
    }

    void expect_clean(const json& result) {
        EXPECT_TRUE(result["complete"]);
        EXPECT_EQ(last.status, 0) << last.output;
        EXPECT_THAT(result["warnings"], IsEmpty());
        EXPECT_THAT(last.output, HasSubstr("No schedule crashes"));
    }

    void expect_cut(const json& result, const std::string& bound) {
        EXPECT_FALSE(result["complete"]);
        EXPECT_THAT(result["cut_by"], Contains(bound));
        EXPECT_EQ(last.status, result["races"].empty() ? 3 : 1);
        EXPECT_THAT(last.output, HasSubstr("cut short"));
        EXPECT_THAT(last.output, Not(HasSubstr("No schedule crashes")));
    }

    std::string program = workspace.build(source, {"-g", "-pthread"});
    SubprocessResult last;
};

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

TEST_F(Explore, SearchesAServerWithTwoClientsInFull) {
    const json result = explore({"--timers", "idle", "--max-states=8000", project_file("examples/two_clients.c")});
    EXPECT_TRUE(result["complete"]);
    EXPECT_THAT(outputs_of(result), Contains("client 0 has ticket 1\nclient 1 has ticket 1\n"));
    ASSERT_EQ(result["races"].size(), 1);
    EXPECT_EQ(result["races"][0]["variable"], "last_ticket");
}

TEST_F(Explore, CheckFollowsAScheduleThatNamesAnInstructionOfTheSources) {
    const std::string program = project_file("examples/two_clients.c");
    const json lost_update = explore({"--timers", "idle", program})["outputs"][0];
    ASSERT_THAT(lost_update["schedule"].get<std::string>(), HasSubstr("@"));
    const SubprocessResult checked = workspace.cutaway({"check", "--schedule", lost_update["schedule"], program});
    EXPECT_EQ(checked.output, lost_update["stdout"].get<std::string>());
    EXPECT_THAT(checked.errors, AllOf(HasSubstr("data-race"), Not(HasSubstr("the source files"))));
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

TEST_F(Explore, TellsWhatNeedsAStoreBufferAndNamesItsFence) {
    const std::string example = project_file("examples/store_buffer.c");
    for (const std::string flag : {"-O0", "-O2", "--m32"}) {
        const json result = explore({flag, example});
        ASSERT_THAT(outputs_of(result), ElementsAre("0 went in\n", "1 went in\n", "2 went in\n"));
        const json& both = result["outputs"][2];
        EXPECT_EQ(result["outputs"][0]["needs_store_buffer"], false);
        EXPECT_EQ(both["needs_store_buffer"], true);
        EXPECT_THAT(both["when"].get<Words>(),
                    Contains(AllOf(HasSubstr("store to 'wants["), HasSubstr("still in its buffer when"))));
        EXPECT_EQ(both["fences"].at(0)["line"], line_with(read_file(example, 1 << 20), "atomic_store_explicit"));
        EXPECT_EQ(replay(both, {flag, example}).output, "2 went in\n");
    }
    program = workspace.build(example, {"-g"});
    EXPECT_EQ(workspace.cutaway({"check", "--schedule", explore({program})["outputs"][2]["schedule"], program}).output,
              "2 went in\n");
    EXPECT_EQ(explore({"-DFENCED", example})["outputs"].size(), 2);
    EXPECT_EQ(explore({"--memory-model", "sc", example})["outputs"].size(), 2);
}

TEST_F(Explore, ADebuggerGoesBackAndForthThroughAHeldStore) {
    program = workspace.build(project_file("examples/store_buffer.c"), {"-g"});
    const std::string schedule = explore({program})["outputs"][2]["schedule"];
    Words words = {"debug", "--schedule", schedule};
    for (const char* command : {"set confirm off", "break printf", "continue", "break pthread_create",
                                "reverse-continue", "continue", "print inside", "quit"}) {
        extend(words, {"--ex", command});
    }
    words.push_back(program);
    EXPECT_THAT(workspace.cutaway(words).output, HasSubstr("$1 = 2"));
}

TEST_F(Explore, AProgramWithLocksPaysNothingForStoreBuffers) {
    EXPECT_EQ(explore({program, "lock"})["states"], explore({"--memory-model=sc", program, "lock"})["states"]);
}

TEST_F(Explore, ASpinningThreadDoesNotFillItsBufferWithItsOwnStack) {
    workspace.write("spins.c", R"(#include <pthread.h>
        _Atomic int asked, answered;
        int look(_Atomic int *flag) { return *flag; }
        void raise_flag(_Atomic int *flag) { __atomic_store_n(flag, 1, __ATOMIC_RELEASE); }
        void *answer(void *unused) { while (!look(&asked)); raise_flag(&answered); return 0; }
        int main(void) { pthread_t one; pthread_create(&one, 0, answer, 0); raise_flag(&asked); while (!look(&answered)); })");
    const json result = explore({"spins.c"});
    EXPECT_EQ(last.status, 0) << last.output;
    EXPECT_LT(result["states"], 400);
}

TEST_F(Explore, ProcessesThatShareMemoryHaveBuffersToo) {
    workspace.write("shared.c", R"(#include <stdio.h>
        #include <sys/mman.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) {
            volatile int *flags = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
            int me = fork() == 0, status;
            flags[me] = 1;
            int seen = flags[1 - me];
            if (me) _exit(seen);
            wait(&status);
            printf("%d%d", seen, WEXITSTATUS(status));
        })");
    const json result = explore({"shared.c"});
    EXPECT_THAT(outputs_of(result), ElementsAre("00", "01", "10", "11"));
    EXPECT_THAT(last.output, Not(HasSubstr("in fork")));
    EXPECT_EQ(replay(result["outputs"][0], {"shared.c"}).output, "00");
}

TEST_F(Explore, ThreadsThatTakeOneLockEachAreNotMultiplied) {
    workspace.write("visit.c", R"(#include <pthread.h>
        #include <stdio.h>
        pthread_mutex_t lock;
        int visitors;
        void *visit(void *unused) { pthread_mutex_lock(&lock); visitors++; pthread_mutex_unlock(&lock); END; }
        int main(void) {
            pthread_t threads[6];
            for (int i = 0; i < 6; i++) pthread_create(&threads[i], 0, visit, 0);
            for (int i = 0; i < JOINED; i++) pthread_join(threads[i], 0);
            printf("%d", visitors);
        })");
    for (const char* end : {"-DEND=return 0", "-DEND=pthread_exit(0)"}) {
        const json result = explore({end, "-DJOINED=6", "visit.c"});
        expect_clean(result);
        EXPECT_LT(result["states"], 5000);
    }
    const json forgetful = explore({"-DEND=return 0", "-DJOINED=5", "visit.c"});
    EXPECT_THAT(outputs_of(forgetful), ElementsAre("5", "6"));
    EXPECT_EQ(forgetful["races"].at(0)["variable"], "visitors");
}

TEST_F(Explore, ALibraryReadsItsOwnFilesAtOneInstant) {
    workspace.write("users.c", R"(#include <pthread.h>
        #include <pwd.h>
        void *look_up(void *unused) { struct passwd user, *found; char text[999]; getpwuid_r(0, &user, text, 999, &found); return 0; }
        int main(void) { pthread_t one; pthread_create(&one, 0, look_up, 0); look_up(0); pthread_join(one, 0); })");
    const json result = explore({"users.c"});
    expect_clean(result);
    EXPECT_LT(result["states"], 2000);
}

TEST_F(Explore, AForkOrACancellationCanTellWhereAThreadIs) {
    workspace.write("tells.c", R"(#include <pthread.h>
        #include <semaphore.h>
        #include <unistd.h>
        pthread_mutex_t lock;
        sem_t never;
        void leave(void *unused) { write(1, "a", 1); }
        void *work(void *unused) {
            pthread_mutex_lock(&lock), pthread_mutex_unlock(&lock);
            pthread_cleanup_push(leave, 0);
            sem_wait(&never);
            pthread_cleanup_pop(0);
            return 0;
        }
        int main(int count, char **words) {
            pthread_t one;
            pthread_create(&one, 0, work, 0);
            if (count == 1) return fork() == 0 && pthread_mutex_lock(&lock);
            pthread_cancel(one), write(1, "b", 1), pthread_join(one, 0);
        })");
    EXPECT_TRUE(explore({"tells.c"})["can_hang"]);
    EXPECT_THAT(outputs_of(explore({"tells.c", "cancel"})), ElementsAre("ab", "ba"));
}

TEST_F(Explore, JoiningADetachedThreadWaitsForNothing) {
    workspace.write("detached.c", R"(#include <pthread.h>
        #include <unistd.h>
        void *work(void *unused) { pthread_detach(pthread_self()); write(1, "a", 1); return 0; }
        int main(void) { pthread_t one; pthread_create(&one, 0, work, 0); pthread_join(one, 0); })");
    EXPECT_THAT(outputs_of(explore({"detached.c"})), ElementsAre("", "a"));
}

TEST_F(Explore, ASemaphoreThatGetsItsValueTooLateWakesNobody) {
    workspace.write("late.c", R"(#include <pthread.h>
        #include <semaphore.h>
        sem_t ready;
        void *work(void *unused) { sem_wait(&ready); return 0; }
        int main(void) { pthread_t one; pthread_create(&one, 0, work, 0); sem_init(&ready, 0, 1); pthread_join(one, 0); })");
    EXPECT_TRUE(explore({"late.c"})["can_hang"]);
}

TEST_F(Explore, AThreadThatWaitsForASpinningOneIsNotSaidToSpin) {
    workspace.write("stuck.c", R"(#include <pthread.h>
        void *work(void *unused) { for (;;); }
        int main(void) { pthread_t one; pthread_create(&one, 0, work, 0); pthread_join(one, 0); })");
    const json diagnoses = explore({"stuck.c"})["hangs"].at(0)["diagnoses"];
    ASSERT_EQ(diagnoses.size(), 1);
    EXPECT_THAT(diagnoses[0]["message"], HasSubstr("thread 11"));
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

TEST_F(Explore, ShowsTheCycleOfADeadlock) {
    const json result = explore({program, "deadlock"});
    ASSERT_EQ(result["hangs"].size(), 1);
    EXPECT_THAT(last.output, HasSubstr("Thread 10 holds 'left' and wants 'right'."));
    EXPECT_THAT(last.output, HasSubstr("Thread 11 holds 'right' and wants 'left'."));
    EXPECT_EQ(replay(result["hangs"][0], {program, "deadlock"}).status, 124);
}

TEST_F(Explore, ASignalLandsBetweenALoadAndAStore) {
    const json result = explore({program, "lost"});
    EXPECT_THAT(outputs_of(result), ElementsAre("10", "11"));
    ASSERT_EQ(result["races"].size(), 1);
    EXPECT_EQ(result["races"][0]["signal"], "SIGUSR1");
    EXPECT_EQ(result["races"][0]["accesses"][0]["line"], line_that("adds"));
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

TEST_F(Explore, IndependentStepsAreNotMultiplied) {
    const json result = explore({program, "tree"});
    expect_clean(result);
    EXPECT_EQ(result["outputs"].size(), 1);
    EXPECT_LT(result["states"], 10'000);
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
