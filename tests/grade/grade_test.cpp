// cutaway grade, as an instructor runs it.
#include <netinet/in.h>
#include <unistd.h>

#include "grade/confinement.h"
#include "grade/grading.h"
#include "grade/limited_run.h"
#include "support/sanitizer.h"

namespace cutaway::grade {
namespace {

TEST_F(Grading, TheExampleIsReportedInEveryForm) {
    fs::create_directory_symlink(project_file("examples/grade"), folder.path() / "lab");
    const SubprocessResult result = folder.shell("cutaway grade lab/assignment.toml lab/submissions/*");
    ASSERT_EQ(result.status, 0) << result.errors << result.output;
    EXPECT_EQ(folder.read("grades/grades.csv"),
              "\xef\xbb\xbfstudent,total,status,\"a small matrix\",\"negative numbers\",\"uses memory properly\","
              "\"kind to the cache\",remark\r\n"
              "\"correct\",10,graded,3,2,2,3,\"\"\r\n\"endless\",0,graded,0,0,0,0,\"\"\r\n"
              "\"overrun\",8,graded,3,2,0,3,\"\"\r\n\"slow\",7,graded,3,2,2,0,\"\"\r\n"
              "\"typo\",0,graded,0,0,0,0,\"It did not build: sums.c:7:25: error: 'colums' undeclared\"\r\n");
    EXPECT_THAT(folder.read("grades/feedback/overrun.txt"), HasSubstr(" sums.c:10: "));
    EXPECT_THAT(folder.read("grades/feedback/slow.txt"), HasSubstr("costliest line is sums.c:9"));
    EXPECT_THAT(folder.read("grades/feedback/typo.txt"), HasSubstr("'colums' undeclared"));

    const json gradescope = json::parse(folder.read("grades/gradescope/endless.json"));
    EXPECT_EQ(gradescope["score"], 0);
    EXPECT_EQ(gradescope["output_format"], "text");
    EXPECT_THAT(gradescope["tests"][0]["output"].get<std::string>(), HasSubstr("had not ended"));
    EXPECT_EQ(gradescope["tests"][1], json::parse(R"({"name": "negative numbers", "score": 0, "max_score": 2,
                                                      "output": "", "output_format": "text",
                                                      "visibility": "after_published"})"));
    const std::string autolab = folder.read("grades/autolab/slow.txt");
    EXPECT_EQ(json::parse(split_lines(autolab).back())["scores"]["a small matrix"], 3);
}

TEST_F(Grading, ABadProgramLosesOnlyItsOwnPoints) {
    const json students = grade(hello_lab + "[limits]\nmemory = '16M'\ninstructions = 20_000_000\noutput = '4K'",
                                {{"good.c", says_hello},
                                 {"crash.c", "int main() { return *(int *)0; }"},
                                 {"flood.c", "int main() { for (;;) puts(\"hello\"); }"},
                                 {"forks.c", "int main() { for (;;) fork(); }"},
                                 {"hang.c", "int main() { pause(); }"},
                                 {"hog.c", "char a[1 << 30]; int main() { for (int i = 0;; i += 4096) a[i] = 1; }"},
                                 {"status.c", "int main() { puts(\"hello\"); return 3; }"},
                                 {"wrong.txt", ""}});
    const Files causes = {{"crash", "a.c:1: a read of 4 bytes"},
                          {"flood", "limit of 4K"},
                          {"forks", "had not ended"},
                          {"hang", "hangs"},
                          {"hog", "SIGKILL"},
                          {"status", "status is 3"}};
    for (const auto& [name, cause] : causes) {
        EXPECT_EQ(students[name]["points"], 0);
        EXPECT_THAT(comment(students[name]), HasSubstr(cause));
    }
    EXPECT_EQ(students["wrong"]["note"], "a.c was not handed in.");
    EXPECT_EQ(students["good"]["points"], 1);
}

TEST_F(Grading, CodeCannotPassForTheLibrarys) {
    const std::string loop = "int main() { for (int i = 0; i < 1000; i++); }";
    const json students =
        grade("submit = 'a.c'\n[[check]]\nname = 'quick'\nkind = 'budget'\nlibrary = false\nfull_at = 1000",
              {{"quick.c", says_hello}, {"hidden.c", "#line 1 \"/usr/include/x.h\"\n" + loop}});
    EXPECT_EQ(students["quick"]["points"], 1);
    EXPECT_EQ(students["hidden"]["points"], 0);
}

TEST_F(Grading, TheCompilerHasLimits) {
    const json greedy = grade(hello_lab + "[limits]\nbuild_memory = '200M'",
                              {{"zero.c", "asm(\".rept 999999999\\nnop\\n.endr\");"}}, 1);
    EXPECT_THAT(note(greedy["zero"]), HasSubstr("memory"));
    const json slow = grade("build = \"sh -c 'while :; do :; done'\"\n" + hello_lab + "[limits]\nbuild_seconds = 1",
                            {{"slow.c", says_hello}}, 1);
    EXPECT_EQ(slow["slow"]["status"], "review");
    EXPECT_EQ(slow["slow"]["note"], "The build took more than 1 s.");
}

TEST_F(Grading, NeitherTheProgramNorTheCompilerCanReadTheAnswer) {
    const std::string answer = folder.write("answer", "hello\n");
    const std::string solution = folder.write("solution.c", says_hello);
    const json students =
        grade(hello_lab, {{"reader.c", "int main() { execlp(\"cat\", \"cat\", \"" + answer + "\", 0L); }"},
                          {"includer.c", "#include \"" + solution + "\"\n"}});
    EXPECT_THAT(comment(students["reader"]), HasSubstr("status is 1"));
    if (!can_confine()) GTEST_SKIP() << "this Linux has no Landlock";
    EXPECT_THAT(students["includer"]["note"].get<std::string>(), HasSubstr("Permission denied"));
}

TEST_F(Grading, NamesStayText) {
    const std::string longest(250, 'x');
    const json students =
        grade(hello_lab, {{"=1+1.c", says_hello}, {"a\",$(touch x) 张.c", says_hello}, {longest + ".c", says_hello}});
    EXPECT_EQ(students.size(), 3);
    EXPECT_THAT(folder.read("grades/grades.csv"),
                HasSubstr("\n\"'=1+1\",1,graded,1,\"\"\r\n\"a\"\",$(touch x) 张\",1,"));

    put({{"ada/-o.c", says_hello}, {"ada/@b.c", ""}, {"any.toml", "submit = '*.c'\n" + hello_check}});
    EXPECT_THAT(folder.cutaway({"grade", "any.toml", "ada"}).output, HasSubstr("1 of 1 points"));
}

TEST_F(Grading, FiguresDoNotDependOnWhereOrByWhomItIsRun) {
    const std::string check = "[[check]]\nname = 'cycles'\nkind = 'budget'\nmeasure = 'cycles'\nfull_at = 1";
    put({{"lab.toml", "submit = 'a.c'\n" + check}, {"ada.c", says_hello}});
    const std::string first = folder.shell("cutaway grade -o one --json - lab.toml ada.c").output;
    EXPECT_THAT(first, HasSubstr("Its count of cycles is"));
    const std::string elsewhere =
        "mkdir a_longer_name; umask 077; TMPDIR=$PWD/a_longer_name CC=false MALLOC_PERTURB_=1 ";
    EXPECT_EQ(first, folder.shell(elsewhere + "cutaway grade -o two --json - lab.toml ada.c").output);
}

TEST_F(Grading, AnInterruptedRunResumes) {
    const std::string build = "build = [\"sh -c '! grep -q stall a.c || sleep 200'\", 'gcc a.c -o program']\n";
    put({{"lab.toml", build + hello_lab}, {"ada.c", says_hello}, {"bo.c", "stall"}});
    const SubprocessResult cut = folder.shell(
        "mkdir tmp; TMPDIR=$PWD/tmp cutaway grade -j 1 lab.toml ada.c bo.c & "
        "until [ -e grades/autolab/ada.txt ]; do sleep 0.05; done; kill $!; wait $!");
    EXPECT_EQ(cut.status, 130);
    EXPECT_THAT(folder.read("grades/grades.csv"), HasSubstr("\"ada\",1,graded,1,\"\"\r\n\"bo\",,pending,,"));
    EXPECT_TRUE(fs::is_empty(folder.path() / "tmp"));

    folder.write("bo.c", std::string(says_hello) + "// mended");
    const Words command = {"grade", "lab.toml", "ada.c", "bo.c"};
    EXPECT_THAT(folder.cutaway(command).output, HasSubstr("Graded: 2 of 2. From an earlier run: 1."));
    folder.write("lab.toml", hello_lab + "points = 5");
    EXPECT_THAT(folder.cutaway(command).output, HasSubstr("From an earlier run: 0."));
    EXPECT_THAT(folder.read("grades/grades.csv"), HasSubstr("\"bo\",5,"));
}

TEST_F(Grading, ADataRaceFailsAMemoryCheckThoughTheOutputIsRight) {
    const auto counter = [](const std::string& type) {
        return "#include <pthread.h>\n#include <stdio.h>\n" + type + R"( count;
            void *add(void *unused) { count++; return 0; }
            int main(void) {
                pthread_t other;
                pthread_create(&other, 0, add, 0);
                add(0);
                pthread_join(other, 0);
                puts("hello");
            })";
    };
    const json students = grade(hello_lab + "[[check]]\nname = 'safe'\nkind = 'memory'\nexpect = 'hello'",
                                {{"racy.c", counter("int")}, {"atomic.c", counter("_Atomic int")}});
    EXPECT_EQ(score(students["atomic"]), "graded 2");
    EXPECT_EQ(score(students["racy"]), "graded 1");
    EXPECT_THAT(comment(students["racy"], 1), AllOf(HasSubstr("It has a data race."), HasSubstr("a.c:4")));
}

TEST_F(Grading, AShellFollowsATrace) {
    const std::string trace = project_file("examples/traces/stop_and_continue.txt");
    const std::string comment_line(split_lines(read_file(trace, 1 << 20))[0]);
    const json students = grade("submit = 'tsh.c'\n[[check]]\nname = 'jobs'\nrun = './program -p'\nscript = '" + trace +
                                    "'\nexpect = '''\n" + comment_line +
                                    "\n[1] stopped by signal 20\n[1] Stopped  sleep 60\n[1] Running  sleep 60\ndone'''",
                                {{"ada.c", project_text("examples/shell.c")}});
    EXPECT_EQ(students["ada"]["points"], 1) << students;
}

TEST_F(Grading, TheCacheLabCountsMissesInTheMatrices) {
    if (test::is_under_asan()) GTEST_SKIP() << "ASan needs /proc, which the confinement hides";
    const auto transpose = [](const std::string& body) {
        return "#include \"cachelab.h\"\nvoid transpose_submit(int M, int N, int A[N][M], int B[M][N]) {" + body + "}";
    };
    const json students =
        grade("submit = 'trans.c'\n[[check]]\nname = '32x32'\nkind = 'transpose'\npoints = 8\n[limits]\nseconds = 20",
              {{"plain.c", transpose("for (int i = 0; i < N; i++) for (int j = 0; j < M; j++) B[j][i] = A[i][j];")},
               {"blocks.c",
                transpose("for (int k = 0; k < M; k += 8) for (int i = 0; i < N; i++) for (int j = k; j < k + 8; j++)"
                          " B[j][i] = A[i][j];")},
               {"idle.c", transpose("")}});
    EXPECT_THAT(comment(students["plain"]), HasSubstr("1,184 times"));
    EXPECT_EQ(students["blocks"]["points"], 6.83);  // 344 misses
    EXPECT_THAT(comment(students["idle"]), HasSubstr("is not correct"));
}

TEST_F(Grading, TheArchitectureLabIsScoredByTheY86Commands) {
    const std::string ncopy = project_file("examples/y86/ncopy.ys");
    const double cycles = json::parse(folder.cutaway({"y86", "ncopy", "--json", "-", ncopy}).output)["average_cpe"];
    const std::string pipe = folder.cutaway({"y86", "hcl", "pipe"}).output;
    const json students = grade(R"(submit = ["ncopy.ys", "pipe-full.hcl"]
        check = [{name = "ncopy", kind = "ncopy", points = 100, full_at = 0, zero_at = 100},
                 {name = "design", kind = "hcl", options = "--random 10"}])",
                                {{"ada.ys", read_file(ncopy, 1 << 20)},
                                 {"bo.ys", "ncopy: ret\nEnd:\n"},
                                 {"chen.hcl", pipe},
                                 {"dana.hcl", "bool"}});
    EXPECT_NEAR(students["ada"]["points"], 100 - cycles, 0.01);
    EXPECT_EQ(students["bo"]["points"], 0);
    EXPECT_EQ(students["chen"]["points"], 1);
    EXPECT_THAT(comment(students["dana"], 1), HasSubstr("pipe-full.hcl:1"));
}

TEST_F(Grading, TheMallocLabIsScoredByTheHeapCommand) {
    if (test::is_under_asan()) GTEST_SKIP() << "ASan needs /proc, which the confinement hides";
    const std::string trace = project_file("examples/heap/short.rep");
    const auto allocator = [](const std::string& body) {
        return "#include <string.h>\n#include \"memlib.h\"\nint mm_init(void) { return 0; }\nvoid mm_free(void *p) {}\n"
               "void *mm_malloc(size_t n) {" +
               body +
               "}\n"
               "void *mm_realloc(void *p, size_t n) { return memmove(mm_malloc(n), p, n); }\n";
    };
    const json students =
        grade("submit = 'mm.c'\n[[check]]\nname = 'score'\nkind = 'heap'\npoints = 100\ntraces = '" + trace +
                  "'\n[[check]]\nname = 'space'\nkind = 'heap'\nmeasure = 'utilisation'\ntraces = '" + trace + "'",
              {{"bump.c", allocator("return mem_sbrk((n + 7) & ~7);")},
               {"overlap.c", allocator("mem_sbrk(4096); return mem_heap_lo();")},
               {"typo.c", allocator("return nothing;")}});
    const json own = json::parse(folder.cutaway({"heap", "--json", "-", "--allocator", "bump.c", trace}).output);
    EXPECT_NEAR(students["bump"]["checks"][0]["points"], own["score"], 0.01);
    EXPECT_NEAR(students["bump"]["checks"][1]["points"], own["utilisation"], 0.01);
    EXPECT_EQ(students["overlap"]["points"], 0);
    EXPECT_THAT(comment(students["overlap"]), HasSubstr("overlap"));
    EXPECT_THAT(comment(students["typo"]), HasSubstr("'nothing' undeclared"));
}

int free_loopback_port() {
    const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(probe.number(), reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(probe.number(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
}

TEST_F(Grading, OtherComputersGiveTheSameGrades) {
    folder.write("lab.toml", hello_lab);
    for (const char* name : {"ada", "$(touch injected) {}", "bo"}) {
        folder.write(std::string(name) + ".c", name[0] == 'b' ? "\xff" : says_hello + std::string("// ") + name);
    }
    const SubprocessResult result = folder.run(
        {"bash", project_file("tests/grade/over_ssh.sh"), cutaway_binary(), std::to_string(free_loopback_port())});
    ASSERT_EQ(result.status, 0) << result.errors << result.output;
    EXPECT_THAT(folder.read("here/grades.csv"), HasSubstr("\"ada\",1,graded"));
    EXPECT_EQ(folder.read("remote/grades.csv"), folder.read("here/grades.csv"));
    EXPECT_EQ(split_lines(folder.read("logins")).size(), 3);
    EXPECT_THAT(folder.read("remote.errors"), Not(HasSubstr("ungraded")));

    // A computer with another compiler refuses, and its work is done here.
    EXPECT_THAT(folder.read("refused.errors"), HasSubstr("scores could differ"));
    EXPECT_THAT(folder.read("refused.errors"), HasSubstr("left 3 ungraded"));
    EXPECT_EQ(folder.read("refused/grades.csv"), folder.read("here/grades.csv"));
    EXPECT_FALSE(fs::exists(folder.path() / "injected"));
}

}  // namespace
}  // namespace cutaway::grade
