// Races and lock orders, as a user of `cutaway check` gets them. In guests/check/racing and relaxed, the comment "RACE"
// marks the lines of the two accesses, and each "SAYS: text" is something that the report must say. The marks are
// model-labelled, and ThreadSanitizer is asked for its opinion of them.
#include "host/real_host.h"
#include "lenses/check/checked_history.h"
#include "lenses/check_test.h"

namespace cutaway {
namespace {

struct Build {
    std::string name;
    std::string flags;
    std::string way;  // "binary", or the compiler that Cutaway is to give the source to

    bool uses_openmp() const { return name.find("openmp") != std::string::npos; }

    friend std::ostream& operator<<(std::ostream& stream, const Build& one) {
        return stream << one.way << ' ' << one.name << ' ' << one.flags;
    }
};

// clang has another runtime for OpenMP.
std::vector<Build> builds_of(const std::string& folder, const std::vector<std::pair<std::string, std::string>>& ways) {
    std::vector<Build> builds;
    for (const auto& entry : fs::directory_iterator(guest(folder))) {
        for (const auto& [way, flags] : ways) {
            const Build build = {folder + '/' + entry.path().filename().string(), flags, way};
            if (way != "clang" || !build.uses_openmp()) builds.push_back(build);
        }
    }
    std::ranges::stable_sort(builds, {}, &Build::name);
    return builds;
}

std::string name_build(const testing::TestParamInfo<Build>& info) {
    const std::string name = fs::path(info.param.name).stem().string() + '_' + info.param.way + info.param.flags;
    return std::regex_replace(name, std::regex("[^a-zA-Z0-9]"), "_");
}

class ThreadedGuest : public CheckTest, public testing::WithParamInterface<Build> {
protected:
    std::string build_guest() const {
        const Build& one = GetParam();
        return build(one.name, split_words(one.flags + (one.uses_openmp() ? " -fopenmp" : "")));
    }

    int check_guest() {
        const Build& one = GetParam();
        if (one.way == "binary") return check({build_guest()});
        return check_source(one.name, {one.flags, one.uses_openmp() ? "--cflags=-fopenmp" : ""}, one.way);
    }

    void expect_marked_race() {
        const std::string source = source_of(GetParam().name);
        std::set<size_t> marked;
        for (size_t number = 1; const std::string_view line : split_lines(source)) {
            constexpr std::string_view says = "// SAYS: ";
            if (line.ends_with("// RACE")) marked.insert(number);
            if (line.starts_with(says)) {
                EXPECT_THAT(text, HasSubstr(std::string(line.substr(says.size()))));
            }
            number++;
        }
        ASSERT_EQ(kinds(), Words{"data-race"}) << text;
        const Json& race = findings[0];
        EXPECT_EQ((std::set<size_t>{race["line"], race["related"][0]["line"]}), marked) << text;
    }
};

class RacingProgram : public ThreadedGuest {};
class OptimisedRace : public ThreadedGuest {};
class OrderedProgram : public ThreadedGuest {};
class RelaxedBinary : public ThreadedGuest {};

TEST_P(RacingProgram, GetsOneRaceBetweenItsLines) {
    EXPECT_EQ(check_guest(), 1);
    expect_marked_race();
}

TEST_P(OptimisedRace, IsStillFound) {
    EXPECT_EQ(check_guest(), 1);
    EXPECT_THAT(kinds(), AllOf(Not(IsEmpty()), testing::Each("data-race"))) << text;
}

TEST_P(OrderedProgram, GetsNoReportAndRunsAsOnLinux) {
    EXPECT_EQ(check_guest(), 0) << text;
    EXPECT_EQ(report["warnings"], Json::array()) << text;
    EXPECT_THAT(gaps(), Not(Contains("races")));
    EXPECT_THAT(text, HasSubstr("No data race was found in this run."));
    EXPECT_EQ(contains(gaps(), "atomics"), GetParam().way == "binary");
    EXPECT_EQ(output, workspace.run({build_guest()}).output);
}

TEST_P(RelaxedBinary, GetsNoRaceButIsToldWhatWasAssumed) {
    EXPECT_EQ(check_guest(), 0) << text;
    EXPECT_THAT(text, HasSubstr("assumed to acquire and release"));
}

INSTANTIATE_TEST_SUITE_P(Races, RacingProgram,
                         testing::ValuesIn(builds_of("racing",
                                                     {{"gcc", ""}, {"binary", "-m32"}, {"binary", "-static"}})),
                         name_build);
INSTANTIATE_TEST_SUITE_P(Relaxed, RacingProgram,
                         testing::ValuesIn(builds_of("relaxed", {{"gcc", ""}, {"gcc", "--m32 -O2"}, {"clang", ""}})),
                         name_build);
INSTANTIATE_TEST_SUITE_P(Races, OptimisedRace, testing::ValuesIn(builds_of("racing", {{"binary", "-O3 -s"}})),
                         name_build);
INSTANTIATE_TEST_SUITE_P(
    Races, OrderedProgram,
    testing::ValuesIn(builds_of(
        "ordered", {{"gcc", ""}, {"clang", "-O2"}, {"binary", "-O2"}, {"binary", "-m32"}, {"binary", "-static"}})),
    name_build);
INSTANTIATE_TEST_SUITE_P(Races, RelaxedBinary, testing::ValuesIn(builds_of("relaxed", {{"binary", "-O2"}})),
                         name_build);

class Races : public CheckTest {
protected:
    const std::string racy = "racing/counter_under_two_locks.c";
};

// These are programs that it understands: it knows neither libgomp, nor fences, nor flockfile. Its threads are real
// ones, and it can miss two accesses that come at the same instant, so it gets several runs.
TEST_F(Races, ThreadSanitizerAgreesWithTheMarks) {
    const std::string trivial = workspace.build(workspace.write("empty.c", "int main() {}"), {"-fsanitize=thread"});
    if (workspace.run({"setarch", "-R", trivial}).status != 0) GTEST_SKIP() << "ThreadSanitizer does not run here";
    for (const std::string name :
         {"racing/address_of_loop_counter.c", "racing/counter_under_two_locks.c", "racing/freed_before_the_join.c",
          "racing/printf_orders_nothing.c", "relaxed/flag_of_cpp.cpp", "ordered/conditions_and_cancellation.c",
          "ordered/detached_threads_reuse_memory.c"}) {
        const std::string program = build(name, {"-fsanitize=thread"});
        const bool is_racy = !name.starts_with("ordered/");
        std::string errors;
        for (int run = 0; run < (is_racy ? 20 : 1) && errors.empty(); run++) {
            errors = workspace.run({"setarch", "-R", program}).errors;
        }
        EXPECT_EQ(errors.find("ThreadSanitizer: data race") != std::string::npos, is_racy) << name << errors;
    }
}

TEST_F(Races, TheLibraryWritesForItsCaller) {
    const std::string name = "library_writes.c";
    const std::string source = source_of(name);
    std::set<size_t> marked;
    for (size_t number = 1; const std::string_view line : split_lines(source)) {
        if (line.ends_with("// RACE")) marked.insert(number);
        number++;
    }
    for (const std::string flag : {"-O0", "-m32", "-static"}) {
        const std::string program = build(name, {flag});
        EXPECT_EQ(check({program, "locked"}), 0) << flag << text;
        EXPECT_EQ(check({program}), 1) << flag;
        std::set<size_t> found;
        for (const Json& race : findings) {
            found.insert(race["line"].get<size_t>());
        }
        EXPECT_EQ(found, marked) << flag;
    }
}

TEST_F(Races, TheCppLibrarysOwnAreNotThePrograms) {
    EXPECT_EQ(check({build("ordered/tables_of_the_locale.cpp", {"-O2", "-s"})}), 0) << text;
    workspace.write("latest.cpp", R"(#include <memory>
        #include <atomic>
        #include <thread>
        std::atomic<std::shared_ptr<int>> latest;
        void replace() { latest.store(std::make_shared<int>(1)); latest.load(); }
        int main() { std::jthread one(replace), two(replace); })");
    EXPECT_EQ(check({"-std=c++20", "latest.cpp"}), 0) << text;
}

TEST_F(Races, AScheduleThatNamesInstructionsDoesNotAskForTheSources) {
    const std::string source = workspace.write("twice.c", R"(#include <pthread.h>
        #include <stdatomic.h>
        atomic_int count;
        void *add(void *unused) { atomic_store(&count, atomic_load(&count) + 1); return 0; }
        int main(void) {
            pthread_t other;
            pthread_create(&other, 0, add, 0);
            add(0);
            pthread_join(other, 0);
            return count;
        })");
    const std::string outcomes = workspace.cutaway({"explore", "--json", "-", source}).output;
    std::smatch schedule;
    ASSERT_TRUE(std::regex_search(outcomes, schedule, std::regex(R"(atomics,[^" ]*@[^" ]*)"))) << outcomes;
    check({"--schedule", schedule.str(), source});
    EXPECT_THAT(text, AllOf(HasSubstr("Check it without --schedule too."), Not(HasSubstr("the source files"))));
}

// `view --finding` goes there by this count.
TEST_F(Races, ARaceInASystemCallIsDatedByTheInstructionsOfAllCores) {
    const std::string source = workspace.write("late.c", R"(#include <pthread.h>
        #include <sys/uio.h>
        #include <unistd.h>
        int ends[2];
        char outbox[8];
        void work(void) { for (volatile int i = 0; i < 500000; i++); }
        void *send_out(void *unused) { work(); writev(ends[1], &(struct iovec){outbox, 4}, 1); return 0; }
        int main(void) {
            pthread_t one;
            pipe(ends);
            pthread_create(&one, 0, send_out, 0);
            outbox[0] = 1;
            work();
            pthread_join(one, 0);
        })");
    EXPECT_EQ(check({source}), 1);
    ASSERT_EQ(kinds(), Words{"data-race"}) << text;
    EXPECT_GT(findings[0]["instructions"].get<u64>(), report["instructions"].get<u64>() / 10 * 8);
}

TEST_F(Races, ACycleOfLocksIsAWarningOnlyIfItCouldDeadlock) {
    const std::string program = build("lock_orders.c");
    const std::vector<std::pair<std::string, bool>> cases = {
        {"ab ba", true},    {"ab bc ca", true},   {"ab ab", false},      {"ab,ba", false}, {"ab,ba ab", true},
        {"gab gba", false}, {"gab gba ba", true}, {"gab gbc ca", false}, {"ab bA", false}, {"Ab ba", true},
        {"wab wba", false}, {"rab rba", true},    {"ar ra", false},      {"aw ra", true},
    };
    for (const auto& [threads, is_risky] : cases) {
        Words words = split_words(threads);
        words.insert(words.begin(), program);
        EXPECT_EQ(check(words), 0) << threads;
        EXPECT_EQ(report["warnings"].size(), is_risky ? 1 : 0) << threads << text;
    }
    EXPECT_EQ(check({"--quiet", program, "ab", "ba"}), 0);
    EXPECT_THAT(text, AllOf(HasSubstr("warning[lock-order]"), HasSubstr("'second' -> 'first' -> 'second'"),
                            HasSubstr("thread 11 took 'second' while it held 'first'")));
    EXPECT_EQ(report["warnings"][0]["related"].size(), 3);
}

TEST_F(Races, GoIntoSarifAndTheLogOfValgrind) {
    const std::string program = build(racy);
    EXPECT_EQ(check({"--sarif", "out.sarif", program}), 1);
    const Json result = Json::parse(workspace.read("out.sarif"))["runs"][0]["results"][0];
    EXPECT_EQ(result["ruleId"], "data-race");
    EXPECT_EQ(result["stacks"].size(), 2);

    fs::create_symlink(cutaway_binary(), workspace.path() / "valgrind");
    const SubprocessResult logged = workspace.run({"./valgrind", "--error-exitcode=9", program});
    EXPECT_EQ(logged.status, 9);
    EXPECT_THAT(logged.errors, AllOf(HasSubstr("Possible data race during"), HasSubstr("1 errors from 1 contexts")));
}

TEST_F(Races, ASuppressionMayDescribeEitherAccess) {
    const std::string program = build("racing/freed_before_the_join.c");
    EXPECT_EQ(check({"--write-suppressions", "written.supp", program}), 1);
    EXPECT_THAT(workspace.read("written.supp"), HasSubstr("Cutaway:data-race"));
    EXPECT_EQ(check({"--suppressions", "written.supp", program}), 0) << text;
    EXPECT_EQ(report["suppressed"], 1);
    for (const auto& [lines, status] : std::map<std::string, int>{{"Helgrind:Race\nfun:fill", 0},
                                                                  {"Cutaway:data-race\nobj:*", 0},
                                                                  {"Cutaway:data-race\nfun:other", 1},
                                                                  {"Memcheck:Addr4\nfun:fill", 1}}) {
        workspace.write("own.supp", "{\nname\n" + lines + "\n}\n");
        EXPECT_EQ(check({"--suppressions", "own.supp", program}), status) << lines;
    }
}

TEST_F(Races, WhatCannotBeLookedAtIsAGap) {
    EXPECT_EQ(check({build(racy, {"-static", "-s"})}), 3);
    EXPECT_THAT(gaps(), Contains("races"));
    EXPECT_EQ(check({build("correct/xor_linked_list.c")}), 0);
    EXPECT_THAT(gaps(), Not(Contains("atomics")));
    EXPECT_THAT(text, Not(HasSubstr("data race")));
}

// Store buffers are drained by the same instructions as in an ordinary build.
TEST_F(Races, TheMarksAddAndRemoveNoLockedInstruction) {
    const std::string header = project_file("presets/atomic_marks.h");
    const auto list_barriers = [&](const std::string& name, const Words& flags) {
        const std::string pattern = R"(\block |mfence|xchg +%[a-z0-9]+,.*\()";
        return workspace.shell(fmt::format("objdump -d {} | grep -E -c '{}'", build(name, flags), pattern)).output;
    };
    for (const std::string name : {"ordered/atomics_and_fences.c", "relaxed/release_sequence_cut.c"}) {
        for (const std::string level : {"-O0", "-O2"}) {
            const std::string plain = list_barriers(name, {level});
            EXPECT_EQ(list_barriers(name, {level, "-include", header}), plain) << name << level;
            EXPECT_EQ(plain == "0\n", name.starts_with("relaxed/")) << name << level;
        }
    }
}

TEST_F(Races, ASourceThatCannotTakeTheMarksKeepsItsOtherChecks) {
    workspace.write("odd.cpp", R"(int value = 2147483647;
        decltype(__atomic_load_n(&value, __ATOMIC_RELAXED)) other;
        int main(int count, char**) { other = value + count; })");
    EXPECT_EQ(check({"odd.cpp"}), 1);
    EXPECT_EQ(kinds(), Words{"undefined-arithmetic"});
}

TEST_F(Races, AreFoundAgainAfterARewind) {
    const std::string program = build("racing/halves_overlap_by_one.c");
    RealHost host({.input = -1, .output = -1, .catches_signals = false});
    History history({}, launch_as_user(program, {program}), host);
    Inspector inspector(history.machine(), history.host());
    check::CheckedHistory checked(history, inspector);

    const std::optional<Moment> moment = checked.run_to_finding(1);
    ASSERT_TRUE(moment);
    const Diagnostic race = checked.findings()[0].finding.diagnostic;
    for (const Moment goal : {Moment{10}, *moment - 1000, *moment / 2, *moment}) {
        history.seek(goal);
    }
    EXPECT_EQ(view_thread(inspector.kernel(), race.thread).registers.rip, race.backtrace.frames[0].address);
    EXPECT_FALSE(checked.run_to_finding(2));
}

}  // namespace
}  // namespace cutaway
