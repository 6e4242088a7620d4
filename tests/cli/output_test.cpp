
#include "support/project.h"

namespace cutaway {
namespace {

using testing::StartsWith;

SubprocessResult run_onto_full_disk(const std::string& arguments) {
    return Workspace().shell("cutaway " + arguments + " >/dev/full");
}

TEST(Output, AFullDiskIsAnErrorHoweverLongTheOutput) {
    for (const char* arguments :
         {"--version", "y86 --help", "tour", "explain int 5", "explain float --format e5m4 --table"}) {
        const SubprocessResult result = run_onto_full_disk(arguments);
        EXPECT_EQ(result.status, 2) << arguments;
        EXPECT_EQ(result.errors, "cutaway: stdout: cannot write it: No space left on device\n") << arguments;
    }
}

TEST(Output, AFullDiskUnderTheGuestIsTheGuestsAffair) {
    EXPECT_EQ(run_onto_full_disk("run /bin/echo hello").status, 1);
}

class OutputGuard : public InWorkspace {
protected:
    OutputGuard() {
        workspace.write("a.c", source);
        workspace.write("b.c", source);
    }

    void expect_refusal(const std::string& command, const std::string& file, const std::string& reason) const {
        const std::string before = workspace.read(file);
        const SubprocessResult result = workspace.shell("cutaway " + command);
        EXPECT_NE(result.status, 0) << command;
        EXPECT_THAT(result.errors, HasSubstr(reason)) << command;
        EXPECT_EQ(workspace.read(file), before) << command;
    }

    const std::string source = "int main(void) { return 0; }\n";
};

TEST_F(OutputGuard, AnOptionTakenForASwitchSparesTheSource) {
    for (const char* option : {"run --json",
                               "run --trace",
                               "run --profile",
                               "run --record",
                               "check --json",
                               "check --record",
                               "explore --json",
                               "debug --record",
                               "view --export",
                               "view --record",
                               "view --timing --export",
                               "heap record -o",
                               "heap --program --json",
                               "compare --json",
                               "cache transpose --json",
                               "cache --json",
                               "cache --svg",
                               "heap --json",
                               "heap view --svg",
                               "heap view --export",
                               "y86 run --json",
                               "cs107 run --json"}) {
        expect_refusal(fmt::format("{} a.c b.c", option), "a.c", "a.c: it is not ");
    }
    expect_refusal("mountain --svg a.c", "a.c", "a.c: it is not ");
}

TEST_F(OutputGuard, AFileThatACommandNamesByItselfIsSparedToo) {
    workspace.write("a.rep", "my notes\n");
    expect_refusal("heap record a.c", "a.rep", "a.rep: it is not ");
    workspace.write("a.s", "# written by hand\n");
    expect_refusal("explain build --keep . a.c", "a.s", "a.s: it is not ");
}

TEST_F(OutputGuard, AnInputIsSparedThoughItIsOfTheSameKind) {
    workspace.cutaway({"run", "--json", "old.json", "--record", "old.run", "a.c"});
    fs::create_symlink("old.json", workspace.path() / "link.json");
    for (const char* command : {"run --json old.json cat old.json", "run --json link.json cat old.json",
                                "run --json old.json cat <old.json", "run --json old.json --stdin old.json cat",
                                "run --json old.json dd if=old.json", "run --json old.json sh -c 'cat old.*'",
                                "compare --json old.json old.json a.c", "explore --json old.json sh -c 'cat old.*'"}) {
        expect_refusal(command, "old.json", "this command reads it");
    }
    expect_refusal("run --record old.run old.run", "old.run", "this command reads it");
}

TEST_F(OutputGuard, AnotherProgramsFileOfTheSameFormatIsSpared) {
    workspace.write("mine.json", R"({"format": 2, "data": []})");
    expect_refusal("run --json mine.json a.c", "mine.json", "it is not ");
    workspace.write("logo.svg", R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"></svg>)");
    expect_refusal("mountain --svg logo.svg", "logo.svg", "it is not ");
    workspace.write("a.trace", " L 10,4\n");
    const SubprocessResult pictures = workspace.shell(R"(set -e; cutaway mountain --largest 32K --svg our.svg
        cutaway cache --sweep --svg our.svg a.trace
        for time in 1 2; do cutaway heap view -a explicit --svg our.svg random-1; done)");
    EXPECT_EQ(pictures.status, 0) << pictures.errors;
}

TEST_F(OutputGuard, WhatTheGuestWroteThereIsSpared) {
    const SubprocessResult result = workspace.shell("cutaway run --json out sh -c 'echo results >out'");
    EXPECT_EQ(result.status, 125);
    EXPECT_EQ(workspace.read("out"), "results\n");
}

TEST_F(OutputGuard, TwoOptionsCannotShareAFile) {
    EXPECT_THAT(workspace.shell("cutaway run --json out --trace ./out a.c").errors, HasSubstr("two options"));
}

TEST_F(OutputGuard, EachKindReplacesAnEmptyFileAndThenItsOwn) {
    for (const char* option : {"run --json", "run --trace", "run --profile", "run --record", "check --json",
                               "explore --json", "view --export", "heap record -o"}) {
        const std::string script = fmt::format(": >out && cutaway {0} out a.c && cutaway {0} out b.c", option);
        const SubprocessResult result = workspace.shell(script);
        EXPECT_EQ(result.status, 0) << option << result.errors;
        EXPECT_NE(workspace.read("out"), "");
    }
}

TEST_F(OutputGuard, AFailedWriteKeepsTheOlderFile) {
    const std::string program = workspace.build(workspace.path() / "a.c");
    for (const char* option : {"--json", "--trace", "--profile", "--record"}) {
        workspace.cutaway({"run", option, "out", program});
        const std::string older = workspace.read("out");
        const SubprocessResult result =
            workspace.shell(fmt::format("ulimit -f 1; cutaway run -q {} out {} 2>&1 | cat", option, program));
        EXPECT_THAT(result.output, HasSubstr("out: cannot write it")) << option;
        EXPECT_EQ(workspace.read("out"), older) << option;
        fs::remove(workspace.path() / "out");
    }
    EXPECT_EQ(workspace.shell("ls -A").output, "a\na.c\nb.c\n");
}

TEST_F(OutputGuard, PipesAndDevicesAreWrittenInPlace) {
    EXPECT_THAT(workspace.shell("cutaway run -q --json >(cat) a.c | cat").output, StartsWith("{"));
    EXPECT_THAT(workspace.shell("mkfifo pipe; cat pipe & cutaway run -q --json pipe a.c; wait").output,
                StartsWith("{"));
    EXPECT_TRUE(fs::is_fifo(workspace.path() / "pipe"));
    workspace.shell("{ echo before; cutaway run -q --json /dev/stdout a.c; } >log");
    EXPECT_THAT(workspace.read("log"), StartsWith("before\n{"));
}

TEST_F(OutputGuard, ALinkAndThePermissionsOutliveTheOlderFile) {
    workspace.shell(": >real; chmod 640 real; ln -s real link; cutaway run --json link a.c");
    EXPECT_TRUE(fs::is_symlink(workspace.path() / "link"));
    EXPECT_THAT(workspace.read("real"), StartsWith("{"));
    EXPECT_EQ(workspace.shell("stat -c %a real").output, "640\n");
}

}  // namespace
}  // namespace cutaway
