#include "base/language.h"

#include "base/messages.h"
#include "support/project.h"

namespace cutaway {
namespace {

SubprocessResult run_in(const Words& variables, const Words& arguments) {
    Words command = {"env", "-u", "LANGUAGE", "-u", "LC_ALL", "-u", "LC_MESSAGES", "-u", "LANG"};
    extend(command, variables);
    command.push_back(cutaway_binary());
    extend(command, arguments);
    return Workspace().run(command);
}

bool is_chinese(const std::string& text) {
    return text.find("的") != std::string::npos;
}

TEST(Language, FollowsTheLocaleEvenIfItIsNotInstalled) {
    EXPECT_FALSE(is_chinese(run_in({}, {}).output));
    EXPECT_TRUE(is_chinese(run_in({"LANG=zh_CN.UTF-8"}, {}).output));
    EXPECT_FALSE(is_chinese(run_in({"LANG=zh_CN.UTF-8", "LC_ALL=C"}, {}).output));
    EXPECT_TRUE(is_chinese(run_in({"LANG=en_US.UTF-8", "LANGUAGE=fr:zh_CN:en"}, {}).output));
    EXPECT_FALSE(is_chinese(run_in({"LANG=zh_CN.UTF-8"}, {"--lang", "en"}).output));
}

TEST(Language, IsAnOptionAnywhereBeforeTheProgram) {
    for (const Words& words : {Words{"--lang=zh-CN", "run", "--help"},
                               {"run", "--fast", "--lang", "zh-CN", "--help"},
                               {"y86", "--lang", "zh-CN"},
                               {"link", "a.o", "--lang", "zh-CN", "--help"},
                               {"explain", "int", "-1", "--lang", "zh-CN"}}) {
        EXPECT_TRUE(is_chinese(run_in({}, words).output)) << testing::PrintToString(words);
    }
    EXPECT_EQ(run_in({}, {"run", "-q", "echo", "--lang", "zh-CN"}).output, "--lang zh-CN\n");
}

TEST(Language, AnUnknownOneIsRefused) {
    const SubprocessResult result = run_in({}, {"y86", "--lang", "fr"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.errors, HasSubstr("en or zh-CN"));
}

TEST(Language, LeavesJsonAlone) {
    const Words question = {"explain", "decl", "int (*p)[3]", "--json", "-"};
    EXPECT_THAT(run_in({"LANG=zh_CN.UTF-8"}, question).output, HasSubstr("pointer to array 3 of int"));
}

TEST(Language, CoversDeclarationsAndTheSystemsErrors) {
    EXPECT_THAT(run_in({"LANG=zh_CN"}, {"explain", "decl", "int *p"}).output, HasSubstr("指针，指向 int"));
    EXPECT_THAT(run_in({"LANG=zh_CN"}, {"run", "none.c"}).errors, HasSubstr("没有那个文件"));
}

TEST(Language, AnUnknownMessageStaysAsItIs) {
    use_language(Language::Chinese);
    const char* unknown = "zzz {}";
    EXPECT_EQ(tr(unknown, 1), "zzz 1");
    EXPECT_TRUE(is_chinese(tr("Cutaway is a see-through computer.")));
    use_language(Language::English);
    EXPECT_FALSE(is_chinese(tr("Cutaway is a see-through computer.")));
}

TEST(Language, ColumnsLineUp) {
    const std::string text = run_in({}, {"doctor", "--lang", "zh-CN"}).output;
    const auto column_of = [&](std::string_view word) {
        const size_t found = text.find(word);
        const size_t line = text.rfind('\n', found) + 1;
        return display_width(text.substr(line, found - line));
    };
    EXPECT_EQ(column_of("用途"), column_of("cutaway debug"));
}

}  // namespace
}  // namespace cutaway
