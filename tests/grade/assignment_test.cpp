// Reading assignments and submissions, and comparing output.
#include "grade/assignment.h"

#include "grade/checks.h"
#include "grade/records.h"
#include "grade/students.h"
#include "support/project.h"

namespace cutaway::grade {
namespace {

using testing::ThrowsMessage;

using Assignments = InWorkspace;

TEST_F(Assignments, IsReadAsPeopleSaveIt) {
    workspace.write("in", "\xef\xbb\xbf\xff");
    const Assignment assignment = load_assignment(workspace.write(
        "lab.toml",
        "\xef\xbb\xbf# \xd7\xf7\xd2\xb5\r\nsubmit = 'a.c'\r\n\r\n[[check]]\r\nname = '输出'\r\npoints = 1.5\r\n"
        "run = \"./program 'a b'\"\r\ninput_file = 'in'\r\nexpect = '''\r\nx\ty\r\n'''"));
    EXPECT_EQ(assignment.name, "lab");
    for (const Check& check : {assignment.checks.at(0), unpack_assignment(assignment.sources).checks.at(0)}) {
        EXPECT_EQ(check.name, "输出");
        EXPECT_EQ(check.points, 1.5);
        EXPECT_EQ(check.command, (Words{"./program", "a b"}));
        EXPECT_EQ(check.input, "\xff");
        EXPECT_EQ(check.allowed_outputs, Words{"x\ty\n"});
    }
}

TEST_F(Assignments, ErrorsNameTheLineAndTheCause) {
    const std::string start = "submit = 'a.c'\n[[check]]\nname = 'one'\n";
    std::string deep_key = "a";
    while (deep_key.size() < 32'000) {
        deep_key += ".a";
    }
    const std::pair<std::string, std::string> cases[] = {
        {"submit = 'a.c'", "at least one check"},
        {"[[check]]\nname = 'one'", "which files"},
        {start + "expected = 'x'", "lab.toml:4: [[check]] there is no key 'expected'"},
        {start + "expect_file = 'none'", "none: cannot read it"},
        {start + "expect = '\xc4\xe3\xba\xc3'", ":4: [[check]] expect is not in UTF-8"},
        {start + "expect_file = 'wide'", "wide: it is in UTF-16"},
        {start + "status = '1'", "without quotes"},
        {start + "points = nan", ":4: [[check]] points must be a number"},
        {start + "kind = 'budget'", "full_at is missing"},
        {start + "kind = 'budget'\nfull_at = 9\nzero_at = 1", "less is better"},
        {start + "input = ''\ninput_file = 'lab.toml'", "only one of"},
        {start + "[[check]]\nname = 'one'", "also called 'one'"},
        {start + "[limits]\nmemory = 256", "at least 1M"},
        {"provide = '*.h'\n" + start, "*.h: there is no file to provide"},
        {"submit = 'wide'\nprovide = 'wide'\n[[check]]\nname = 'one'", "no student's work"},
        {start + "run = 'a.c'", "not a source file"},
        {start + "expect = 'long'\n[limits]\noutput = 3", "longer than the limit"},
        {start + deep_key + " = 1", "no key 'a'"},
        {start + std::string(40'000, '#'), "larger than the limit"},
    };
    workspace.write("wide", "\xff\xfe");
    for (const auto& [text, cause] : cases) {
        const fs::path path = workspace.write("lab.toml", text);
        EXPECT_THAT([&] { load_assignment(path); }, ThrowsMessage<Error>(HasSubstr(cause)));
    }
}

TEST(Submission, NamesInAnotherEncodingStayApart) {
    const std::vector<Student> students = name_students({}, {"1\xd5\xc5.c", "1\xc0\xee.c", "张.c"});
    EXPECT_EQ(students[0].name, "1%D5%C5");
    EXPECT_EQ(students[1].name, "1%C0%EE");
    EXPECT_EQ(students[2].name, "张");
}

TEST(Submission, IsFoundInsideAWrapperButNotThroughALink) {
    const Workspace folder;
    const Assignment assignment = {.submitted = {"a.c", "*.h"}};
    const auto read = [&](const char* name) {
        return read_submission(assignment, {.path = folder.path() / name}).files;
    };
    fs::create_directories(folder.path() / "ada/lab/old");
    fs::create_directories(folder.path() / "ada/__MACOSX");
    for (const char* name : {"ada/lab/a.c", "ada/lab/b.h", "ada/lab/._b.h", "ada/lab/notes", "bo.c", "chen.zip"}) {
        folder.write(name, name);
    }
    fs::create_symlink(folder.path() / "bo.c", folder.path() / "ada/lab/stolen.h");
    EXPECT_EQ(read("ada"), (Files{{"a.c", "ada/lab/a.c"}, {"b.h", "ada/lab/b.h"}}));
    EXPECT_EQ(read("bo.c"), (Files{{"a.c", "bo.c"}}));
    EXPECT_THAT([&] { read("chen.zip"); }, ThrowsMessage<Error>(HasSubstr("Unpack")));
    fs::resize_file(folder.path() / "bo.c", u64{1} << 30);
    EXPECT_THAT([&] { read("bo.c"); }, ThrowsMessage<Error>(HasSubstr("16M")));
}

TEST(Submission, IsNamedByWhatSetsItApart) {
    const auto names_of = [](const Words& paths) {
        return transformed(name_students({.submitted = {"list.c"}}, paths), &Student::name);
    };
    EXPECT_EQ(names_of({"in/ada/list.c", "in/bo/List.c", "in/chen.c", "in/dana/"}),
              (Words{"ada", "bo", "chen", "dana"}));
    EXPECT_EQ(names_of({"mon/wei", "tue/wei", "tue/bo"}), (Words{"mon-wei", "tue-wei", "bo"}));
    EXPECT_EQ(names_of({"mon/wei.c", "tue/wei.c"}), (Words{"mon-wei", "tue-wei"}));
    EXPECT_EQ(names_of({"mon/wei/list.c", "tue/wei/list.c", "tue/bo/list.c"}), (Words{"mon-wei", "tue-wei", "bo"}));
    EXPECT_EQ(names_of({"ada/lab", "bo/lab", "chen/lab"}), (Words{"ada", "bo", "chen"}));
    EXPECT_EQ(names_of({"in/ada.c", "in/ada.h"}), (Words{"ada.c", "ada.h"}));
    EXPECT_THROW(names_of({"in/ada.c", "in/./ada.c"}), Error);
}

TEST(Submission, NamesAreNearOnlyIfTheyCannotBeAnotherFilesOwn) {
    for (const char* name :
         {"Twice.c", "TWICE.C", "twice (1).c", "twice(2) (1).c", "twice-1.c", "twice - Copy.c", "twice - 副本.c",
          "twice（1）.c", "Copy of twice.c", "twice.c.txt", "twice.c.c", "twice .c", "ada_LATE_101_9001_twice-1.c",
          "Ada Lovelace_42_assignsubmission_file_twice.c", "20240001张三-twice.c"}) {
        EXPECT_TRUE(is_near_name(name, "twice.c")) << name;
    }
    for (const char* name :
         {"test_twice.c", "twice_test.c", "twice-naive.c", "twice2.c", "twice.h", "twice.cpp", "twice.c~"}) {
        EXPECT_FALSE(is_near_name(name, "twice.c")) << name;
    }
}

TEST_F(Assignments, ProvidesFoldersAndPatternsButNoAnswers) {
    for (const char* name : {"lab/data/in.txt", "lab/data/1.out", "lab/data/more/x", "lab/a.c", "lab/main.c",
                             "lab/include/a.h", "lab/class/ada.c", "common/io.h", "common/tools/t.h"}) {
        fs::create_directories((workspace.path() / name).parent_path());
        workspace.write(name, name);
    }
    const Assignment assignment = load_assignment(
        workspace.write("lab/lab.toml",
                        "submit = 'a.c'\nprovide = ['*', 'data', 'include/a.h', '../common/*.h', '../common/tools/']\n"
                        "[[check]]\nname = 'one'\nexpect_file = 'data/1.out'"));
    const Files expected = {{"main.c", "lab/main.c"},
                            {"data/in.txt", "lab/data/in.txt"},
                            {"data/more/x", "lab/data/more/x"},
                            {"include/a.h", "lab/include/a.h"},
                            {"io.h", "common/io.h"},
                            {"tools/t.h", "common/tools/t.h"}};
    EXPECT_EQ(assignment.provided, expected);
    EXPECT_EQ(assignment.shortcuts, (Files{{"a.h", "include/a.h"}}));
    EXPECT_EQ(unpack_assignment(assignment.sources).provided, expected);
}

TEST(Comparison, IsAsStrictAsAskedAndSaysWhere) {
    EXPECT_EQ(find_difference("a b \n\n",
                              {"\xef\xbb\xbf"
                               "a b\r\n"},
                              Comparison::Lines),
              std::nullopt);
    EXPECT_EQ(find_difference("a  b", {"a\nb\n"}, Comparison::Words), std::nullopt);
    EXPECT_EQ(find_difference("b", {"a", "b"}, Comparison::Exact), std::nullopt);
    EXPECT_EQ(find_difference("a", {"a\n"}, Comparison::Exact), R"(Line 1 of the output is "a", and should be "a\n".)");
    EXPECT_EQ(find_difference("a  b", {"a b"}, Comparison::Lines),
              R"(Line 1 of the output is "a  b", and should be "a b".)");
    EXPECT_EQ(find_difference("b\n", {"a\nx", "b\ny"}, Comparison::Lines),
              R"(The output ends too soon. Next should come "y".)");
    EXPECT_EQ(find_difference("a", {""}, Comparison::Words), R"(The output should have ended before "a".)");
    const std::string long_line(5000, 'x');
    EXPECT_THAT(*find_difference(long_line + "1", {long_line + "2"}, Comparison::Lines), HasSubstr("x1\""));
}

TEST(Records, CarryEveryByte) {
    std::string bytes;
    for (int byte = 0; byte < 256; byte++) {
        bytes += static_cast<char>(byte);
    }
    const Job job = {"tools", "en", {{"", bytes}}, {{"key", {{bytes, bytes}}}}};
    const std::string line = to_line(job);
    EXPECT_EQ(line.find('\n'), line.size() - 1);
    EXPECT_EQ(parse_job(line)->submissions, job.submissions);
    EXPECT_FALSE(parse_job(line.substr(0, line.size() / 2)));
    EXPECT_NE(key_of({{"a", "bc"}}, ""), key_of({{"ab", "c"}}, ""));
}

TEST(Records, OfTheFirstFormatAreStillRead) {
    const std::string saved =
        R"({"format":1,"key":"k","note":"n","checks":[{"points":0.5,"undecided":false,"comment":"c"}]})";
    EXPECT_EQ(parse_record(saved)->grade.points(), 0.5);
    EXPECT_EQ(to_line(*parse_record(saved)), saved + '\n');
}

}  // namespace
}  // namespace cutaway::grade
