// The race detector against the definition of happens-before, on seeded random traces. The reference has no clocks:
// each event keeps the set of all the events before it.
#include <bitset>

#include "lenses/races/instrument/atomic_marks.h"
#include "lenses/races/model/detector.h"
#include "lenses/races/race_lens.h"
#include "machine/guest_run.h"
#include "machine/lens_set.h"

namespace cutaway::races {
namespace {

constexpr unsigned thread_total = 3;
constexpr unsigned semaphore_total = 2;
constexpr size_t trace_length = 400;

// The cells are so far apart that some share a chunk, and some lie across two.
constexpr unsigned cell_total = 24;
constexpr u64 cell_size = 48;
constexpr u64 cell_stride = chunk_size / 2;
constexpr u64 first_cell = cell_stride - cell_size / 2;

struct TraceEvent {
    enum class Kind : u8 { Read, Write, Release, Acquire };

    Kind kind = Kind::Read;
    unsigned thread = 0;
    u64 offset = 0;  // or the semaphore
    u64 size = 0;

    bool is_access() const { return kind == Kind::Read || kind == Kind::Write; }
};

using Trace = std::vector<TraceEvent>;
using Cells = std::set<u64>;

u64 cell_of(u64 offset) {
    return (offset - first_cell) / cell_stride;
}

// A thread runs for a while, and often repeats an access, so that the detector's shortcuts are taken.
Trace random_trace(u64 seed) {
    using enum TraceEvent::Kind;
    Random random(seed);
    Trace trace;
    TraceEvent access;
    unsigned thread = 0;
    while (trace.size() < trace_length) {
        if (random.one_in(6)) thread = random.below(thread_total);
        if (random.one_in(3)) {
            trace.push_back({random.one_in(2) ? Release : Acquire, thread, random.below(semaphore_total)});
            continue;
        }
        if (access.size == 0 || !random.one_in(3)) {
            const u64 cell = access.size != 0 && random.one_in(2) ? cell_of(access.offset) : random.below(cell_total);
            access.size = random.pick(std::array<u64, 7>{1, 2, 4, 8, 8, 16, 11});
            const u64 within = random.below(cell_size - access.size);
            access.offset = first_cell + cell * cell_stride + (random.one_in(4) ? within : within / 8 * 8);
            access.kind = random.one_in(3) ? Write : Read;
            access.thread = thread;
        }
        trace.push_back(access);
    }
    return trace;
}

// The pairs of events that race, the earlier one first.
std::set<std::pair<size_t, size_t>> races_by_definition(const Trace& trace) {
    using enum TraceEvent::Kind;
    std::vector<std::bitset<trace_length>> before(trace.size());
    std::set<std::pair<size_t, size_t>> races;
    for (size_t later = 0; later < trace.size(); later++) {
        const TraceEvent& second = trace[later];
        for (size_t earlier = 0; earlier < later; earlier++) {
            const TraceEvent& first = trace[earlier];
            const bool hands_over = first.kind == Release && second.kind == Acquire && first.offset == second.offset;
            if (first.thread == second.thread || hands_over) (before[later] |= before[earlier]).set(earlier);
        }
        for (size_t earlier = 0; earlier < later && second.is_access(); earlier++) {
            const TraceEvent& first = trace[earlier];
            const bool overlap =
                first.offset < second.offset + second.size && second.offset < first.offset + first.size;
            const bool one_writes = first.kind == Write || second.kind == Write;
            if (first.is_access() && overlap && one_writes && !before[later][earlier]) races.emplace(earlier, later);
        }
    }
    return races;
}

Cells racy_cells(const Trace& trace) {
    Cells cells;
    for (const auto& [earlier, later] : races_by_definition(trace)) {
        cells.insert(cell_of(trace[later].offset));
    }
    return cells;
}

// An event's place is its position in the trace.
struct TraceRun {
    TraceRun() {
        const ThreadIndex first = detector.start_thread(std::nullopt);
        for (unsigned thread = 1; thread < thread_total; thread++) {
            detector.start_thread(first);
        }
    }

    void take(const Trace& trace, size_t first, size_t end) {
        using enum TraceEvent::Kind;
        for (size_t position = first; position < end; position++) {
            const auto& [kind, thread, offset, size] = trace[position];
            std::vector<Conflict> conflicts;
            if (kind == Release) detector.release(thread, semaphores[offset]);
            if (kind == Acquire) detector.acquire(thread, semaphores[offset]);
            if (trace[position].is_access()) {
                const MemoryUse use = {VirtAddr(offset), size, kind == Write ? AccessKind::Write : AccessKind::Read};
                detector.access(thread, {.site = static_cast<SiteId>(position)}, use, conflicts);
            }
            for (const Conflict& conflict : conflicts) {
                found.emplace(static_cast<size_t>(place_in(conflict.stamp).site), position);
            }
        }
    }

    Detector detector;
    std::array<VectorClock, semaphore_total> semaphores;
    std::set<std::pair<size_t, size_t>> found;
};

TEST(RaceModel, FindsOnlyRacesAndSomeInEachRacyCell) {
    for (u64 seed = 0; seed < 60; seed++) {
        const Trace trace = random_trace(seed);
        TraceRun run;
        run.take(trace, 0, trace.size());
        EXPECT_THAT(run.found, testing::IsSubsetOf(races_by_definition(trace))) << seed;
        Cells cells;
        for (const auto& [earlier, later] : run.found) {
            cells.insert(cell_of(trace[later].offset));
        }
        EXPECT_EQ(cells, racy_cells(trace)) << seed;
    }
}

TEST(RaceModel, ACopyIsNotDisturbedByWhatTheOriginalDoesNext) {
    for (u64 seed = 0; seed < 10; seed++) {
        const Trace trace = random_trace(seed);
        TraceRun whole;
        whole.take(trace, 0, trace.size());

        TraceRun original;
        original.take(trace, 0, trace.size() / 2);
        original.detector.history().prepare_to_copy();
        TraceRun copy = original;
        original.take(random_trace(seed + 100), 0, trace.size());
        copy.take(trace, trace.size() / 2, trace.size());
        EXPECT_EQ(copy.found, whole.found) << seed;
    }
}

TEST(RaceModel, AThreadTakesOverTheIndexOnlyOfOneWhoseLifeItKnows) {
    Detector detector;
    const ThreadIndex parent = detector.start_thread(std::nullopt);
    const ThreadIndex first = detector.start_thread(parent);
    VectorClock last_words;
    detector.publish(first, last_words);
    detector.end_thread(first);
    EXPECT_NE(detector.start_thread(parent), first);
    detector.acquire(parent, last_words);
    EXPECT_EQ(detector.start_thread(parent), first);
    EXPECT_FALSE(detector.has_forgotten());

    for (int count = 0; count < 200; count++) {
        detector.end_thread(detector.start_thread(parent));
    }
    EXPECT_LT(detector.index_count(), 100);
    EXPECT_TRUE(detector.has_forgotten());
}

std::string statement_for(const TraceEvent& event) {
    using enum TraceEvent::Kind;
    if (event.kind == Release) return fmt::format("sem_post(&semaphores[{}]);", event.offset);
    if (event.kind == Acquire) return fmt::format("sem_wait(&semaphores[{}]);", event.offset);
    if (!std::has_single_bit(event.size)) {
        return event.kind == Write ? fmt::format("memset(memory + {}, 0, odd_size);", event.offset)
                                   : fmt::format("memcpy(own, memory + {}, odd_size);", event.offset);
    }
    const std::string place = fmt::format("*(volatile bytes{} *)(memory + {})", event.size, event.offset);
    return event.kind == Write ? fmt::format("{} = (bytes{}){{0}};", place, event.size)
                               : fmt::format("{{ volatile bytes{} seen = {}; }}", event.size, place);
}

// The threads take turns by a relaxed counter, which fixes the order of the events and yet orders nothing.
std::string program_for(const Trace& trace) {
    std::string text = R"(#include <pthread.h>
        #include <sched.h>
        #include <semaphore.h>
        #include <string.h>
        typedef char bytes1; typedef short bytes2; typedef int bytes4; typedef long long bytes8;
        typedef int bytes16 __attribute__((vector_size(16), aligned(1)));
        _Alignas(4096) char memory[1 << 16];
        sem_t semaphores[2];
        int turn, odd_size = 11;
        void await(int own) { while (__atomic_load_n(&turn, __ATOMIC_RELAXED) != own) sched_yield(); }
        void pass(void) { __atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED); }
    )";
    for (unsigned thread = 0; thread < thread_total; thread++) {
        text += fmt::format("void *work{}(void *unused) {{ char own[16];\n", thread);
        for (size_t position = 0; position < trace.size(); position++) {
            if (trace[position].thread != thread) continue;
            text += fmt::format("await({}); {} pass();\n", position, statement_for(trace[position]));
        }
        text += "return unused; }\n";
    }
    return text + R"(int main(void) {
        pthread_t one, two;
        sem_init(&semaphores[0], 0, 1000), sem_init(&semaphores[1], 0, 1000);
        pthread_create(&one, 0, work1, 0), pthread_create(&two, 0, work2, 0);
        work0(0), pthread_join(one, 0), pthread_join(two, 0);
    })";
}

struct LensRun {
    LensRun(const Workspace& workspace, const std::string& source) {
        const Program program = prepare_program({source}, {.flags = {"-w"}, .compile = compile_with_atomic_marks});
        test::GuestRun guest(workspace, {program.path});
        Inspector inspector(guest.machine, guest.host);
        RaceLens lens(inspector);
        LensSet lenses(guest.machine);
        lenses.add(lens);
        Engine engine;
        EXPECT_EQ(guest.machine.run(engine, guest.host, lenses), Outcome::Ended);
        EXPECT_THAT(lens.gaps(), IsEmpty());
        races = lens.races();
    }

    std::vector<Race> races;
};

TEST(RaceLensAlone, FindsTheRacyCellsOfARandomProgram) {
    const Workspace workspace;
    for (u64 seed = 0; seed < 4; seed++) {
        const Trace trace = random_trace(seed);
        Cells cells;
        for (const Race& race : LensRun(workspace, workspace.write("trace.c", program_for(trace))).races) {
            ASSERT_THAT(race.variable.name, testing::StartsWith("memory["));
            cells.insert(cell_of(std::stoul(race.variable.name.substr(std::strlen("memory[")))));
        }
        EXPECT_EQ(cells, racy_cells(trace)) << seed;
        EXPECT_THAT(cells.size(), AllOf(testing::Gt(0), testing::Lt(cell_total))) << seed;
    }
}

TEST(RaceLensAlone, KnowsTheHeapByItself) {
    const Workspace workspace;
    const LensRun run(workspace, project_file("tests/lenses/guests/check/racing/freed_before_the_join.c"));
    ASSERT_EQ(run.races.size(), 1);
    EXPECT_TRUE(run.races[0].later.frees);
    EXPECT_THAT(run.races[0].diagnostic.related_places.back().frame.source.text, HasSubstr("malloc"));
    const fs::path ordered = project_file("tests/lenses/guests/check/ordered");
    for (const char* name : {"detached_threads_reuse_memory.c", "handed_over_by_the_kernel.c"}) {
        EXPECT_THAT(LensRun(workspace, ordered / name).races, IsEmpty()) << name;
    }
}

}  // namespace
}  // namespace cutaway::races
