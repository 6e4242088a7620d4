// A class's files as they really arrive, and the folder of its results over several runs.
#include "grade/grading.h"

namespace cutaway::grade {
namespace {

TEST_F(Grading, WorkUnderANearNameIsTakenOrReviewed) {
    const json students = grade(hello_lab,
                                {{"capital/A.c", says_hello},
                                 {"copies/a (1).c", says_hello},
                                 {"copies/a (2).c", says_hello},
                                 {"exact/a.c", says_hello},
                                 {"exact/a (1).c", "older"},
                                 {"nested/src/a.c", says_hello},
                                 {"nested/tests/t.c", "other"},
                                 {"nothing/.DS_Store", "x"},
                                 {"other/solution.c", says_hello},
                                 {"two/A.c", says_hello},
                                 {"two/old/a.c", "older"},
                                 {"wrong/A.c", "int main() {}"},
                                 {"zipped/a.zip", "PK"}},
                                1);
    for (const char* name : {"capital", "copies", "exact", "nested"}) {
        EXPECT_EQ(score(students[name]), "graded 1") << name;
    }
    EXPECT_THAT(folder.read("grades/feedback/nested.txt"), HasSubstr("src/a.c was taken as a.c."));
    EXPECT_EQ(note(students["exact"]), "");
    EXPECT_EQ(score(students["nothing"]), "graded 0");
    EXPECT_EQ(score(students["wrong"]), "graded 0");
    for (const auto& [name, listed] : Files{{"other", "solution.c"}, {"two", "A.c, old/a.c"}, {"zipped", "a.zip"}}) {
        EXPECT_EQ(score(students[name]), "review 0") << name;
        EXPECT_THAT(note(students[name]), HasSubstr(listed));
    }
}

TEST_F(Grading, AFileOfTheRightNameDoesNotHideTheWork) {
    const std::string starter = "int main(void) {}";
    const json students = grade(hello_lab,
                                {{"copy/a (1).c", says_hello},
                                 {"copy/a.c", ""},
                                 {"empty/a.c", ""},
                                 {"inner/a.c", starter},
                                 {"inner/handin/a.c", says_hello},
                                 {"other/a.c", ""},
                                 {"other/solution.c", says_hello},
                                 {"resent/a-1.c", says_hello},
                                 {"resent/a.c", starter},
                                 {"same/a.c", starter},
                                 {"same/backup/a.c", starter}},
                                1);
    EXPECT_EQ(score(students["copy"]), "graded 1");
    EXPECT_EQ(score(students["empty"]), "graded 0");
    EXPECT_EQ(score(students["same"]), "graded 0");
    for (const auto& [name, listed] : Files{{"inner", "handin/a.c"}, {"other", "solution.c"}, {"resent", "a-1.c"}}) {
        EXPECT_EQ(score(students[name]), "review 0") << name;
        EXPECT_THAT(note(students[name]) + comment(students[name]), HasSubstr(listed));
    }
}

TEST_F(Grading, EachKindOfSourceThatRunTakesIsBuilt) {
    for (const std::string extension : {".cpp", ".cc", ".cxx", ".C"}) {
        const json students = grade("submit = 'a" + extension + "'\n" + hello_check,
                                    {{"ada/a" + extension, "#include <cstdio>\nint main() { std::puts(\"hello\"); }"}});
        EXPECT_EQ(score(students["ada"]), "graded 1") << extension;
    }
}

TEST_F(Grading, ABuildThatNeedsTheStudentsFoldersIsReviewed) {
    const json students =
        grade("submit = ['a.c', 'Makefile']\nbuild = 'make'\n" + hello_check,
              {{"ada/Makefile", "program: src/a.c\n\tgcc $^ -o $@\n"}, {"ada/src/a.c", says_hello}}, 1);
    EXPECT_EQ(score(students["ada"]), "review 0");
}

TEST_F(Grading, NobodyIsProvidedWithAnothersWork) {
    put({{"lab.toml", "provide = '.'\n" + hello_lab}, {"ada/a.c", says_hello}, {"bo/A.c", says_hello}});
    const SubprocessResult result = folder.cutaway({"grade", "lab.toml", "ada", "bo"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.errors, HasSubstr("belongs to a submission"));
}

TEST_F(Grading, ANamesakeKeepsHerRowThoughHerFolderIsGone) {
    put({{"lab.toml", hello_lab}, {"mon/wei/a.c", says_hello}, {"tue/wei/a.c", "int main() {}"}});
    folder.shell("cutaway grade lab.toml mon/*; mv mon done; cutaway grade lab.toml tue/*");
    EXPECT_THAT(folder.read("grades/grades.csv"), AllOf(HasSubstr("\"wei\",1"), HasSubstr("\"tue-wei\",0")));
}

TEST_F(Grading, PartOfTheWorkElsewhereIsNoZero) {
    const std::string main = "#include \"a.h\"\nint main() { puts(WORD); }";
    const std::string header = "#define WORD \"hello\"\n";
    const json students = grade("submit = ['*.c', '*.h']\n" + hello_check,
                                {{"apart/include/a.h", header},
                                 {"apart/src/a.c", main},
                                 {"below/a.c", main},
                                 {"below/include/a.h", header},
                                 {"forgot/a.c", main},
                                 {"forgot/notes.pdf", "x"},
                                 {"loose_101_9001_a.c", main},
                                 {"loose_101_9002_a.h", header}},
                                1);
    EXPECT_EQ(score(students["apart"]), "graded 1");
    EXPECT_EQ(score(students["below"]), "review 0");
    EXPECT_EQ(score(students["forgot"]), "graded 0");
    EXPECT_THAT(note(students["loose_101_9001_a"]), HasSubstr("loose_101_9002_a.h"));
    EXPECT_EQ(score(students["loose_101_9001_a"]), "review 0");
}

TEST_F(Grading, AProvidedFileIsInItsFolderAndUnderItsBareName) {
    put({{"data/in.txt", "hello"},
         {"tests/main.c", "#include \"a.h\"\nint main(void) { putchar(fgetc(fopen(NAME, \"r\"))); }"}});
    const json students =
        grade("submit = 'a.h'\nprovide = ['data/in.txt', 'tests/main.c']\n[[check]]\nname = 'h'\nexpect = 'h'",
              {{"bare.h", "#include <stdio.h>\n#define NAME \"in.txt\"\n"},
               {"path.h", "#include <stdio.h>\n#define NAME \"data/in.txt\"\n"}});
    EXPECT_EQ(score(students["bare"]), "graded 1");
    EXPECT_EQ(score(students["path"]), "graded 1");
}

TEST_F(Grading, RegradingOneStudentKeepsTheClassList) {
    put({{"lab.toml", hello_lab},
         {"mon/wei/a.c", "int main() {}"},
         {"tue/bo/a.c", says_hello},
         {"tue/wei/a.c", says_hello}});
    const auto rows_after = [&](const std::string& submissions) {
        EXPECT_EQ(folder.shell("cutaway grade lab.toml " + submissions).status, 0);
        const std::string list = folder.read("grades/grades.csv");
        return list.substr(list.find('\n') + 1);
    };
    const std::string others = "\"bo\",1,graded,1,\"\"\r\n\"tue-wei\",1,graded,1,\"\"\r\n";
    EXPECT_EQ(rows_after("mon/* tue/*"), "\"mon-wei\",0,graded,0,\"\"\r\n" + others);
    folder.write("mon/wei/a.c", says_hello);
    EXPECT_EQ(rows_after("mon/wei"), "\"mon-wei\",1,graded,1,\"\"\r\n" + others);

    put({{"wed/bo/a.c", "int main() {}"}});
    EXPECT_THAT(rows_after("wed/bo"), testing::EndsWith(others + "\"wed-bo\",0,graded,0,\"\"\r\n"));

    folder.write("lab.toml", hello_lab + "points = 5");
    EXPECT_THAT(rows_after("mon/wei"), HasSubstr("\"mon-wei\",5,graded,5,\"\"\r\n\"bo\",1,outdated,1,"));
    EXPECT_FALSE(fs::exists(folder.path() / "grades/replaced"));
}

TEST_F(Grading, NobodysFileIsLostInTheResultsFolder) {
    put({{"lab.toml", hello_lab}, {"ada/a.c", says_hello}, {"bo/a.c", says_hello}, {"mine/feedback/bo.txt", "mine"}});
    EXPECT_THAT(folder.cutaway({"grade", "-o", "mine", "lab.toml", "ada", "bo"}).errors, HasSubstr("was not replaced"));
    EXPECT_EQ(folder.read("mine/feedback/bo.txt"), "mine");
    EXPECT_THAT(folder.cutaway({"grade", "-o", "ada", "lab.toml", "ada", "bo"}).errors,
                HasSubstr("into this submission"));

    const Words command = {"grade", "lab.toml", "ada", "bo"};
    ASSERT_EQ(folder.cutaway(command).status, 0);
    put({{"grades/feedback/ada.txt", "Well done."},
         {"grades/feedback/bo.txt", "See me."},
         {"bo/a.c", "int main() {}"}});
    EXPECT_THAT(folder.cutaway(command).errors, HasSubstr("now in grades/replaced/1"));
    EXPECT_EQ(folder.read("grades/feedback/ada.txt"), "Well done.");
    EXPECT_EQ(folder.read("grades/replaced/1/feedback/bo.txt"), "See me.");
    EXPECT_THAT(folder.read("grades/feedback/bo.txt"), HasSubstr("0 of 1 points"));
}

TEST_F(Grading, ResultsAreNotTakenForSubmissions) {
    put({{"lab.toml", hello_lab}, {"ada/a.c", says_hello}});
    EXPECT_THAT(folder.shell("cutaway grade -o . lab.toml * >/dev/null && cutaway grade -o . lab.toml *").output,
                HasSubstr("Graded: 1 of 1."));
}

TEST_F(Grading, TheManualsAutolabRecipePrintsAScoreAfterReview) {
    const std::string manual = project_text("docs/grade.md");
    const size_t start = manual.find('\n', manual.find("```make"));
    put({{"Makefile", manual.substr(start, manual.find("```", start) - start)},
         {"assignment.toml", hello_lab},
         {"handin.c", "int main() { return syscall(425, 0, 0); }"}});
    const SubprocessResult result = folder.shell("make --no-print-directory");
    EXPECT_EQ(result.status, 0) << result.errors;
    EXPECT_THAT(result.output, HasSubstr("could not be judged"));
    EXPECT_EQ(json::parse(split_lines(result.output).back())["scores"]["hello"], 0);
}

}  // namespace
}  // namespace cutaway::grade
