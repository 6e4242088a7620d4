#include "explore/single_runs.h"

#include "explore/in_process.h"
#include "explore/route.h"
#include "support/project.h"

namespace cutaway::explore {
namespace {

// The outputs of the random schedules alone, each with its schedule.
std::map<std::string, std::string> sample_outputs(const Setup& setup, size_t jobs) {
    SearchOptions options;
    options.bounds.seconds = 0;
    options.rules.holds_stores = true;
    options.is_race = [](const State&, const Conflict&) { return false; };
    std::deque<Runner> runners;
    std::vector<Mover> movers;
    while (movers.size() < jobs) {
        movers.emplace_back(runners.emplace_back(setup), [] { return false; });
    }
    const Prefix prefix = run_prefix(movers[0]);
    WorkerPool pool(jobs);
    Watchdog watchdog(options.bounds, {});
    Findings findings(options);
    EXPECT_GT(run_random_schedules({prefix, movers, pool, watchdog}, options,
                                   {.memory_model = MemoryModel::TotalStoreOrder}, findings, 1024),
              0);

    std::map<std::string, std::string> outputs;
    for (const Discovery& found : findings.discoveries) {
        const std::optional<Route> route = plot_route(prefix.root, found.moves, *found.knowledge, movers[0], watchdog);
        if (found.kind == Discovery::Kind::Output) outputs[route->end.printed.text()] = to_text(route->schedule);
    }
    return outputs;
}

TEST(RandomSchedules, FindWhatNeedsAPreemptionOrABufferOnAnyNumberOfCores) {
    const Workspace workspace;
    const explore::Setup setup = setup_for(workspace.build(project_file("examples/store_buffer.c")));
    const std::map<std::string, std::string> outputs = sample_outputs(setup, 1);
    EXPECT_EQ(outputs.size(), 3);
    for (const auto& [printed, schedule] : outputs) {
        EXPECT_EQ(replay(setup, schedule), printed);
    }
    EXPECT_EQ(sample_outputs(setup, 2), outputs);
}

}  // namespace
}  // namespace cutaway::explore
