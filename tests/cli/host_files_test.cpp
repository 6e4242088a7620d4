// A guest and the host's own programs use one file, and neither loses what the other wrote.

#include "support/project.h"

namespace cutaway {
namespace {

class HostFiles : public InWorkspace {
protected:
    HostFiles() { workspace.build(project_file("tests/cli/guests/shares_file.c")); }

    // Runs the two side by side, and returns what both print.
    std::string run_beside(const std::string& guest, const std::string& native) const {
        return workspace
            .shell(fmt::format("rm -f 1 2; ./shares_file {} & cutaway run -q ./shares_file {}; wait", native, guest))
            .output;
    }
};

TEST_F(HostFiles, AnAppendGoesToTheEndAsItIsNow) {
    EXPECT_EQ(run_beside("append a tell 1 await 2 append c show", "await 1 append b tell 2"), "a\nb\nc\n");
    EXPECT_EQ(workspace.read("shared"), "a\nb\nc\n");
}

TEST_F(HostFiles, AFileThatWasReplacedIsReadAfresh) {
    const SubprocessResult result = workspace.shell(R"(echo old >file
        (until [ -e 1 ]; do :; done; echo 'a new one' >draft; mv draft file; touch 2) &
        cutaway run -q sh -c 'cat file; : >1; until [ -e 2 ]; do :; done; cat file')");
    EXPECT_EQ(result.output, "old\na new one\n");
}

TEST_F(HostFiles, AnOpenFileThatShrankEndsEarlier) {
    workspace.write("shared", std::string(1000, 'a'));
    const SubprocessResult result = workspace.shell(R"((until [ -e 1 ]; do :; done; printf new >shared; touch 2) &
        cutaway run -q sh -c 'exec <shared; : >1; until [ -e 2 ]; do :; done; dd bs=10')");
    EXPECT_EQ(result.output, "new");
}

TEST_F(HostFiles, ALockKeepsTheOtherSideOut) {
    for (const std::string lock : {"flock", "fcntl"}) {
        const std::string holds = lock + " tell 1 await 2";
        const std::string tries = "await 1 " + lock + " tell 2";
        EXPECT_EQ(run_beside(holds, tries), "taken\nbusy\n") << lock;
        EXPECT_EQ(run_beside(tries, holds), "taken\nbusy\n") << lock;
    }
}

TEST_F(HostFiles, AGuestThatSleepsBetweenTriesGivesTheHolderTime) {
    EXPECT_EQ(run_beside("await 1 tell 2 poll", "flock tell 1 await 2 nap"), "taken\ntaken\n");
}

TEST_F(HostFiles, NoUpdateUnderALockIsLost) {
    for (const std::string count : {"count-under-flock", "count-under-fcntl"}) {
        workspace.write("shared", "");
        run_beside("tell 1 " + count, "await 1 " + count);
        EXPECT_EQ(workspace.shell("od -An -td8 shared | tr -d ' '").output, "4000\n") << count;
    }
}

TEST_F(HostFiles, StoresIntoAMappingArriveHoweverTheRunEnds) {
    for (const char* command : {"run", "check", "heap record", "view --export page.html"}) {
        for (const char* ending : {"", "crash", "pause", "spin"}) {
            workspace.write("shared", "....");
            workspace.shell(
                fmt::format("cutaway {} --max-instructions 3000000 ./shares_file store 1 x {}", command, ending));
            EXPECT_EQ(workspace.read("shared"), ".x..") << command << ' ' << ending;
        }
    }
    for (const char* signal : {"INT", "TERM", "HUP"}) {
        workspace.write("shared", "....");
        workspace.shell(fmt::format(R"(rm -f 1; set -m; cutaway run ./shares_file store 1 x tell 1 spin &
            until [ -e 1 ]; do sleep 0.01; done; kill -{} $!; wait)",
                                    signal));
        EXPECT_EQ(workspace.read("shared"), ".x..") << signal;
    }
}

TEST_F(HostFiles, AnExportOrADebuggerThatIsStoppedSavesTheRun) {
    for (const char* command : {"view --export page.html", "debug --ex continue"}) {
        workspace.write("shared", "....");
        const SubprocessResult result = workspace.shell(fmt::format(R"(rm -f 1 a.run
            cutaway {} --record a.run ./shares_file store 1 x tell 1 spin &
            until [ -e 1 ]; do sleep 0.01; done; kill $!; wait $!)",
                                                                    command));
        EXPECT_EQ(result.status, 130) << command;
        EXPECT_EQ(workspace.read("shared"), ".x..") << command;
        EXPECT_TRUE(std::filesystem::exists(workspace.path() / "a.run")) << command;
    }
}

TEST_F(HostFiles, StoresOfBothSidesIntoOnePageSurvive) {
    workspace.write("shared", "....");
    run_beside("store 0 a tell 1 await 2 store 3 c", "await 1 store 1 b tell 2");
    EXPECT_EQ(workspace.read("shared"), "ab.c");
}

// A limit on the size of files makes the host refuse the write, as a full disk would.
TEST_F(HostFiles, StoresThatTheHostRefusesAreReported) {
    workspace.write("shared", std::string(8192, '.'));
    const std::string limited = "ulimit -f 1; cutaway run -q ./shares_file store 5000 x ";
    EXPECT_EQ(workspace.shell(limited + "msync").output, "File too large\n");
    const SubprocessResult result = workspace.shell(limited);
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.errors, HasSubstr("shared: cannot write it"));
}

TEST_F(HostFiles, ARecordingReplaysWhatTheOtherSideDid) {
    workspace.shell(R"(./shares_file await 1 append b tell 2 &
        cutaway run --record shared.run ./shares_file append a tell 1 await 2 append c show; wait)");
    const SubprocessResult again = workspace.cutaway({"run", "-q", "shared.run"});
    EXPECT_EQ(again.output + again.errors, "a\nb\nc\n");
    EXPECT_EQ(workspace.read("shared"), "a\nb\nc\n");
}

}  // namespace
}  // namespace cutaway
