// `cutaway compare` starts both runs alike, and draws no conclusion from one that did not do its work.

#include <nlohmann/json.hpp>

#include "support/project.h"

namespace cutaway {
namespace {

using nlohmann::json;

class Compare : public InWorkspace {
protected:
    json compare(const std::string& before, const std::string& words) {
        last = workspace.shell(before + " cutaway compare --json result.json " + words);
        return json::parse(workspace.read("result.json"));
    }

    SubprocessResult last;
};

TEST_F(Compare, BMeetsTheFilesThatAMet) {
    workspace.write("once.c", R"(#include <stdio.h>
        #include <time.h>
        int main(void) {
            if (remove("work") == 0) for (volatile int i = 0; i < 1000000; i++) {}
            printf("%ld", time(NULL));
        })");
    workspace.write("work", "");
    const json result = compare("", "once.c once.c");
    EXPECT_EQ(result["verdict"], "none-found");
    EXPECT_EQ(result["same_output"], true);
    EXPECT_GT(result["b"]["totals"]["instructions"], 1'000'000);
    EXPECT_TRUE(std::filesystem::exists(workspace.path() / "work"));
}

TEST_F(Compare, BothGetTheInputHoweverItComes) {
    workspace.write("count.c", R"(#include <stdio.h>
        int main(void) {
            int bytes = 0;
            while (getchar() != EOF) bytes++;
            return bytes != 5;
        })");
    workspace.write("input", "12345");
    for (const auto& [before, options] :
         {std::pair("<input", ""), {"cat input |", ""}, {"", "--stdin input"}, {"", "--stdin <(cat input)"}}) {
        const json result = compare(before, options + std::string(" count.c count.c"));
        EXPECT_EQ(result["a"]["ending"], "exit status 0") << before << options;
        EXPECT_EQ(result["b"]["ending"], "exit status 0") << before << options;
    }
}

TEST_F(Compare, ARunThatStoppedEarlyIsNotCalledFast) {
    workspace.write("works.c", "int main(void) { for (volatile int i = 0; i < 1000000; i++) {} }");
    workspace.write("crashes.c", "int main(void) { return *(volatile int *)0; }");
    workspace.shell(R"(echo 'int gone;' | gcc -shared -xc - -o libgone.so
        gcc works.c -Wl,--no-as-needed -L. -lgone -o unloadable)");
    for (const std::string other : {"crashes.c", "./unloadable"}) {
        EXPECT_EQ(compare("", "works.c " + other)["verdict"], "could-not-look");
        EXPECT_EQ(last.status, 1);
        EXPECT_THAT(last.output, Not(HasSubstr("times as")));
    }
    EXPECT_THAT(last.output, HasSubstr("libgone.so"));
}

TEST_F(Compare, OneRecordingCannotHoldBothRuns) {
    EXPECT_THAT(workspace.shell("cutaway compare --record a.run true true").errors, HasSubstr("holds one run"));
}

TEST_F(Compare, RunsThatWereMeasuredDifferentlyGetNoVerdict) {
    workspace.write("sum.c", R"(static long sum(int n) { long s = 0; while (n) s += n-- >> 3; return s; }
        int main(int argc, char **argv) { return sum(1000 * argc) == 1; })");
    workspace.write("fails.c", "int main(void) { return 1; }");
    workspace.shell("cutaway run --fast --json fast.json sum.c; cutaway run --only sum --json part.json sum.c");
    for (const char* words : {"--only sum -a -O0 -b -O2 sum.c", "--only absent sum.c sum.c", "sum.c fast.json",
                              "--timing sum.c part.json", "sum.c fails.c"}) {
        EXPECT_EQ(compare("", words)["verdict"], "could-not-look") << words;
    }
}

}  // namespace
}  // namespace cutaway
