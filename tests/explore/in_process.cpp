#include "explore/in_process.h"

#include <gtest/gtest.h>

#include "base/lists.h"
#include "host/real_host.h"
#include "support/project.h"

namespace cutaway::explore {

Setup setup_for(const std::string& program) {
    return {.launch = {.path = program, .arguments = {program}, .folder = "/"}, .connect = [] {
                return std::make_shared<RealHost>(RealHostOptions{-1, -1, -1, false});
            }};
}

std::string replay(const Setup& setup, const std::string& schedule, u64 burst) {
    constexpr u64 most_instructions = 10'000'000;
    MachineOptions options = setup.machine;
    Launch launch = setup.launch;
    options.kernel.turns = resolve(parse_schedule(schedule), setup);
    prepare_for_schedules(options, launch);
    std::string printed;
    Runner runner(setup);
    runner.on_print = [&](std::string_view bytes) { printed += bytes; };
    Observer nobody;
    Machine machine(options, launch, runner.host());
    Outcome outcome = Outcome::Budget;
    while (outcome == Outcome::Budget && machine.hardware().instructions < most_instructions) {
        outcome = machine.run(runner.engine({}), runner.host(), nobody, burst);
    }
    EXPECT_EQ(outcome, Outcome::Ended);
    return printed;
}

std::set<std::string> outputs_in(const Exploration& result) {
    std::set<std::string> outputs;
    for (const Ending& ending : result.outputs) {
        outputs.insert(ending.witness.printed);
    }
    return outputs;
}

Reductions expect_same_without_reductions(const Setup& setup, ExploreOptions options) {
    options.bounds.seconds = 0;
    options.jobs = 1;
    options.memory_model = MemoryModel::SequentialConsistency;
    const Exploration result = explore(setup, options);
    options.makes_early_calls = false;
    const Exploration wanted = explore(setup, options);

    const auto statuses_in = [](const Exploration& exploration) {
        return transformed(exploration.exits, [](const Ending& ending) { return ending.exit.as_shell_reports(); });
    };
    EXPECT_TRUE(result.is_complete());
    EXPECT_EQ(outputs_in(result), outputs_in(wanted));
    EXPECT_EQ(statuses_in(result), statuses_in(wanted));
    EXPECT_EQ(result.hangs.empty(), wanted.hangs.empty());
    EXPECT_EQ(result.races.empty(), wanted.races.empty());
    for (size_t index = 0; index < result.outputs.size(); index += 1 + result.outputs.size() / 3) {
        const Witness& witness = result.outputs[index].witness;
        EXPECT_EQ(replay(setup, witness.schedule), witness.printed) << witness.schedule;
    }
    return {wanted.states - std::min(result.states, wanted.states), result.has_used_symmetry};
}

}  // namespace cutaway::explore
