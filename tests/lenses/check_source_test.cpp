// What `cutaway check` does when it is given sources: the compiler's checks, and clang's notes.
#include "inspect/format_strings.h"
#include "lenses/check_test.h"

namespace cutaway {
namespace {

class CheckSource : public CheckTest {};

TEST_F(CheckSource, RespectsWrapping) {
    for (const char* compiler : {"gcc", "clang"}) {
        EXPECT_EQ(check_source("from_source/factorial_outgrows_int.c", {"-fwrapv"}, compiler), 0) << text;
        EXPECT_EQ(check_source("from_source/factorial_outgrows_int.c", {"-fwrapv", "-fno-wrapv"}, compiler), 1);
        EXPECT_EQ(check_source("from_source/mask_of_whole_word.c", {"-fwrapv"}, compiler), 1);
    }
}

TEST_F(CheckSource, FindsTheSameInOptimisedSources) {
    for (const auto& [name, kind] : {std::pair("rain_runs_into_total.c", "member-overflow"),
                                     {"name_copied_over_age.c", "member-overflow"},
                                     {"constant_index_with_member.c", "global-overflow"},
                                     {"alloca_without_room_for_nul.c", "stack-overflow"},
                                     {"mean_printed_as_int.c", "format-mismatch"},
                                     {"wide_sum_overflows.c", "undefined-arithmetic"}}) {
        EXPECT_EQ(check_source(std::string("from_source/") + name, {"-O2"}), 1) << name;
        EXPECT_EQ(kinds(), Words{kind}) << text;
    }
}

TEST_F(CheckSource, ABinaryIsToldWhatOnlyItsSourceShows) {
    EXPECT_EQ(check({build("from_source/rain_runs_into_total.c")}), 0);
    EXPECT_EQ(gaps(), Words{"source"});
    EXPECT_EQ(check({build("from_source/factorial_outgrows_int.c", {"-fsanitize=signed-integer-overflow"})}), 1);
    EXPECT_THAT(kinds(), Contains("undefined-arithmetic"));
}

TEST_F(CheckSource, WhatClangCannotReadIsAGap) {
    workspace.write("nested.c",
                    "int main(void) { int inner(void) { return 0; } int a[2], i = 2; a[i] = 0; return inner(); }");
    EXPECT_EQ(check({"nested.c"}), 1);
    EXPECT_EQ(kinds(), Words{"stack-overflow"});
    EXPECT_THAT(text, HasSubstr("in nested.c, which clang could not read: nested.c:1:"));
}

TEST_F(CheckSource, WhatTheChecksKeepFromCompilingStillRuns) {
    workspace.write("own.c", "int __cutaway_alloca_size; int main(void) { return __cutaway_alloca_size; }");
    EXPECT_EQ(check({"own.c"}), 0);
    EXPECT_THAT(text, AllOf(HasSubstr("could not be compiled with those checks"), Not(HasSubstr("error: "))));

    workspace.write("broken.c", "int main(void) { return missing; }");
    const SubprocessResult broken = workspace.cutaway({"check", "broken.c"});
    EXPECT_EQ(broken.status, 2);
    EXPECT_EQ(broken.errors.find("undeclared (first"), broken.errors.rfind("undeclared (first"));
}

TEST_F(CheckSource, ARecursionThatFitsWithoutTheChecksFitsWithThem) {
    workspace.write("deep.c",
                    "int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); } int main(void) { depth(250000); }");
    EXPECT_EQ(check({"deep.c"}), 0) << text;
}

TEST_F(CheckSource, AssemblyCodeMayUseAnyRegister) {
    workspace.write("clobber.c", R"(#include <stdlib.h>
        int compare(const void *a, const void *b) { __asm__("xor %%ebx,%%ebx; xor %%r12,%%r12" ::: "rbx", "r12"); return *(int *)a - *(int *)b; }
        int main(void) { int row[] = {4, 3, 2, 1, 0}; qsort(row, 5, sizeof *row, compare); return row[0]; })");
    EXPECT_EQ(check({"clobber.c"}), 0) << text;
    EXPECT_EQ(gaps(), Words{});
}

TEST_F(CheckSource, ARecordingKeepsTheNotes) {
    workspace.write("rain.c", source_of("from_source/rain_runs_into_total.c"));
    EXPECT_EQ(check({"--record", "rain.cut", "rain.c"}), 1);
    const Json first = findings.at(0);
    std::filesystem::remove(workspace.path() / "rain.c");
    EXPECT_EQ(check({"rain.cut"}), 1);
    EXPECT_EQ(findings.at(0)["notes"], first["notes"]);
    EXPECT_EQ(findings.at(0)["instructions"], first["instructions"]);
}

TEST_F(CheckSource, AnUntidySourceGetsTheSameNotes) {
    const std::string source = source_of("from_source/rain_runs_into_total.c");
    workspace.write("untidy.c",
                    "\xef\xbb\xbf" + std::regex_replace(source, std::regex(";\n +"), "; /* \xd6\xd0 */\r\n\t"));
    EXPECT_EQ(check({"untidy.c"}), 1);
    EXPECT_THAT(text, HasSubstr("'w->rain[day]' writes past the end of the member 'w->rain'"));
}

TEST_F(CheckSource, NamesTheCallersBehindAWrapper) {
    workspace.write("wrapped.c", R"(#include <stdlib.h>
        void *take(int size) { return malloc(size); }
        void *tree(int depth) { void **node = take(16); node[0] = depth ? tree(depth - 1) : 0; node[1] = depth ? tree(depth - 1) : 0; return node; }
        void drop(void *block) { free(block); }
        void careless(void) { take(7); }
        void hasty(void *block) { drop(block); }
        int main(void) { static void *kept; kept = tree(12); take(5); careless(); int *count = calloc(1, 4); hasty(count); return *count; })");
    EXPECT_EQ(check({"wrapped.c"}), 1);
    ASSERT_EQ(kinds(), (Words{"use-after-free", "leak"}));
    const auto functions = transformed(findings[0]["related"][0]["backtrace"],
                                       [](const Json& frame) -> std::string { return frame["function"]; });
    EXPECT_THAT(functions, testing::IsSupersetOf({"free", "drop", "hasty", "main"}));
    EXPECT_THAT(text, AllOf(HasSubstr("hasty"), HasSubstr("careless")));
}

// gcc's -Wformat is the reference, for every conversion with every type.
TEST_F(CheckSource, FormatsAgreeWithGccWhereSizesOrKindsDiffer) {
    const Words conversions = {"%d", "%hd", "%c", "%ld", "%lld", "%zu", "%f", "%Lf", "%s"};
    const Words arguments = {"1", "(short)1", "1.0f", "1.0", "1.0L", "1L"};
    std::string source = "#include <stdio.h>\nint main(void) {\n";
    for (const std::string& conversion : conversions) {
        for (const std::string& argument : arguments) {
            const bool differs_in_name_only = argument == "1L" && (conversion == "%lld" || conversion == "%zu");
            // The precision keeps %s from reading anything.
            if (!differs_in_name_only)
                source += fmt::format("printf(\"{}\\n\", {});\n", conversion == "%s" ? "%.0s" : conversion, argument);
        }
    }
    workspace.write("formats.c", source + "}");
    EXPECT_EQ(check({"formats.c"}), 1);
    std::set<int> warned;
    const std::regex warning(R"(formats\.c:(\d+):\d+: warning: format)");
    for (auto match = std::sregex_iterator(text.begin(), text.end(), warning); match != std::sregex_iterator();
         ++match) {
        warned.insert(std::stoi((*match)[1]));
    }
    const auto found = transformed(findings, [](const Json& finding) -> int { return finding["line"]; });
    EXPECT_GT(warned.size(), 30);
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(warned));
}

TEST(Formats, AnyTextCanBeRead) {
    for (const char* format :
         {"%", "%[", "%[^", "%[]", "%5", "%.", "%*", "%l", "%0$d", "%99999999999999999999$d", "%y%d"}) {
        EXPECT_LE(parse_format(format, false, 8).size(), 1) << format;
        EXPECT_LE(parse_format(format, true, 8).size(), 1) << format;
    }
    EXPECT_EQ(parse_format("%[]%d] %*d %%d %2$ld", true, 8).at(1).size, 8);
}

}  // namespace
}  // namespace cutaway
