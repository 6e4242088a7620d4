#include "history/recording.h"

#include "support/project.h"

namespace cutaway {
namespace {

const fs::path sample = project_file("tests/history/recorded/version-1.run");

using Recordings = InWorkspace;

TEST_F(Recordings, ReplaysWithTheSameFiguresAndTouchesNoFile) {
    const auto program = workspace.build(project_file("tests/history/guests/busy.c"), {"-g", "-pthread"});
    const SubprocessResult live = workspace.cutaway({"run", "--record", "busy.run", "--json", "live.json", program});
    fs::remove(program);
    fs::remove(workspace.path() / "log.txt");

    const SubprocessResult again = workspace.cutaway({"run", "--json", "again.json", "busy.run"});
    EXPECT_EQ(again.output, "first a\nthen b hello\n");
    EXPECT_EQ(again.status, 3);
    EXPECT_THAT(live.errors, testing::StartsWith(again.errors));
    EXPECT_EQ(workspace.read("again.json"), workspace.read("live.json"));
    EXPECT_FALSE(fs::exists(workspace.path() / "log.txt"));
}

TEST_F(Recordings, KeepsTheSourceAndTheInput) {
    workspace.write("crash.c", "#include <stdio.h>\nint main() { putchar(getchar()); fflush(0); return *(int *)0; }\n");
    workspace.cutaway({"run", "--record", "crash.run", "crash.c"}, "x");
    fs::remove(workspace.path() / "crash.c");
    const SubprocessResult again = workspace.cutaway({"run", "crash.run"}, "y");
    EXPECT_EQ(again.output, "x");
    EXPECT_THAT(again.errors, HasSubstr("return *(int *)0;"));
}

TEST_F(Recordings, OfACutRunStopsAtTheSamePlace) {
    workspace.write("loop.c", "int main() { for (;;); }");
    const auto live =
        workspace.cutaway({"run", "--record", "a.run", "--max-instructions", "500000", "--json", "-", "loop.c"});
    const auto again = workspace.cutaway({"run", "--json", "-", "a.run"});
    EXPECT_EQ(again.status, 124);
    EXPECT_EQ(again.output, live.output);
}

TEST_F(Recordings, HoldsOnlyTheVariablesThatTheRunNeeds) {
    const SubprocessResult live = workspace.shell(
        "umask 0; TOKEN=secret-value NAME=Wei cutaway run -q --record a.run sh -c 'ls >/dev/null; echo $NAME'");
    EXPECT_THAT(live.errors, AllOf(HasSubstr("leaves out"), HasSubstr("NAME"), Not(HasSubstr("TOKEN"))));
    EXPECT_EQ(fs::status(workspace.path() / "a.run").permissions(), fs::perms::owner_read | fs::perms::owner_write);

    const std::string contents = workspace
                                     .shell(R"(tail -n +2 a.run |
        python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))')")
                                     .output;
    EXPECT_NE(contents.find("NAME=Wei"), std::string::npos);
    EXPECT_EQ(contents.find("secret-value"), std::string::npos);

    const SubprocessResult again = workspace.cutaway({"run", "-q", "a.run"});
    EXPECT_EQ(again.output + again.errors, "Wei\n");
}

TEST_F(Recordings, ReplaysAtItsOwnDate) {
    const SubprocessResult live = workspace.cutaway({"run", "--record", "a.run", "date", "+%s.%N"});
    EXPECT_EQ(workspace.cutaway({"run", "a.run"}).output, live.output);
}

TEST_F(Recordings, FromTheSandboxHoldsNoSourceThatTheGuestCouldNotRead) {
    const Workspace elsewhere;
    const std::string answers = elsewhere.write("answers.c", "the answers\n");
    workspace.write("sly.c", "#line 1 \"" + answers + "\"\nint main(void) { return 0; }\n");
    workspace.shell("gcc -g sly.c -o sly; cutaway run --sandbox --record a.run ./sly");
    EXPECT_FALSE(read_recording(workspace.path() / "a.run").sources.contains(answers));
}

TEST_F(Recordings, OfVersionOneStillReplays) {
    const SubprocessResult result = workspace.cutaway({"run", "--quiet", sample});
    EXPECT_EQ(result.output, "hello, world\n");
    EXPECT_EQ(result.errors, "");
    EXPECT_EQ(result.status, 6);
}

// The file and the schedule were made from editions.c by the last release with the first edition of the kernel.
TEST_F(Recordings, AndSchedulesKeepTheKernelThatTheyWereMadeWith) {
    const auto program = workspace.build(project_file("tests/history/guests/editions.c"),
                                         {"-O1", "-nostdlib", "-static", "-fno-stack-protector"});
    const SubprocessResult old = workspace.cutaway({"run", project_file("tests/history/recorded/version-2.run")});
    EXPECT_EQ(old.output, "nnnnnnnnnpc");
    EXPECT_THAT(old.errors, HasSubstr("221 instructions"));
    EXPECT_EQ(workspace.cutaway({"run", "--schedule", "11,10=2ddf", program}).output, "nnnnnnnnncp");

    EXPECT_EQ(workspace.cutaway({"run", "--record", "new.run", program}).output, "yyyyyyyyypc");
    EXPECT_EQ(workspace.cutaway({"run", "new.run"}).output, "yyyyyyyyypc");
    EXPECT_EQ(workspace.cutaway({"run", "--schedule", "10:write.10,11,10", program}).output, "yyyyyyyyycp");
    EXPECT_THAT(workspace.cutaway({"run", "--schedule", "11,10=2ddfv99", program}).errors, HasSubstr("newer Cutaway"));
}

class RecordingsOfTwoCounters : public InWorkspace {
protected:
    std::string output_of(const Words& words) const { return workspace.cutaway(words).output; }

    std::string program = workspace.build(project_file("tests/history/guests/two_counters.c"),
                                          {"-O1", "-nostdlib", "-static", "-fno-stack-protector"});
};

// The file and the schedule were made by the last release that had one core.
TEST_F(RecordingsOfTwoCounters, FromBeforeCoresHaveOne) {
    const std::string then = "00000001 00525626 ";
    EXPECT_EQ(output_of({"run", project_file("tests/history/recorded/version-3.run")}), then);
    EXPECT_EQ(output_of({"run", "--schedule", "11,10=1c45v2", program}), "00000001 00800000 ");
    EXPECT_THAT(output_of({"run", program}), testing::StartsWith("00000015 "));
}

TEST_F(RecordingsOfTwoCounters, KeepTheirTurnsWithOrWithoutCaches) {
    const std::string by_cycles = output_of({"run", "--record", "cycles.run", program});
    const std::string by_instructions = output_of({"run", "--fast", "--record", "instructions.run", program});
    ASSERT_NE(by_cycles, by_instructions);
    for (const auto& [file, expected] : {std::pair("cycles.run", by_cycles), {"instructions.run", by_instructions}}) {
        EXPECT_EQ(output_of({"run", file}), expected);
        EXPECT_EQ(output_of({"run", "--fast", file}), expected);
        EXPECT_EQ(output_of({"check", file}), expected);
    }
    EXPECT_THAT(workspace.cutaway({"run", "--cores", "2", "cycles.run"}).errors, HasSubstr("recorded with --cores 4"));
    EXPECT_THAT(workspace.cutaway({"run", "--l2", "none", "cycles.run"}).errors, HasSubstr("interleave differently"));
}

TEST_F(Recordings, TakesOtherCachesButNoOtherChange) {
    EXPECT_EQ(workspace.cutaway({"run", "--l1d", "1K,1,32", sample}).status, 6);
    EXPECT_THAT(workspace.cutaway({"run", "--seed", "2", sample}).errors, HasSubstr("has its own arguments"));
    EXPECT_EQ(workspace.cutaway({"run", sample, "extra"}).status, 125);
}

TEST_F(Recordings, ThatIsTruncatedDamagedOrNewerIsRefused) {
    const std::string whole = read_file(sample, 1 << 20);
    const auto error_for = [&](const std::string& bytes) {
        return refusal_of([&] { read_recording(workspace.write("bad.run", bytes)); });
    };
    const size_t version_at = whole.find('1');
    for (size_t size = version_at; size < whole.size(); size += 1 + size / 20) {
        EXPECT_THAT(error_for(whole.substr(0, size)), HasSubstr("truncated")) << size;
    }
    EXPECT_THAT(error_for(whole.substr(0, whole.size() - 1)), HasSubstr("truncated"));
    EXPECT_THAT(error_for(std::string(whole).replace(version_at, 1, "9")), HasSubstr("version 9"));

    Random random(1);
    for (int trial = 0; trial < 100; trial++) {
        std::string spoiled = whole;
        spoiled[random.below(whole.size())] ^= '\xff';
        EXPECT_THAT(error_for(spoiled), HasSubstr("bad.run: "));
    }
}

}  // namespace
}  // namespace cutaway
