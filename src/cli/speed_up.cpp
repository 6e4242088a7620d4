// cutaway run --cores 1,2,4,8: runs a program once on each number of cores, and draws its speed-up.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "cli/run.h"
#include "lenses/cores/speed_up_curve.h"

namespace cutaway::cli {
namespace {

// Many programs take their number of threads from an argument.
RunPlan plan_on(u32 cores, RunPlan plan) {
    plan.machine.cores = cores;
    std::ranges::replace(plan.launch.arguments, std::string("{cores}"), std::to_string(cores));
    return plan;
}

}  // namespace

int measure_speed_up(const RunPlan& plan, const std::string& json, const std::string& svg) {
    if (plan.recording || !plan.schedule.empty())
        throw Error(tr("A recording or a schedule is of one run. Give --cores one number with it."));
    SpeedUpCurve curve = {plan.program.name};
    for (const u32 cores : std::set(plan.given_cores.begin(), plan.given_cores.end())) {
        run_silently(plan_on(cores, plan), {}, [&](const RunReport& report, const SwallowedOutput& output) {
            curve.points.push_back({cores, report.elapsed_cycles(), report.cycles(), report.totals.coherence_misses,
                                    report.exit_status(), output.hash});
        });
    }
    if (json != "-") fmt::print("{}", render(curve, {Style::of(stdout), report_width()}));
    if (!svg.empty()) write_file(svg, to_svg(curve));
    if (!json.empty()) write_json(json, to_json(curve));
    return curve.first_failure();
}

}  // namespace cutaway::cli
