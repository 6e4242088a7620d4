

#include "base/subprocess.h"
#include "support/project.h"

namespace cutaway {
namespace {

TEST(Text, SizesReadBackAsTheyArePrinted) {
    for (const u64 bytes : {0UL, 1UL, 1000UL, 1024UL, 1536UL, 32UL << 10, 3UL << 30}) {
        EXPECT_EQ(parse_size(format_size(bytes)), bytes);
    }
    EXPECT_EQ(parse_size("8 MiB"), 8U << 20);
    EXPECT_EQ(parse_size("32kb"), 32U << 10);
}

TEST(Text, MalformedSizesAreRefused) {
    for (const char* text : {"", "K", "-1", "1.5M", "12Q", "1KK", "99999999999999G"}) {
        EXPECT_EQ(parse_size(text), std::nullopt) << text;
    }
}

TEST(Text, ControlSequencesNeverReachTheTerminal) {
    EXPECT_EQ(printable("a\x1b[2J\u009b\tb\xff"), "a\ufffd[2J\ufffd    b\ufffd");
}

TEST(Flags, AreSplitAsByAShell) {
    EXPECT_EQ(split_words(R"(  -O2 -I'my folder' -DS=\"a\ b\" "" $HOME)"),
              (std::vector<std::string>{"-O2", "-Imy folder", "-DS=\"a b\"", "", "$HOME"}));
    EXPECT_THROW(split_words("-D'X"), Error);
}

TEST(Files, LinesAreTheSameHoweverTheyWereSaved) {
    EXPECT_THAT(split_lines("one\n\ntwo\n"), ElementsAre("one", "", "two"));
    EXPECT_THAT(split_lines("one\r\rtwo\r"), ElementsAre("one", "", "two"));
    EXPECT_THAT(split_lines("\xef\xbb\xbfone\r\n\r\ntwo"), ElementsAre("one", "", "two"));
}

TEST(Files, AFolderOrAnOversizedFileIsAnError) {
    const Workspace workspace;
    EXPECT_THROW(read_file(workspace.path(), 100), Error);
    EXPECT_THROW(read_file(workspace.write("large", "12345"), 4), Error);
    EXPECT_EQ(read_file(workspace.path() / "large", 5), "12345");
}

}  // namespace
}  // namespace cutaway
