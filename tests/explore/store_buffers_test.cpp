// What the search reports of outcomes that need a store buffer.

#include "explore/command_fixture.h"

namespace cutaway {
namespace {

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

}  // namespace
}  // namespace cutaway
