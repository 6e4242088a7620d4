
#include <algorithm>
#include <deque>

#include "courses/heap/picture.h"
#include "courses/heap/presets.h"
#include "support/project.h"

namespace cutaway::heap {
namespace {

std::string guest(const std::string& name) {
    return project_file("tests/courses/heap/guests") / name;
}

// As "faulty.c:12", for the line that has this comment.
std::string line_marked(const std::string& file, const std::string& mark) {
    const std::string text = read_file(guest(file), 1 << 20);
    const size_t at = text.find("/* " + mark + " */");
    return file + ':' + std::to_string(1 + std::ranges::count(text.substr(0, at), '\n'));
}

const Trace& short_trace() {
    static const Trace trace = read_trace(project_file("examples/heap/short.rep"));
    return trace;
}

void expect_refusal(const std::string& text, const std::string& words) {
    EXPECT_THAT([&] { parse_trace(text, "t.rep"); }, testing::ThrowsMessage<Error>(HasSubstr(words))) << text;
}

TEST(HeapTrace, AnyWhiteSpaceSeparatesItsWords) {
    const Trace trace = parse_trace("\xef\xbb\xbf 100 2\r\n4 1\r\n\r\na 0\t10 a 1 5 # two\r\nr 0\n30\nf 1", "t.rep");
    EXPECT_EQ(format_trace(trace.requests), "35\n2\n4\n1\na 0 10\na 1 5\nr 0 30\nf 1\n");
    EXPECT_EQ(trace.peak_bytes, 35);
    EXPECT_EQ(trace.peak_at, 3);
    EXPECT_THAT(trace.warnings, IsEmpty());
}

TEST(HeapTrace, TheMiddleFamilyHasNullsAndLeavesSizesOut) {
    const Trace trace = parse_trace("2 2 5 0\nf -1\nr 0 8\na 1\nr 0 0\nf 0\n", "t.rep");
    EXPECT_EQ(trace.requests[2].size, 8);
    EXPECT_FALSE(trace.counts_for_throughput);
    EXPECT_THAT(trace.warnings, ElementsAre(HasSubstr("t.rep:4")));
}

TEST(HeapTrace, WrongCountsAreOnlyWarnings) {
    const Trace trace = parse_trace("100\n7\n9\n1\na 0 1\n", "t.rep");
    EXPECT_THAT(trace.warnings, ElementsAre(HasSubstr("7 ids"), HasSubstr("9 requests")));
}

TEST(HeapTrace, AMistakeNamesItsLine) {
    const std::string start = "100\n1\n2\n1\na 0 8\n";
    for (const char* line :
         {"x 0 8", "a 1", "a 1\nf 0", "a 1 -5", "a 1 0x10", "a 1 99999999999999999999", "f 3", "f", "7"}) {
        expect_refusal(start + line, "t.rep:6");
    }
    expect_refusal(start + "f 0\nf 0", "t.rep:7");
    expect_refusal("a 0 8\n", "four numbers");
    expect_refusal("# nothing\n", "empty");
}

TEST(HeapFamily, ShowsInTheCodeAndNotInComments) {
    EXPECT_EQ(guess_family("/* bool mm_init */ int mm_init(void); char *s = \"DRIVER\"; // DRIVER"), Family::Classic);
    EXPECT_EQ(guess_family("team_t team; void mm_checkheap(int v);"), Family::Classic);
    EXPECT_EQ(guess_family("#ifdef DRIVER\n#endif\nint mm_init(void);"), Family::Middle);
    EXPECT_EQ(guess_family("#ifdef DRIVER\n#endif\nbool\nmm_init(void); /*"), Family::Modern);
}

struct FaultCase {
    const char* macro;
    Verdict verdict;
    Step step;
    const char* mark;  // of the line to blame
    const char* words;
};

class HeapFault : public testing::TestWithParam<FaultCase> {};

TEST_P(HeapFault, GetsItsVerdictRequestAndLine) {
    const FaultCase& wanted = GetParam();
    const Allocator allocator = build_allocator(guest("faulty.c"), {{{std::string("-D") + wanted.macro}}});
    Judgement judgement = judge(allocator, short_trace(), {}, {});
    ASSERT_EQ(judgement.verdict(), wanted.verdict);
    if (judgement.fault) consider_32_bits(judgement, allocator, {});
    const Fault& fault = judgement.fault ? *judgement.fault : judgement.warning.value();
    const std::string text = render(fault.diagnostic, {Style(), 1000});
    EXPECT_EQ(fault.step, wanted.step);
    EXPECT_THAT(text, HasSubstr(wanted.words));
    if (wanted.mark != nullptr) {
        EXPECT_THAT(text, HasSubstr(line_marked("faulty.c", wanted.mark)));
    }
}

INSTANTIATE_TEST_SUITE_P(Faulty, HeapFault,
                         testing::Values(FaultCase{"ENCLOSE", Verdict::Overlap, 3, nullptr, "overlaps block 0"},
                                         FaultCase{"GREEDY", Verdict::OutOfMemory, 1, nullptr, "passed to mem_sbrk"},
                                         FaultCase{"ODD", Verdict::Misaligned, 2, nullptr, "not a multiple of 8"},
                                         FaultCase{"SHORT", Verdict::OutsideHeap, 1, nullptr, "heap[8..107]"},
                                         FaultCase{"SPILL", Verdict::Corrupted, 7, "spill", "byte 0 of block 1"},
                                         FaultCase{"WIPE", Verdict::Corrupted, 7, "wipe", "short.rep:11"},
                                         FaultCase{"HALF", Verdict::Corrupted, 11, "copy", "byte 30 of block 3"},
                                         FaultCase{"CRASH", Verdict::Crash, 7, "crash", "in the payload of block 0"},
                                         FaultCase{"LOOP", Verdict::Timeout, 7, "header", "read 0x6c from heap[4..7]"},
                                         FaultCase{"ASSERT", Verdict::Crash, 7, "assert", "assertion"},
                                         FaultCase{"EXIT", Verdict::Crash, 7, "exit", "status 3"},
                                         FaultCase{"NARROW", Verdict::Crash, 7, nullptr, "--m32"},
                                         FaultCase{"FORGETFUL", Verdict::OutsideHeap, 1, nullptr,
                                                   "every global variable"},
                                         FaultCase{"BEYOND", Verdict::Ok, 1, "beyond", "heap[112..112]"}),
                         [](const auto& test) { return test.param.macro; });

TEST(HeapJudge, FourBytePointersWorkIn32BitsAndAStoreThatIsUndoneDoesNoHarm) {
    const Allocator allocator = build_allocator(guest("faulty.c"), {{{"-DNARROW", "-DRESTORE"}, true}});
    const Trace trace = parse_trace("9 9 9 1 a 128 8 r 128 16 a 0 0 a 1 4 f 0 f -1 r 2 8 f 128", "t.rep");
    const Judgement judgement = judge(allocator, trace, {}, {});
    EXPECT_EQ(judgement.verdict(), Verdict::Ok);
    EXPECT_DOUBLE_EQ(judgement.utilisation(), 28.0 / (16 + 24 + 8 + 16 + 16));
}

TEST(HeapJudge, TheModernFamilyHasItsOwnRules) {
    const Allocator allocator = build_allocator(guest("modern.c"), {});
    EXPECT_EQ(allocator.alignment, 16);
    EXPECT_EQ(judge(allocator, short_trace(), {}, {}).verdict(), Verdict::Ok);
    EXPECT_EQ(judge(allocator, short_trace(), {.calls_checker = true}, {}).fault.value().step, 5);
    EXPECT_EQ(judge(allocator, parse_trace("1 1 1 0 a 0 5000000000", "t.rep"), {}, {}).verdict(), Verdict::OutOfMemory);
}

// Few sizes, so that slabs come and go, among others of every magnitude.
Trace random_trace(u64 seed) {
    Random random(seed);
    std::vector<Request> requests;
    std::vector<i64> live;
    for (i64 id = 0; id < 5000; id++) {
        const u64 size = random.below(3) != 0 ? 8 << random.below(3) : 1 + random.below(2 << random.below(13));
        const bool is_shrinking = id / 1250 % 2 == 1;
        if (live.empty() || random.below(10) < (is_shrinking ? 2 : 7)) {
            requests.push_back({Request::Kind::Allocate, live.emplace_back(id), size});
            continue;
        }
        std::swap(live[random.below(live.size())], live.back());
        const bool resizes = random.below(4) == 0;
        requests.push_back({resizes ? Request::Kind::Resize : Request::Kind::Free, live.back(), resizes ? size : 0});
        if (!resizes) live.pop_back();
    }
    return parse_trace(format_trace(requests), "random");
}

class BuiltInAllocator : public testing::TestWithParam<std::string_view> {};

TEST_P(BuiltInAllocator, SurvivesRandomRequests) {
    for (const BuildOptions& options :
         {BuildOptions{}, BuildOptions{.compiler = {.is_32_bit = true}, .alignment = 16}}) {
        const Trace trace = random_trace(options.alignment);
        const Allocator allocator = build_allocator(std::string(GetParam()), options);
        const Judgement judgement = judge(allocator, trace, {}, {});
        EXPECT_FALSE(judgement.fault) << render(judgement.fault->diagnostic, {Style()});
        EXPECT_FALSE(judgement.warning);
        EXPECT_GT(judgement.utilisation(), 0.4);
    }
}

INSTANTIATE_TEST_SUITE_P(Heap, BuiltInAllocator, testing::ValuesIn(built_in_allocators()));

TEST(HeapJudge, BestBeatsTheBestStudentOnTheDefaultTraces) {
    const Allocator allocator = build_allocator("best", {});
    std::deque<Trace> traces;
    Report report{.allocator = &allocator};
    for (const TraceFile& file : default_traces()) {
        report.judgements.push_back(judge(allocator, traces.emplace_back(parse_trace(file.text, file.name)), {}, {}));
        EXPECT_THAT(traces.back().warnings, IsEmpty());
    }
    EXPECT_TRUE(report.is_correct());
    EXPECT_GT(report.mean(&Judgement::utilisation), 0.9712);
}

// The blocks are of 112, 32, 208, 72, 128 and 88 bytes, and the first, third and fifth have been freed.
TEST(HeapPicture, FindsTheBlocksAndTheFreeList) {
    Film film(build_allocator("explicit", {}), short_trace(), {});
    film.still(16);
    const Still still = film.still(9);
    EXPECT_EQ(still.layout.bytes_of(Span::Kind::Payload), 24 + 60 + 80);
    EXPECT_EQ(still.layout.bytes_of(Span::Kind::Free), 112 + 208 + 128);
    EXPECT_EQ(still.layout.bytes_of(Span::Kind::Overhead), 8 + 8 + 12 + 8);

    const VirtAddr start = still.heap.start;
    const auto offsets = [&](const Link& link) { return std::pair(link.from - start, link.to - start); };
    const std::vector links = transformed(still.layout.links, offsets);
    EXPECT_THAT(links, ElementsAre(std::pair(16, 148), std::pair(152, 4), std::pair(160, 428), std::pair(432, 148)));
    EXPECT_THAT(draw_heap(still, Window::on(still.heap.size())), AllOf(HasSubstr("#3: 60"), HasSubstr("208 free")));
}

using HeapCommand = InWorkspace;

TEST_F(HeapCommand, UsesItsOwnHeadersAndTheInstructorsWeights) {
    workspace.write("mm.c", "\xef\xbb\xbf" + read_file(guest("faulty.c"), 1 << 20));
    workspace.write("mm.h", "#error the handout's header");
    workspace.write("t.rep", "100 1 1 1 a 0 8");
    const SubprocessResult result =
        workspace.cutaway({"heap", "--weights", "80,20", "--utilisation=0.25,0.75", "t.rep"});
    EXPECT_EQ(result.status, 0) << result.errors;
    EXPECT_THAT(result.output, AllOf(HasSubstr("50.0%"), HasSubstr("40.0 (utilisation)")));
}

TEST_F(HeapCommand, PassesOnWhatTheCompilerAndTheAllocatorSay) {
    workspace.write("my \"mm\".c", "\nint mm_init(void) { return x; }");
    const SubprocessResult broken = workspace.cutaway({"heap", "-a", "my \"mm\".c"});
    EXPECT_EQ(broken.status, 2);
    EXPECT_THAT(broken.errors, HasSubstr("my \"mm\".c:2:"));

    const SubprocessResult failed =
        workspace.cutaway({"heap", "-a", guest("faulty.c"), "--cflags=-DASSERT", "--json=-", "merging"});
    EXPECT_EQ(failed.status, 1);
    EXPECT_THAT(failed.errors, HasSubstr("freeing"));
    EXPECT_THAT(failed.output, AllOf(HasSubstr("\"crash\""), Not(HasSubstr("freeing"))));
}

TEST_F(HeapCommand, RecordsEveryCallHoweverTheProgramIsLinked) {
    for (const char* flag : {"-m64", "-m32", "-static"}) {
        const std::string program = workspace.build(guest("client.c"), {flag});
        EXPECT_EQ(workspace.cutaway({"heap", "record", "-o", "t.rep", program}).status, 0);
        const Trace trace = parse_trace(workspace.read("t.rep"), "t.rep");
        std::string calls;
        for (const Request& request : std::span(trace.requests).last(16)) {
            calls += static_cast<char>(request.kind) + (request.size != 0 ? std::to_string(request.size) : "");
        }
        EXPECT_EQ(calls, "a100a12a200r5000fffffffffffa300") << flag;
    }
}

TEST_F(HeapCommand, ProfilesThePeakByLine) {
    const std::string report = Workspace().cutaway({"heap", "--program", guest("client.c")}).errors;
    EXPECT_THAT(report, HasSubstr("The peak was 6,012 bytes"));
    for (const auto& [bytes, mark] : {std::pair{"5,000", "table"}, {"1,000", "small"}, {" 12", "copy"}}) {
        EXPECT_THAT(report, testing::ContainsRegex(bytes + (" [^\n]*" + line_marked("client.c", mark))));
    }
    EXPECT_THAT(report, HasSubstr("at the end: 312."));
}

TEST_F(HeapCommand, TellsOfACrashThatLeadsToAHang) {
    workspace.write("stuck.c", "#include <unistd.h>\nint main(void) { return fork() ? pause() : *(volatile int *)0; }");
    const std::string report = workspace.cutaway({"heap", "--program", "stuck.c"}).errors;
    EXPECT_THAT(report, HasSubstr("crash["));
    EXPECT_THAT(report, HasSubstr("hang["));
}

TEST(HeapExamples, DrawWhatTheySay) {
    const Workspace workspace;
    const auto run = [&](const std::string& name) {
        return workspace.cutaway({"run", "-q", project_file("examples/heap") / name, "pictures.svg"}).output;
    };
    EXPECT_THAT(run("handles.c"), HasSubstr("[B------[D------[F------[H------[X-"));
    EXPECT_THAT(run("collector.c"), HasSubstr("[B------[X------------..[C------........[G-"));
    EXPECT_THAT(workspace.read("pictures.svg"), testing::EndsWith("</svg>\n"));
}

}  // namespace
}  // namespace cutaway::heap
