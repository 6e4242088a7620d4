#include "explore/in_process.h"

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

}  // namespace cutaway::explore
