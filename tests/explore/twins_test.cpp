// Like threads count as interchangeable only in a program that cannot tell them apart.

#include <fmt/format.h>

#include "explore/in_process.h"
#include "support/project.h"

namespace cutaway::explore {
namespace {

constexpr std::string_view program = R"(
    #define _GNU_SOURCE
    #include <pthread.h>
    #include <semaphore.h>
    #include <stdio.h>
    #include <unistd.h>
    enum {{ count = {count} }};
    pthread_mutex_t lock;
    pthread_t threads[count];
    sem_t work, done;
    long turns, value;
    long take_turn(void) {{
        pthread_mutex_lock(&lock);
        long turn = turns++;
        pthread_mutex_unlock(&lock);
        return turn;
    }}
    void join(int from, int to) {{
        for (int i = from; i < to; i++) pthread_join(threads[i], 0);
    }}
    void *run(void *unused) {{ {thread} return 0; }}
    int main(void) {{
        sem_init(&work, 0, 0);
        sem_init(&done, 0, 0);
        for (int i = 0; i < count; i++) pthread_create(&threads[i], 0, run, 0);
        {main}
        printf("%ld\n", value);
    }}
)";

Setup setup_of(const Workspace& workspace, int count, std::string_view thread, std::string_view main) {
    const std::string source =
        fmt::format(program, fmt::arg("count", count), fmt::arg("thread", thread), fmt::arg("main", main));
    return setup_for(workspace.build(workspace.write("twins.c", source), {"-g", "-w"}));
}

struct TwinsCase {
    std::string_view name;
    std::string_view thread;
    std::string_view main;
    bool is_symmetric = false;
};

class LikeThreads : public testing::TestWithParam<TwinsCase> {};

TEST_P(LikeThreads, LoseAndInventNothing) {
    const Workspace workspace;
    const explore::Setup setup = setup_of(workspace, 3, GetParam().thread, GetParam().main);
    EXPECT_EQ(expect_same_without_reductions(setup, {}).has_used_symmetry, GetParam().is_symmetric);
}

INSTANTIATE_TEST_SUITE_P(
    Programs, LikeThreads,
    testing::Values(TwinsCase{"Locked", "take_turn();", "join(0, count); value = turns;", true},
                    TwinsCase{"Racing", "value++;", "join(0, count);", true},
                    TwinsCase{"Pool", "pthread_detach(pthread_self()); sem_wait(&work); take_turn(); sem_post(&done);",
                              "sem_post(&work); sem_wait(&done);", true},
                    TwinsCase{"KnowsItself", "sem_wait(&work); value = pthread_self() == threads[1]; sem_post(&done);",
                              "sem_post(&work); sem_wait(&done);"},
                    TwinsCase{"KeepsItsId",
                              "pthread_t me = pthread_self(); pthread_detach(me); sem_wait(&work); sem_post(&done);",
                              "sem_post(&work); sem_wait(&done);"},
                    TwinsCase{"KnowsItsId", "if (take_turn() == 0) value = gettid();", "join(0, count);"},
                    TwinsCase{"ShowsItsStack", "if (take_turn() == 0) value = (long)&unused;", "join(0, count);"},
                    TwinsCase{"GivesResult", "return (void *)take_turn();",
                              "join(0, 1); pthread_join(threads[1], (void **)&value); join(2, count);"},
                    TwinsCase{"OnlyOneIsJoined", "if (take_turn() == 0) sem_wait(&work);", "join(1, 2);"},
                    TwinsCase{"FirstIsNeverJoined", "if (take_turn() == 0) sem_wait(&work);", "join(0, 1);"},
                    TwinsCase{"ReadsBetweenJoins", "if (take_turn() == 0) value = 1;",
                              "join(0, 1); long seen = value; join(1, count);"}),
    [](const auto& info) { return std::string(info.param.name); });

TEST(ManyLikeThreads, MakeFewStates) {
    const Workspace workspace;
    const explore::Setup setup = setup_of(workspace, 24, "take_turn();", "join(0, count); value = turns;");
    const Exploration result = explore(setup, {.bounds = {.seconds = 0, .states = 5000}, .jobs = 1});
    EXPECT_TRUE(result.is_complete());
    EXPECT_EQ(outputs_in(result), std::set<std::string>{"24\n"});
}

}  // namespace
}  // namespace cutaway::explore
