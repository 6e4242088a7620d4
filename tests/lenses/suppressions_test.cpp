// Reading Valgrind's suppressions, and matching them against stacks.
#include "lenses/check/ci/matching.h"
#include "support/project.h"

namespace cutaway::check {
namespace {

std::string respelled(std::string_view text) {
    return concatenated(parse_suppressions(text, "a.supp"), [](const Suppression& one) { return to_text(one); });
}

constexpr std::string_view tidy_suppressions = R"({
   the table
   Memcheck:Leak
   match-leak-kinds: definite,possible
   fun:malloc
   ...
   src:table.c:12
}
{
   padding
   Memcheck:Param
   write(buf)
   obj:/lib/*
}
{
   rows
   Cutaway:member-overflow
   fun:fill?
}
)";

TEST(SuppressionFile, ReadsAlikeHoweverItWasSaved) {
    const std::string tidy(tidy_suppressions);
    const auto with = [&](std::string_view old, std::string_view replacement) {
        std::string text = tidy;
        replace_all(text, old, replacement);
        return text;
    };
    for (const std::string& text :
         {tidy, with("\n", "\r\n"), "\xef\xbb\xbf" + tidy, with("\n", " \t\n\n\t"), with(",", " , "),
          with("Memcheck:", "Addrcheck,Memcheck:"), tidy.substr(0, tidy.size() - 1),
          with("\n", "\n  # \xd2\xd1\xd6\xaa\x81\x7d\n"),
          "{\nrace\nHelgrind:LockOrder\nfun:f\n}\n" + tidy + "{\nx\ndrd:ConflictingAccess\n...\n}"}) {
        EXPECT_EQ(respelled(text), tidy) << text;
    }
}

TEST(SuppressionFile, AMistakeIsRefusedByItsLine) {
    const std::vector<std::pair<std::string, std::string>> mistakes = {
        {"# notes\nfun:f\n", "a.supp:2: a suppression starts with an opening brace"},
        {"\n{\nname\nMemcheck:Leak\nfun:f\n", "a.supp:2: this suppression has no closing brace"},
        {"{\nname\nHelgrind:Race\n", "a.supp:1: this suppression has no closing brace"},
        {"{\n}\n", "a.supp:2: this suppression is empty"},
        {"{\nMemcheck:Leak\nfun:f\n}\n", "a.supp:3: after a suppression's name"},
        {"{\nname\nMemcheck:Addr3\nfun:f\n}\n", "a.supp:3: 'Addr3' is no kind of error"},
        {"{\nname\nMemcheck:member-overflow\nfun:f\n}\n", "a.supp:3: 'member-overflow' is no kind"},
        {"{\nname\nMemcheck:Param\nfun:f\n}\n", "a.supp:4: a line such as write(buf)"},
        {"{\nname\nMemcheck:Leak\nmatch-leak-kinds: lost\nfun:f\n}\n", "a.supp:4: 'lost' is no kind of leak"},
        {"{\nname\nMemcheck:Cond\nmatch-leak-kinds: all\nfun:f\n}\n", "a.supp:4: only a suppression of leaks"},
        {"{\nname\nMemcheck:Cond\nfun:f\nmain\n}\n", "a.supp:5: a frame is"},
        {"{\nname\nMemcheck:Cond\nsrc:a.c:x\n}\n", "a.supp:4: a place in a source"},
        {"{\nname\nMemcheck:Cond\n...\n}\n", "a.supp:5: a suppression needs at least one line"},
        {"{\nname\nMemcheck:Cond\n" + repeat("fun:f\n", 501), "a.supp:504: a suppression has at most 500"},
    };
    for (const auto& mistake : mistakes) {
        EXPECT_THAT(refusal_of([&] { respelled(mistake.first); }), HasSubstr(mistake.second));
    }
}

// `lines` have blanks between them.
bool describes_leak(std::string lines, const std::vector<NamedFrame>& frames) {
    replace_all(lines, " ", "\n");
    const Suppression suppression = parse_suppressions("{\nname\nMemcheck:Leak\n" + lines + "\n}", "a.supp").at(0);
    const auto is_known = [](std::string_view name) { return name == "helper" || name == "strdup" || name == "main"; };
    return matches(suppression, FindingKind::Leak, {Symptom::Kind::Leak}, {frames, is_known});
}

const NamedFrame malloc_frame = {.functions = {"malloc"}, .is_in_c_library = true, .is_replaced = true};

TEST(SuppressionMatching, LinesDescribeTheInnermostFrames) {
    const std::vector<NamedFrame> frames = {
        malloc_frame, {{"helper"}, "/home/a.out", "list.c", 12}, {{}, "/lib/libz.so.1"}, {{"main"}}};
    for (const char* lines :
         {"fun:malloc", "fun:m?ll*c fun:helper", "fun:malloc ... fun:helper", "... fun:main",
          "obj:*/vgpreload_memcheck* src:list.c:12 obj:*libz*", "fun:* src:l*.c fun:??? fun:main"}) {
        EXPECT_TRUE(describes_leak(lines, frames)) << lines;
    }
    for (const char* lines : {"fun:helper", "fun:mall", "fun:malloc fun:main", "fun:malloc src:list.c:13",
                              "... fun:main fun:*", "match-leak-kinds:possible fun:malloc", "fun:xmalloc fun:helper"}) {
        EXPECT_FALSE(describes_leak(lines, frames)) << lines;
    }
}

TEST(SuppressionMatching, TheCLibrarysInnerNamesAreTakenOnTrustBesideAKnownCaller) {
    const NamedFrame stripped = {.functions = {"fopen"}, .is_nameless = true, .is_in_c_library = true};
    const std::vector<NamedFrame> frames = {malloc_frame, stripped, {{"main"}}};
    EXPECT_TRUE(describes_leak("fun:malloc fun:__fopen_internal fun:main", frames));
    EXPECT_TRUE(describes_leak("fun:malloc fun:inlined fun:fopen@@GLIBC_2.2.5", frames));
    for (const char* lines :
         {"fun:malloc fun:main", "fun:malloc fun:strdup fun:main", "fun:malloc fun:helper fun:main",
          "fun:malloc fun:readline", "fun:malloc ... fun:_dl_init", "fun:malloc fun:_dl_init fun:*"}) {
        EXPECT_FALSE(describes_leak(lines, frames)) << lines;
    }
}

TEST(SuppressionMatching, CutawaysOwnKindsNeedItsOwnName) {
    const NamedStack stack = {{{{"main"}}}};
    const Symptom write = {Symptom::Kind::Address, 4};
    const auto one = [](const std::string& kind) {
        return parse_suppressions("{\nx\n" + kind + "\nfun:main\n}", "")[0];
    };
    EXPECT_TRUE(matches(one("Cutaway:member-overflow"), FindingKind::MemberOverflow, write, stack));
    EXPECT_FALSE(matches(one("Memcheck:Addr4"), FindingKind::MemberOverflow, write, stack));
    EXPECT_FALSE(matches(one("Cutaway:member-overflow"), FindingKind::HeapOverflow, write, stack));
    EXPECT_TRUE(matches(one("Memcheck:Addr4"), FindingKind::HeapOverflow, write, stack));
    EXPECT_FALSE(matches(one("Memcheck:Addr1"), FindingKind::HeapOverflow, write, stack));
    EXPECT_FALSE(matches(one("Memcheck:User"), FindingKind::HeapOverflow, write, stack));
    EXPECT_TRUE(matches(one("Memcheck:Overlap"), FindingKind::Overlap, {Symptom::Kind::Overlap}, stack));
    const Symptom fishy = {.kind = Symptom::Kind::FishyValue, .routine = "malloc"};
    EXPECT_TRUE(matches(one("Memcheck:FishyValue\nmalloc(size)"), FindingKind::BadSize, fishy, stack));
    EXPECT_FALSE(matches(one("Memcheck:FishyValue\ncalloc(size)"), FindingKind::BadSize, fishy, stack));
}

// A matcher that tried each way in turn would never end on these.
TEST(SuppressionMatching, ManyWildcardsTakeLittleTime) {
    EXPECT_FALSE(matches_wildcards(repeat("*a", 200) + "b", repeat("a", 1000)));
    EXPECT_FALSE(describes_leak(repeat("... fun:f ", 100) + "fun:main", std::vector<NamedFrame>(200, {{"f"}})));
}

}  // namespace
}  // namespace cutaway::check
