// Calls on pipes and sockets that are made without a choice must change nothing but the size of the search.

#include <fmt/format.h>

#include "explore/in_process.h"
#include "support/project.h"

namespace cutaway::explore {
namespace {

// Stream n is written at ends[n][1] and read at ends[n][0].
constexpr std::string_view stream_helpers = R"(
    #include <arpa/inet.h>
    #include <fcntl.h>
    #include <poll.h>
    #include <pthread.h>
    #include <signal.h>
    #include <stdio.h>
    #include <string.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int ends[2][2], token[2], listener, value;
    struct sockaddr_in address = {AF_INET, 0x5050, {0x0100007f}};
    pid_t children[3];
    pthread_t threads[3];
    void say(int letter) { write(1, &letter, 1); }
    void nothing(int signal) {}
    int take(int from, int size) { char bytes[4] = {0}; return (read(from, bytes, size) + bytes[0]) & 7; }
    void shut(int *end) { close(*end); }
    int is_zombie(pid_t child) {
        char text[64] = "";
        sprintf(text, "/proc/%d/stat", child);
        int file = open(text, O_RDONLY);
        read(file, text, sizeof text - 1);
        return strstr(text, ") Z") != 0;
    }
    int dial(void) {
        int line = socket(AF_INET, SOCK_STREAM, 0);
        connect(line, (void *)&address, sizeof address);
        return line;
    }
    void serve(void) {
        listener = socket(AF_INET, SOCK_STREAM, 0);
        bind(listener, (void *)&address, sizeof address);
        listen(listener, 4);
    }
)";

// {n} is mostly the actor's own stream, and {letter} differs from actor to actor.
using Statements = std::vector<std::string_view>;
constexpr std::string_view put = "seen = 1 + write(ends[{n}][1], \"\\{actor}\\4\", {size});";
constexpr std::string_view get = "seen = take(ends[1 - {n}][0], {size});";
constexpr std::string_view show_seen = "say({letter} + seen);";
constexpr std::string_view stop_sending = "shut(&ends[{n}][1]);";
constexpr std::string_view stop_receiving = "shut(&ends[1 - {n}][0]);";
constexpr std::string_view stop_listening = "close(listener);";
constexpr std::string_view take_token = "seen = take(token[0], 1);";
constexpr std::string_view pass_token = "write(token[1], \"\\{actor}\", 1);";
constexpr std::string_view request =
    "{{ int line = dial(); write(line, \"\\{actor}\", 1); seen = take(line, {size}); close(line); }}";
constexpr std::string_view answer =
    "{{ int line = accept(listener, 0, 0); seen = take(line, 2); "
    "write(line, &seen, {size}); close(line); }}";

struct StreamFamily {
    Statements of_others;
    Statements of_main;
    std::string_view setup;
};

std::vector<StreamFamily> stream_families() {
    const Statements plain = {put, put, get, get, show_seen, stop_sending};
    const Statements closing = {put, put, get, stop_sending, stop_receiving};
    return {
        {plain, plain},
        {closing, closing},
        {closing, closing, "signal(SIGPIPE, SIG_IGN);"},
        {{put, put, get, get, "value++;", "seen = value;"}, {get, put, "value++;"}},
        {plain, {get, "seen = poll(&(struct pollfd){{ends[{n}][0], POLLIN}}, 1, 0);"}},
        {plain, {get, put, "fcntl(ends[{n}][0], F_SETFL, O_NONBLOCK);"}},
        {plain, {get, get, "if (children[1]) kill(children[1], SIGKILL); else _exit(5);"}},
        {plain, {get, put, "seen = waitpid(children[1], 0, WNOHANG) > 0;"}},
        {plain, {get, put}, "alarm(1);"},
        {plain, {get, put}, "sigaction(SIGALRM, &(struct sigaction){nothing}, 0); alarm(1);"},
        {{request, request, show_seen}, {answer, answer, answer, stop_listening}, "serve();"},
        {{request, answer}, {request, answer}, "serve();"},
        {{request, stop_listening}, {answer, stop_listening, request}, "serve();"},
        {{take_token, take_token, pass_token, show_seen}, {take_token, pass_token}, "pipe(token);"},
        {plain, {get, put, "seen = wait(0) == children[1];"}},
        {plain, {get, "seen = is_zombie(children[1]);"}},
    };
}

std::string random_stream_statements(Random& random, const Statements& choices, u64 count, u64 actor) {
    std::string text = "int seen = 0;\n";
    const u64 own = actor % 2;
    for (; count > 0; count--) {
        text += fmt::format(fmt::runtime(random.pick(choices)), fmt::arg("n", random.one_in(5) ? 1 - own : own),
                            fmt::arg("actor", actor + 1), fmt::arg("size", 1 + random.below(2)),
                            fmt::arg("letter", 'A' + 10 * actor));
        text += '\n';
    }
    return text + fmt::format("say({} + seen);\n", 'A' + 10 * actor);
}

std::string random_stream_program(u64 seed) {
    Random random(seed);
    const StreamFamily family = stream_families()[seed % stream_families().size()];
    const bool has_threads = random.one_in(2);
    const u64 others = 1 + random.below(2);
    std::string text(stream_helpers);
    std::string main(family.setup);
    for (int stream = 0; stream < 2; stream++) {
        main += fmt::format(fmt::runtime(random.one_in(2) ? "pipe(ends[{}]);\n" : "socketpair(1, 1, 0, ends[{}]);\n"),
                            stream);
    }
    std::string ending;
    for (u64 actor = 1; actor <= others; actor++) {
        text += fmt::format("void *run{}(void *unused) {{ {} return 0; }}\n", actor,
                            random_stream_statements(random, family.of_others, 1 + random.below(3), actor));
        main += has_threads ? fmt::format("pthread_create(&threads[{0}], 0, run{0}, 0);\n", actor)
                            : fmt::format(
                                  "if (!(children[{0}] = fork())) {{ close(ends[{1}][0]); close(ends[{2}][1]);"
                                  "run{0}(0); _exit(0); }}\n",
                                  actor, actor % 2, 1 - actor % 2);
        if (random.one_in(3)) continue;
        ending += has_threads ? fmt::format("pthread_join(threads[{}], 0);\n", actor)
                              : fmt::format("waitpid(children[{}], &seen, 0); say('0' + seen);\n", actor);
    }
    if (!has_threads) main += "close(ends[0][0]); close(ends[1][1]);\n";
    main += random_stream_statements(random, family.of_main, 1 + random.below(3), 0);
    return text + "int main(void) {\n" + main + ending + "}\n";
}

class Streams : public testing::TestWithParam<u64> {};

TEST_P(Streams, LoseAndInventNothing) {
    const u64 programs = stream_families().size();
    const Workspace workspace;
    u64 states_spared = 0;
    for (u64 seed = GetParam() * programs; seed < (GetParam() + 1) * programs; seed++) {
        const std::string source = random_stream_program(seed);
        SCOPED_TRACE("seed " + std::to_string(seed) + source.substr(stream_helpers.size()));
        const explore::Setup setup = setup_for(workspace.build(workspace.write("random.c", source), {"-g", "-w"}));
        states_spared += expect_same_without_reductions(setup, {}).states_spared;
    }
    EXPECT_GT(states_spared, 0);
}

TEST(TwoReaders, TheSecondMayTakeWhatTheFirstHasWritten) {
    const Workspace workspace;
    const std::string source = std::string(stream_helpers) + R"(
        void *run(void *unused) { take(ends[0][0], 1); return 0; }
        int main(void) {
            pipe(ends[0]);
            pthread_create(&threads[1], 0, run, 0);
            write(ends[0][1], "x", 1);
            take(ends[0][0], 1);
            close(ends[0][1]);
            pthread_join(threads[1], 0);
        })";
    const explore::Setup setup = setup_for(workspace.build(workspace.write("readers.c", source), {"-g", "-w"}));
    EXPECT_FALSE(explore(setup, {.bounds = {.seconds = 0}, .jobs = 1}).hangs.empty());
}

TEST(Listener, MayBeClosedBetweenAClientsConnectAndItsWrite) {
    const Workspace workspace;
    const std::string source = std::string(stream_helpers) + R"(
        void *run(void *unused) { int line = dial(); write(line, "x", 1); say('0' + take(line, 1)); return 0; }
        int main(void) {
            serve();
            pthread_create(&threads[1], 0, run, 0);
            close(listener);
            pthread_join(threads[1], 0);
        })";
    expect_same_without_reductions(setup_for(workspace.build(workspace.write("late.c", source), {"-g", "-w"})), {});
}

// The child's last word reaches the parent before its end does.
TEST(Listener, IsOpenUntilEachProcessHasClosedIt) {
    const Workspace workspace;
    const std::string source = std::string(stream_helpers) + R"(
        int main(void) {
            serve();
            pid_t child = fork();
            close(listener);
            if (child == 0) say('0' + (write(dial(), "x", 1) == 1));
        })";
    const explore::Setup setup = setup_for(workspace.build(workspace.write("both.c", source), {"-g", "-w"}));
    EXPECT_THAT(outputs_in(explore(setup, {.bounds = {.seconds = 0}, .jobs = 1})), Contains("1"));
}

TEST(Exit, MayComeAfterAWaitThatPollsOrIsInterrupted) {
    const Workspace workspace;
    for (const std::string wait : {"waitpid(child, 0, WNOHANG)", "(alarm(1), waitpid(child, 0, 0))"}) {
        const std::string source = std::string(stream_helpers) + R"(
            int main(void) {
                sigaction(SIGALRM, &(struct sigaction){nothing}, 0);
                pipe(ends[0]);
                pid_t child = fork();
                if (child == 0) _exit(write(ends[0][1], "x", 1));
                take(ends[0][0], 1);
                say('0' + (child == )" +
                                   wait + "));}";
        const explore::Setup setup = setup_for(workspace.build(workspace.write("wait.c", source), {"-g", "-w"}));
        EXPECT_EQ(outputs_in(explore(setup, {.bounds = {.seconds = 0}, .jobs = 1})), (std::set<std::string>{"0", "1"}));
    }
}

TEST(Descriptors, AreTriedInEveryOrderIfTheyArePrinted) {
    const Workspace workspace;
    const std::string source = std::string(stream_helpers) + R"(
        void *run(void *unused) { value = socket(AF_INET, SOCK_STREAM, 0); return 0; }
        int main(void) {
            pthread_create(&threads[1], 0, run, 0);
            socket(AF_INET, SOCK_STREAM, 0);
            pthread_join(threads[1], 0);
            say('0' + value);
        })";
    const explore::Setup setup = setup_for(workspace.build(workspace.write("numbers.c", source), {"-g", "-w"}));
    EXPECT_EQ(outputs_in(explore(setup, {.bounds = {.seconds = 0}, .jobs = 1})), (std::set<std::string>{"3", "4"}));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Streams, testing::Range<u64>(0, 3));

}  // namespace
}  // namespace cutaway::explore
