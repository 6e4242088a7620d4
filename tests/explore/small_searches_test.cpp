// Searches that the reductions must keep small, and the programs for which they must give way.

#include "explore/command_fixture.h"

namespace cutaway {
namespace {

TEST_F(Explore, SearchesAServerWithTwoClientsInFull) {
    const json result = explore({"--timers", "idle", "--max-states=8000", project_file("examples/two_clients.c")});
    EXPECT_TRUE(result["complete"]);
    EXPECT_THAT(outputs_of(result), Contains("client 0 has ticket 1\nclient 1 has ticket 1\n"));
    ASSERT_EQ(result["races"].size(), 1);
    EXPECT_EQ(result["races"][0]["variable"], "last_ticket");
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

TEST_F(Explore, IndependentStepsAreNotMultiplied) {
    const json result = explore({program, "tree"});
    expect_clean(result);
    EXPECT_EQ(result["outputs"].size(), 1);
    EXPECT_LT(result["states"], 10'000);
}

}  // namespace
}  // namespace cutaway
