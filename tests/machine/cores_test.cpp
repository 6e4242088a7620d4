// Several cores change how threads interleave, and nothing else about a machine.
#include "machine/guest_run.h"
#include "machine/machine_file.h"

namespace cutaway::test {
namespace {

MachineOptions on_cores(u32 cores, u64 seed = 0) {
    return {.cores = cores,
            .hierarchy = load_machine_file(std::string(default_machine)).hierarchy,
            .kernel = {.seed = seed}};
}

// Small caches evict often, so that snoops meet every state.
MachineOptions random_machine(Random& random) {
    MachineOptions options = on_cores(2 + random.below(4), random.below(3));
    HierarchyConfig& config = options.hierarchy;
    config.caches[L1d]->size >>= random.below(5);
    config.caches[L2]->size >>= random.below(5);
    config.caches[L3]->size >>= random.below(8);
    switch (random.below(8)) {
    case 0: config.caches[L2].reset(); break;
    case 1: config.caches[L3].reset(); break;
    case 2: config.tlbs = {}; break;
    case 3: config.caches[L1d]->write_back = false; break;
    case 4: config.caches[L1d]->line = config.caches[L2]->line = 32; break;
    case 5: config.caches[L1d]->replacement = config.caches[L2]->replacement = Replacement::Fifo; break;
    case 6: config.classify_misses = true; break;
    default: config.walks_use_caches = true;
    }
    return options;
}

struct VerdictLog : Observer {
    void on_sharing(const SharingMiss& miss) override { misses.push_back(miss); }

    std::vector<SharingMiss> misses;
};

void expect_same_run(const Machine& first, const Machine& second) {
    EXPECT_EQ(first.hardware().totals(), second.hardware().totals());
    EXPECT_EQ(elapsed_cycles(first.kernel()), elapsed_cycles(second.kernel()));
    EXPECT_EQ(uptime(first.kernel()), uptime(second.kernel()));
    EXPECT_TRUE(first.hardware().bus == second.hardware().bus);
    EXPECT_TRUE(first.hardware().hierarchy == second.hardware().hierarchy);
    EXPECT_TRUE(first.hardware().ram == second.hardware().ram);
}

class Cores : public InWorkspace {
protected:
    std::string program = workspace.build(project_file("tests/machine/guests/cores.c"), {"-O2"});
};

TEST_F(Cores, AProgramWithoutRacesPrintsWhatItDoesOnLinux) {
    const std::string expected = workspace.run({program}).output;
    ASSERT_THAT(expected, HasSubstr("affinity 0 -1"));
    for (const u32 cores : {1, 2, 4, 64}) {
        EXPECT_EQ(GuestRun(workspace, {program}, on_cores(cores, cores / 4)).finish(), expected) << cores;
        EXPECT_EQ(GuestRun(workspace, {program}, without_caches(on_cores(cores))).finish(), expected) << cores;
    }
    const std::string narrow = workspace.build(project_file("tests/machine/guests/cores.c"), {"-m32"});
    EXPECT_EQ(GuestRun(workspace, {narrow}, on_cores(40)).finish(), expected);
}

TEST_F(Cores, TheAcceleratorChangesNoFigureAndNoVerdict) {
    for (u64 seed = 0; seed < 14; seed++) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const MachineOptions options = seed == 0 ? on_cores(4) : random_machine(random);
        GuestRun plain(workspace, {program}, options);
        GuestRun compiled(workspace, {program}, options);
        Engine interpreter({.compiles = false});
        Engine compiler({.accelerator = {.compile_threshold = 2, .optimize_threshold = 200}});
        VerdictLog expected;
        VerdictLog found;
        ASSERT_EQ(plain.machine.run(interpreter, plain.host, expected), Outcome::Ended);
        ASSERT_EQ(compiled.machine.run(compiler, compiled.host, found), Outcome::Ended);
        expect_same_run(compiled.machine, plain.machine);
        EXPECT_GT(expected.misses.size(), 100);
        EXPECT_TRUE(found.misses == expected.misses);
    }
}

TEST_F(Cores, StoppingAndCopyingAnywhereChangeNothing) {
    GuestRun whole(workspace, {program}, on_cores(4));
    GuestRun cut(workspace, {program}, on_cores(4));
    Random random(1);
    while (cut.run(random.below(u64{1} << random.below(18))) == Outcome::Budget) {
        if (random.one_in(20)) cut.machine = Machine(cut.machine);
    }
    EXPECT_EQ(cut.host.output, whole.finish());
    expect_same_run(cut.machine, whole.machine);
}

TEST_F(Cores, PacedByInstructionsTheyRunAsTheyDoWithoutCaches) {
    MachineOptions options = on_cores(4);
    options.kernel.pace = CorePace::Instructions;
    GuestRun modelled(workspace, {program}, options);
    GuestRun fast(workspace, {program}, without_caches(on_cores(4)));
    EXPECT_EQ(modelled.finish(), fast.finish());
    EXPECT_EQ(modelled.machine.hardware().instructions, fast.machine.hardware().instructions);
    EXPECT_TRUE(modelled.machine.hardware().ram == fast.machine.hardware().ram);
}

TEST_F(Cores, OneUnlockedInstructionLosesUpdatesOnlyOnSeveral) {
    EXPECT_EQ(GuestRun(workspace, {program, "unlocked"}, on_cores(1)).finish(), "12000\n");
    const int count = std::stoi(GuestRun(workspace, {program, "unlocked"}, on_cores(2)).finish());
    EXPECT_LT(count, 11000);
    EXPECT_GT(count, 1);
}

TEST_F(Cores, ProcessesThatRunOneAfterAnotherKeepTheFiguresOfOneCore) {
    const Words command = {"/bin/sh", "-c", "(exec /bin/true); (exec /bin/echo one); :"};
    GuestRun one(workspace, command, on_cores(1));
    GuestRun four(workspace, command, on_cores(4));
    EXPECT_EQ(four.finish(), one.finish());
    EXPECT_EQ(four.machine.hardware().totals(), one.machine.hardware().totals());
    EXPECT_EQ(elapsed_cycles(four.machine.kernel()), one.machine.hardware().totals().cycles());
}

}  // namespace
}  // namespace cutaway::test
