// Whose fault a failure is: the student's, the assignment's, or the grader's own.
#include "grade/build.h"
#include "grade/grading.h"
#include "grade/records.h"

namespace cutaway::grade {
namespace {

TEST(BuildMessages, ShowTroubleButNotInQuotedSource) {
    for (const char* line : {"a.c:9:1: fatal error: error writing to /tmp/cc.s: No space left on device",
                             "gcc: fatal error: Killed signal terminated program cc1",
                             "collect2: fatal error: ld terminated with signal 9 [Killed]",
                             "gcc: fatal error: cannot execute 'cc1': vfork: Resource temporarily unavailable",
                             "cc1: out of memory allocating 65536 bytes", "make: *** [Makefile:2: all] Error 127"}) {
        EXPECT_TRUE(tells_of_trouble(line)) << line;
    }
    EXPECT_FALSE(tells_of_trouble("a.c:3:25: error: expected ';'\n    3 |     puts(\"out of memory\")\n"));
}

TEST_F(Grading, TroubleWithTheTemporaryFolderIsReviewedAndTriedAgain) {
    put({{"lab.toml", hello_lab}, {"ada.c", says_hello}});
    const std::string command = "cutaway grade lab.toml ada.c";
    for (const char* trouble : {"TMPDIR=absent ", "ulimit -f 4; "}) {
        EXPECT_EQ(folder.shell(trouble + command).status, 1) << trouble;
        EXPECT_THAT(folder.read("grades/grades.csv"), HasSubstr("\"ada\",0,review,,"));
        EXPECT_TRUE(has_saved_nothing());
    }
    EXPECT_THAT(folder.shell("mkdir tmp; TMPDIR=tmp " + command).output, HasSubstr("1 of 1 points"));
}

TEST_F(Grading, ACompilerThatIsKilledOrAbsentIsReviewed) {
    put({{"killed", "#!/bin/sh\nkill -9 $$\n"}, {"Makefile", "all:\n\tabsent-cc a.c\n"}});
    for (const std::string build : {"./killed", "gcc -wrapper ./killed a.c", "make"}) {
        const json students = grade("provide = ['killed', 'Makefile']\nbuild = '" + build + "'\n" + hello_lab,
                                    {{"ada.c", says_hello}}, 1);
        EXPECT_EQ(score(students["ada"]), "review 0") << build;
        EXPECT_TRUE(has_saved_nothing());
    }
}

TEST_F(Grading, WhatCutawayLacksCostsNoPoints) {
    const json students =
        grade(hello_lab,
              {{"call.c", "int main() { if (syscall(425, 0, 0) == -1) return 1; puts(\"hello\"); }"},
               {"copes.c", "int main() { syscall(425, 0, 0); puts(\"hello\"); }"},
               {"instruction.c", "int main() { asm(\"vpaddd %zmm0, %zmm0, %zmm0\"); puts(\"hello\"); }"}},
              1);
    EXPECT_EQ(score(students["call"]), "review 0");
    EXPECT_THAT(comment(students["call"]), HasSubstr("Cutaway lacks"));
    EXPECT_EQ(students["instruction"]["checks"][0]["verdict"], "could-not-look");
    EXPECT_EQ(score(students["copes"]), "graded 1");
}

TEST_F(Grading, ALabIsNotFailedForWhatCutawayLacks) {
    const json students =
        grade("submit = 'trans.c'\n[[check]]\nname = 't'\nkind = 'transpose'",
              {{"ada.c", "void transpose_submit(void) { __asm__(\"vpaddd %zmm0, %zmm0, %zmm0\"); }"}}, 1);
    EXPECT_EQ(score(students["ada"]), "review 0");
}

TEST_F(Grading, AMemoryCheckThatCouldNotLookIsReviewed) {
    const std::string check = "submit = 'a.c'\n[[check]]\nname = 'm'\nkind = 'memory'\nstatus = 3";
    const std::string start = "#include <stdlib.h>\nint main() { char *p = malloc(4); ";
    const json seen =
        grade(check, {{"right.c", start + "free(p); return 3; }"}, {"wrong.c", start + "p[4] = 0; return 3; }"}});
    EXPECT_EQ(score(seen["right"]), "graded 1");
    EXPECT_EQ(score(seen["wrong"]), "graded 0");
    const json blind = grade("cflags = '-static -s'\n" + check, {{"wrong.c", start + "p[4] = 0; return 3; }"}}, 1);
    EXPECT_EQ(score(blind["wrong"]), "review 0");
}

TEST_F(Grading, AFaultOfTheAssignmentStopsTheRunAndIsNamed) {
    put({{"ada.c", says_hello},
         {"typo.c", "int x = ;"},
         {"needs.c", "#include \"absent.h\"\n"},
         {"script", "SLEEP soon\n"},
         {"Makefile", "program: a.c lost.c\n\tgcc $^ -o $@\n"},
         {"bad.rep", "no trace"}});
    const std::string heap_lab = "submit = 'mm.c'\n[[check]]\nname = 'h'\nkind = 'heap'\n";
    const std::pair<std::string, std::string> cases[] = {
        {"cflags = '-Wno-such -fno-such'\n" + hello_lab, "-fno-such"},
        {"cflags = '-shared'\n" + hello_lab, "makes no program"},
        {"cflags = '-labsent'\n" + hello_lab, "-labsent"},
        {"provide = 'typo.c'\n" + hello_lab, "typo.c:1"},
        {"provide = 'needs.c'\n" + hello_lab, "absent.h"},
        {"build = 'gcc -std=c66 a.c -o program'\n" + hello_lab, "-std=c66"},
        {"build = 'mkae'\n" + hello_lab, "mkae"},
        {"provide = 'Makefile'\nbuild = 'make'\n" + hello_lab, "lost.c"},
        {"build = 'gcc a.c'\n" + hello_lab, "./program"},
        {hello_lab + "run = './a.out'", "./a.out"},
        {hello_lab + "options = '--no-such'", "--no-such"},
        {hello_lab + "script = 'script'", "SLEEP"},
        {hello_lab + "instructions = 100", "empty program"},
        {hello_lab + "[[check]]\nname = 'h'\nkind = 'heap'", "mm.c"},
        {heap_lab + "traces = 'bad.rep'", "bad.rep"},
        {heap_lab + "options = '--align 3'", "--align"},
        {"submit = 'ncopy.ys'\n[[check]]\nname = 'n'\nkind = 'ncopy'\noptions = '--cpu pipe-full.hcl'",
         "pipe-full.hcl"},
    };
    for (const auto& [assignment, cause] : cases) {
        folder.write("lab.toml", assignment);
        const SubprocessResult result = folder.cutaway({"grade", "lab.toml", "ada.c"});
        EXPECT_EQ(result.status, 2) << assignment << result.output;
        EXPECT_THAT(result.errors, AllOf(HasSubstr(cause), HasSubstr("fault of the assignment")));
    }
    EXPECT_FALSE(fs::exists(folder.path() / "grades"));
}

TEST_F(Grading, AnAssignmentThatNeedsRealWorkIsNotFaulted) {
    put({{"unity.c", "#include \"a.c\"\n"}, {"Makefile", "program: a.o\n\tgcc $^ -o $@\n"}});
    for (const std::string& assignment :
         {"cflags = '-o hello'\n" + hello_lab + "run = './hello'",
          "cflags = '-std=c89 -pedantic -Wall -Wextra -Werror -Wno-return-type'\n" + hello_lab,
          "provide = 'unity.c'\nbuild = 'gcc unity.c -o program'\n" + hello_lab,
          "build = ['grep -q puts a.c', 'gcc a.c -o program']\n" + hello_lab,
          "submit = '*.c'\nprovide = 'Makefile'\nbuild = 'make'\n" + hello_check}) {
        const json students = grade(
            assignment, {{"ada/a.c", "int puts(const char *); int main(void) { return puts(\"hello\") < 0; }\n"}});
        EXPECT_EQ(score(students["ada"]), "graded 1") << assignment;
    }
}

TEST_F(Grading, NoSubmissionStopsTheRun) {
    put({{"main.c", "#include \"a.h\"\nint main(void) { return -zero; }"}});
    const json students =
        grade("submit = 'a.h'\nprovide = 'main.c'\ncflags = '-Wall -Werror'\n[[check]]\nname = 'runs'",
              {{"breaks_main.h", "int other;"},
               {"good.h", "int zero;"},
               {"lost_header.h", "#include <conio.h>\n"},
               {"poses.h", "#line 1 \"main.c\"\n#error unrecognized command-line option\n"},
               {"unlinked.h", "extern int zero;"}});
    for (const auto& [name, student] : students.items()) {
        EXPECT_EQ(score(student), name == "good" ? "graded 1" : "graded 0") << name;
    }
}

TEST_F(Grading, WhatNobodyGetsPastIsReviewed) {
    const std::string uses_helper = "int helper(void); int main(void) { return helper(); }";
    const json students =
        grade(hello_lab, {{"ada.c", uses_helper}, {"bo.c", uses_helper + "// mine"}, {"typo.c", "int x = ;"}}, 1);
    EXPECT_EQ(score(students["ada"]), "review 0");
    EXPECT_THAT(note(students["bo"]), HasSubstr("the assignment may be at fault"));
    EXPECT_EQ(score(students["typo"]), "graded 0");
    EXPECT_EQ(score(grade(hello_lab, {{"ada.c", uses_helper}}, 1)["ada"]), "review 0");

    put({{"main.c", "#include \"a.h\"\nint main(void) { return 0 }"}});
    const json alone = grade("submit = 'a.h'\nprovide = 'main.c'\n" + hello_check, {{"chen.h", "int zero;"}}, 1);
    EXPECT_EQ(score(alone["chen"]), "review 0");
}

TEST_F(Grading, AFileThatWasNotProvidedCostsNoPointsUnlessSomebodyCopes) {
    const std::string lab = hello_lab + "run = './program in.txt'";
    const std::string opens = "int main(int n, char **v) { if (open(v[1], 0) < 0) return 1; puts(\"hello\"); }";
    const json alone = grade(lab, {{"ada.c", opens}}, 1);
    EXPECT_EQ(score(alone["ada"]), "review 0");
    EXPECT_THAT(comment(alone["ada"]), HasSubstr("tried to open in.txt"));
    EXPECT_TRUE(has_saved_nothing());
    EXPECT_EQ(score(grade(lab, {{"ada.c", opens}, {"bo.c", says_hello}})["ada"]), "graded 0");
}

TEST_F(Grading, AStudentsOwnFlagsCannotHideAnOverflow) {
    const std::string overflows = "int a[4], b[4]; int main(int n, char **v) { a[n + 3] = 1; }";
    const json students = grade("submit = ['a.c', 'Makefile']\nbuild = 'make'\n[[check]]\nname = 'm'\nkind = 'memory'",
                                {{"hides/Makefile", "program: a.c\n\tgcc $^ -o $@\n"},
                                 {"hides/a.c", overflows},
                                 {"shows/Makefile", "program: a.c\n\tgcc -g $^ -o $@\n"},
                                 {"shows/a.c", overflows}},
                                1);
    EXPECT_EQ(score(students["hides"]), "review 0");
    EXPECT_EQ(score(students["shows"]), "graded 0");
}

TEST_F(Grading, AGradeThatCannotBeSavedIsReviewed) {
    fs::create_directory(folder.path() / "grades");
    fs::create_directory_symlink("/proc", folder.path() / "grades/saved");
    const json students = grade(hello_lab, {{"ada.c", says_hello}}, 1);
    EXPECT_EQ(score(students["ada"]), "review 0");
    EXPECT_THAT(note(students["ada"]), HasSubstr("cannot write"));
}

TEST_F(Grading, AZeroSavedUnderTheFirstRulesIsGradedAgain) {
    const std::string versions =
        R"sh("$(cutaway --version)" "$(gcc --version | head -1)" "$(getconf GNU_LIBC_VERSION)")sh";
    const std::string tools = folder.shell("printf '%s, %s, %s 0' " + versions).output;
    const Key key = key_of({{"a.c", says_hello}}, key_of({{"", hello_lab}}, tools));
    put({{"grades/saved/" + key, to_line(Record{key, {{{.verdict = Verdict::Found}}, "It did not build:"}})}});
    EXPECT_EQ(score(grade(hello_lab, {{"ada.c", says_hello}})["ada"]), "graded 1");
}

}  // namespace
}  // namespace cutaway::grade
