#include <gmock/gmock.h>

#include "report/diagnostic.h"
#include "report/svg.h"

namespace cutaway {
namespace {

using testing::HasSubstr;

Diagnostic crash_on_line(u32 line) {
    const StackFrame frame = {
        .function = "main", .source = {"list.c", line, 5, "    head->next = 0;"}, .is_users = true};
    return {.kind = "null-dereference",
            .headline = "it wrote to NULL",
            .help = "Test it first.",
            .process = Diagnostic::first_process,
            .thread = Diagnostic::first_process,
            .backtrace = {{frame}, 1}};
}

TEST(Diagnostic, OfARunQuotesTheLineAndCountsRepeats) {
    std::vector<Diagnostic> list;
    for (const u32 line : {7, 9, 7}) {
        merge_into(list, crash_on_line(line));
    }
    ASSERT_EQ(list.size(), 2);
    EXPECT_EQ(render(list[0], {Style()}),
              "crash[null-dereference]: it wrote to NULL\n"
              "  --> list.c:7:5, in main\n"
              "    7 |     head->next = 0;\n"
              "      |     ^^^^\n"
              "  note: This happened 2 times at the same place.\n"
              "  help: Test it first.\n");
}

TEST(Diagnostic, OfAFileStartsAsACompilersDoes) {
    EXPECT_THAT(render_in_file(error_at({"nop x", 3, 4}, "stray"), "a.ys"), testing::StartsWith("a.ys:3: stray\n"));
    EXPECT_THAT(render_in_file(warning_at({"nop x", 3, 4}, "stray"), "a.ys"),
                testing::StartsWith("a.ys:3: warning: stray\n    3 | nop x\n"));
}

TEST(Diagnostic, OfAToolListsItsNotesAndItsFix) {
    const Diagnostic error = {
        .severity = Diagnostic::Severity::Error, .headline = "no main", .notes = {"in a.o"}, .help = "Add one."};
    EXPECT_EQ(render_as_tool(error, Style()), "cutaway: error: no main\n    in a.o\n    fix: Add one.\n");
}

TEST(Text, ColumnsLineUpWithWideAndColouredText) {
    Table table({{}, {.align = Align::Right}});
    table.add_row({"缓存", "1"});
    table.add_row({Style(true).bold("L1"), "22"});
    EXPECT_EQ(table.render(Style(), ""), "缓存   1\n\x1b[1mL1\x1b[0m    22\n");
}

TEST(Svg, WordsCannotBreakTheMarkup) {
    EXPECT_THAT(svg::text({1, 2}, "a<b&c>"), HasSubstr(">a&#60;b&#38;c&#62;</text>"));
    EXPECT_EQ(svg::text({1, 2}, "\x01").find('\x01'), std::string::npos);
}

}  // namespace
}  // namespace cutaway
