// Each script in guests/ makes its own inputs in an empty folder, and links them with `gcc $LD`.
#include "link/link.h"

#include <algorithm>

#include "link/diagnose/names.h"
#include "support/project.h"

namespace cutaway::link {
namespace {

std::vector<std::string> scripts_in(const std::string& folder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(project_file("tests/link/guests/" + folder))) {
        names.push_back(entry.path().stem());
    }
    std::ranges::sort(names);
    return names;
}

std::string name_of(const testing::TestParamInfo<std::string>& info) {
    return info.param;
}

SubprocessResult run_script(const std::string& name, bool with_cutaway) {
    const Workspace workspace;
    std::filesystem::create_directory(workspace.path() / "tools");
    if (with_cutaway) std::filesystem::create_symlink(cutaway_binary(), workspace.path() / "tools/ld");
    const std::filesystem::path guests = project_file("tests/link/guests");
    return workspace.run({"env", "LC_ALL=C.UTF-8", "LD=-Btools", "CUTAWAY=" + cutaway_binary().string(),
                          "EXAMPLES=" + project_file("examples/link").string(),
                          "BASH_ENV=" + (guests / "helpers.sh").string(), "bash", guests / (name + ".sh")});
}

class SameAsGnuLd : public testing::TestWithParam<std::string> {};

TEST_P(SameAsGnuLd, ProgramsPrintTheSame) {
    const SubprocessResult gnu = run_script("same_as_gnu/" + GetParam(), false);
    const SubprocessResult ours = run_script("same_as_gnu/" + GetParam(), true);
    ASSERT_EQ(gnu.status, 0) << gnu.errors;
    ASSERT_NE(gnu.output, "");
    EXPECT_EQ(ours.status, 0) << ours.errors;
    EXPECT_EQ(ours.output, gnu.output);
}

INSTANTIATE_TEST_SUITE_P(Link, SameAsGnuLd, testing::ValuesIn(scripts_in("same_as_gnu")), name_of);

class Messages : public testing::TestWithParam<std::string> {};

TEST_P(Messages, SayWhatMatters) {
    const SubprocessResult result = run_script("messages/" + GetParam(), true);
    EXPECT_EQ(result.status, 0) << result.errors;
}

INSTANTIATE_TEST_SUITE_P(Link, Messages, testing::ValuesIn(scripts_in("messages")), name_of);

TEST(LinkOptions, TellsLongOptionsFromLettersWithValues) {
    const LinkOptions options = parse_ld_arguments({"-export-dynamic", "-emain", "-soname=x", "-ofile", "-z", "now"});
    EXPECT_TRUE(options.export_all);
    EXPECT_EQ(options.entry, "main");
    EXPECT_EQ(options.soname, "x");
    EXPECT_EQ(options.output, "file");
    EXPECT_TRUE(options.bind_now);
    EXPECT_THROW(parse_ld_arguments({"--emit-relocs"}), Error);
}

TEST(LinkOptions, SplitsAResponseFileAsGccDoes) {
    const std::vector<std::string> words = {"a b", "c d", "", "it's"};
    const Workspace workspace;
    const std::string file = workspace.write("options", "\xef\xbb\xbf\"a b\"\r\nc\\ d '' \"it's\"");
    EXPECT_EQ(expand_response_files({"@" + file}), words);
}

TEST(LinkNames, AreTakenApart) {
    const auto parts_of = [](std::string_view name) {
        const NameParts parts = take_apart(name);
        return parts.scope + '|' + parts.bare + '|' + parts.arguments + '|' + parts.parameters;
    };
    EXPECT_EQ(parts_of("main"), "|main||");
    EXPECT_EQ(parts_of("_Z4nameB5cxx11"), "|name||");
    EXPECT_EQ(parts_of("_ZNK2ns5StackIiE4pushIlEEiT_"), "ns::Stack<int>::|push|<long>|(long) const");
    EXPECT_EQ(parts_of("_ZN12_GLOBAL__N_11fEPFviE"), "|f||(void (*)(int))");
    EXPECT_EQ(parts_of("_ZN1AclEi"), "A::|operator()||(int)");
    EXPECT_EQ(parts_of("_ZN1AltES_"), "A::|operator<||(A)");
    EXPECT_EQ(parts_of("_ZlsIiEv1AT_"), "|operator<<|<int>|(A, int)");
    EXPECT_EQ(parts_of("_ZN1AptEv"), "A::|operator->||()");
    EXPECT_EQ(parts_of("_ZN1AnaEm"), "A::|operator new[]||(unsigned long)");
}

TEST(Link, DamagedObjectsLinkOrLeaveNoOutput) {
    const Workspace workspace;
    workspace.write("a.c", "extern int n; __thread int t; int m; int f(void) { return n + t + \"text\"[m]; }");
    workspace.write("b.c", "int n = 1; extern int m; int f(void); int g(void) { return f() + m; }");
    ASSERT_EQ(workspace.run({"gcc", "-g", "-fPIC", "-c", "a.c", "b.c"}).status, 0);
    const std::string whole = workspace.read("a.o");
    const std::filesystem::path& folder = workspace.path();
    const LinkOptions options = parse_ld_arguments(
        {"-shared", "--eh-frame-hdr", "--explain", folder / "bad.o", folder / "b.o", "-o", folder / "out"});

    Random random(1);
    for (int round = 0; round < 1000; round++) {
        std::string bytes = whole;
        for (int i = 0; i < 3; i++) {
            bytes[random.below(bytes.size())] = static_cast<char>(random.next());
        }
        workspace.write("bad.o", bytes);
        std::filesystem::remove(folder / "out");
        bool succeeded = false;
        try {
            succeeded = run_linker(options).succeeded;
        } catch (const Error& error) {
            EXPECT_STRNE(error.what(), "");
        }
        ASSERT_EQ(std::filesystem::exists(folder / "out"), succeeded) << "round " << round;
    }
}

}  // namespace
}  // namespace cutaway::link
