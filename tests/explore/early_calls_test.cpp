// What the search knows of the thread library must change nothing but its size. The search without that knowledge is
// the one that reduction_test.cpp checks.

#include <fmt/format.h>

#include "explore/in_process.h"
#include "support/project.h"

namespace cutaway::explore {
namespace {

constexpr std::string_view declarations = R"(
    #define _GNU_SOURCE
    #include <pthread.h>
    #include <semaphore.h>
    #include <stdlib.h>
    #include <unistd.h>
    pthread_mutex_t locks[2];
    pthread_cond_t changed;
    pthread_t threads[3];
    sem_t semaphore;
    int values[2];
    void say(int letter) { write(1, &letter, 1); }
    #define LOCK(n) pthread_mutex_lock(&locks[n])
    #define UNLOCK(n) pthread_mutex_unlock(&locks[n])
)";

// {v} is a variable, {m} is mostly the mutex that guards it, and {letter} differs from thread to thread.
using Statements = std::vector<std::string_view>;
constexpr std::string_view guarded = "LOCK({m}); seen = values[{v}]++; UNLOCK({m});";
constexpr std::string_view tell = "say({letter} + seen);";

std::vector<Statements> library_families() {
    return {
        {guarded, guarded, guarded, tell, "seen = values[{v}];"},
        {guarded, tell, "LOCK({m}); LOCK(1 - {m}); seen = values[0]++; UNLOCK({m}); values[1]++; UNLOCK(1 - {m});"},
        {guarded, "if (pthread_mutex_trylock(&locks[{m}])) say({letter}); else UNLOCK({m});"},
        {"sem_wait(&semaphore); seen = values[0]++; sem_post(&semaphore);", tell,
         "values[{v}]++; sem_post(&semaphore);", "sem_wait(&semaphore);",
         "say({letter} + (sem_trywait(&semaphore) == 0));"},
        {"sem_wait(&semaphore); seen = values[0]++; sem_post(&semaphore);", "values[1]++; sem_post(&semaphore);", tell},
        {"LOCK(0); while (!values[0]) pthread_cond_wait(&changed, &locks[0]); seen = values[1]++; UNLOCK(0);",
         "LOCK(0); values[0]++; UNLOCK(0); pthread_cond_signal(&changed);",
         "LOCK(0); values[0]++; pthread_cond_broadcast(&changed); UNLOCK(0);", tell},
        {guarded, "{{ int *block = malloc(4); *block = seen; free(block); }}", "seen = values[{v}];"},
        {guarded, tell, "LOCK({m}); usleep(10); say({letter}); UNLOCK({m});"},
    };
}

std::string random_statements(Random& random, const Statements& family, u64 count, char letter) {
    std::string text;
    for (; count > 0; count--) {
        const u64 variable = random.below(2);
        text += fmt::format(fmt::runtime(random.pick(family)), fmt::arg("v", variable),
                            fmt::arg("m", random.one_in(8) ? 1 - variable : variable), fmt::arg("letter", int{letter}));
        text += '\n';
    }
    return text;
}

std::string random_threaded_program(u64 seed) {
    const Statements joins = {"pthread_join(threads[{}], 0);", "pthread_join(threads[{}], 0);",
                              "pthread_join(threads[{}], 0);", "pthread_join(threads[{}], 0);",
                              "pthread_detach(threads[{}]);",  "say('0' + !pthread_tryjoin_np(threads[{}], 0));"};
    Random random(seed);
    const Statements family = library_families()[seed % library_families().size()];
    std::string text(declarations);
    std::string main = fmt::format("sem_init(&semaphore, 0, {});\n", random.below(2));
    for (int thread = 1; thread <= 2; thread++) {
        const char letter = static_cast<char>('a' + 8 * thread);
        text += fmt::format("void *run{}(void *unused) {{ int seen = 0;\n{} return 0; }}\n", thread,
                            random_statements(random, family, 1 + random.below(2), letter));
        main += fmt::format("pthread_create(&threads[{0}], 0, run{0}, 0);\n", thread);
        main += random_statements(random, family, random.one_in(3) ? 1 : 0, 'a');
    }
    for (int thread = 1; thread <= 2; thread++) {
        main += fmt::format(fmt::runtime(random.pick(joins)), thread) + '\n';
    }
    return text + "int main(void) { int seen = 0;\n" + main + "say('0' + values[0]); say('0' + values[1]); }\n";
}

class EarlyCalls : public testing::TestWithParam<u64> {};

TEST_P(EarlyCalls, LoseAndInventNothing) {
    const u64 programs = library_families().size();
    const Workspace workspace;
    u64 states_spared = 0;
    for (u64 seed = GetParam() * programs; seed < (GetParam() + 1) * programs; seed++) {
        const std::string source = random_threaded_program(seed);
        SCOPED_TRACE("seed " + std::to_string(seed) + source);
        const explore::Setup setup = setup_for(workspace.build(workspace.write("random.c", source), {"-g", "-w"}));
        states_spared += expect_same_without_reductions(setup, {.clock_waits = GetParam() % 2 == 1}).states_spared;
    }
    EXPECT_GT(states_spared, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, EarlyCalls, testing::Range<u64>(0, 3));

}  // namespace
}  // namespace cutaway::explore
