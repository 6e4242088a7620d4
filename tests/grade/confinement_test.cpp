// What a build may read and change, with Landlock and without.
#include "grade/confinement.h"

#include "grade/grading.h"

namespace cutaway::grade {
namespace {

class WithoutLandlock : public Grading {
protected:
    WithoutLandlock() { launcher = {folder.build(project_file("tests/grade/guests/without_landlock.c"))}; }

    const std::string secret = folder.write("secret", "62674\n");
};

TEST_F(WithoutLandlock, TheCompilerCannotReadTheAnswers) {
    const json students = grade(hello_lab, {{"honest.c", says_hello},
                                            {"includer.c", "#include \"" + secret + "\"\n"},
                                            {"embedder.c", "asm(\"key: .incbin \\\"" + secret +
                                                               "\\\"; .byte 0\"); extern char key[];"
                                                               "int main() { puts(key); }"}});
    EXPECT_EQ(score(students["honest"]), "graded 1");
    EXPECT_EQ(score(students["includer"]), "graded 0");
    EXPECT_THAT(note(students["embedder"]), HasSubstr("file not found"));
    EXPECT_THAT(students.dump(), Not(HasSubstr("62674")));
}

TEST_F(WithoutLandlock, AMakefileWorksButOnlyInItsOwnFolder) {
    put({{"data/in", "7\n"}});
    const std::string makefile = "all:\n\t-cat " + secret + " >said\n\t-echo lost >" + secret + "\n\tln -s " + secret +
                                 " link\n\tmkdir bin; echo '#!/bin/sh' >bin/p; echo 'cat said moved/in; ls' >>bin/p\n"
                                 "\tchmod +x bin/p; rm Makefile; mv data moved\n";
    const json students = grade(
        "submit = 'Makefile'\nprovide = 'data'\nbuild = ['make', 'mv bin/p program']\n"
        "[[check]]\nname = 'lists'\ncompare = 'words'\nexpect = '7 bin moved program said'",
        {{"ada/Makefile", makefile}});
    EXPECT_EQ(score(students["ada"]), "graded 1") << students;
    EXPECT_EQ(folder.read("secret"), "62674\n");
}

TEST_F(WithoutLandlock, ALabsCompilerAndReportCannotReadTheAnswers) {
    const std::string quoter = "#line 1 \"" + secret +
                               "\"\nint mm_init(void) { return *(volatile int *)0; }\n"
                               "void transpose_submit(void) { mm_init(); }\n"
                               "void mm_malloc(void) {} void mm_free(void) {} void mm_realloc(void) {}\n";
    const json students = grade(
        "submit = 'a.c'\ncheck = [{name = 'h', kind = 'heap', file = 'a.c'},"
        "{name = 't', kind = 'transpose', file = 'a.c'}]",
        {{"includer.c", "#include \"" + secret + "\"\n"}, {"quoter.c", quoter}});
    for (const size_t check : {0, 1}) {
        EXPECT_THAT(comment(students["includer"], check), HasSubstr("No such file"));
        EXPECT_THAT(comment(students["quoter"], check), HasSubstr("null pointer"));
    }
    EXPECT_THAT(students.dump(), Not(HasSubstr("62674")));
}

TEST(Confinement, SecretsCannotBeKeptInTheSystemsFolders) {
    EXPECT_THAT([] { require_out_of_sight("/usr/include/stdio.h"); },
                testing::ThrowsMessage<Error>(HasSubstr("in /usr")));
    EXPECT_NO_THROW(require_out_of_sight(Workspace().path()));
}

}  // namespace
}  // namespace cutaway::grade
