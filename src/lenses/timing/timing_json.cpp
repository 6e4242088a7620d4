#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/text.h"
#include "lenses/timing/timing_report.h"

namespace cutaway::timing {
namespace {

Json instruction_to_json(const ShownInstruction& instruction) {
    return {{"address", format_hex(instruction.address.value)},
            {"assembly", instruction.assembly},
            {"function", instruction.function},
            {"file", instruction.source.file},
            {"line", instruction.source.line},
            {"text", instruction.source.text}};
}

void add_costs(Json& object, const CoreCosts& costs) {
    object["instructions"] = costs.instructions;
    object["cycles"] = costs.cycles;
    object["mispredictions"] = costs.mispredictions;
    object["branch_stalls"] = costs.branch_stalls;
    object["memory_stalls"] = costs.memory_stalls;
}

Json to_json(const LoopReport& loop, bool has_pictures) {
    constexpr std::array limits = {"latency", "throughput", "memory", "branches", "unknown"};
    Json object = instruction_to_json(loop.place);
    object.erase("assembly");
    object["library"] = !loop.is_users;
    object["iterations"] = loop.iterations;
    object["entries"] = loop.entries;
    add_costs(object, loop.costs);
    object["cycles_per_iteration"] = loop.per_iteration(loop.costs.cycles);
    object["latency_bound"] = loop.latency_bound ? Json(*loop.latency_bound) : Json();
    object["throughput_bound"] = loop.throughput_bound ? Json(*loop.throughput_bound) : Json();
    object["limit"] = limits[static_cast<size_t>(loop.limit)];
    object["explanation"] = loop.explanation;
    object["help"] = loop.help;
    if (!has_pictures) return object;
    object["code"] = transformed(loop.instructions, instruction_to_json);
    object["data_flow"] = json_of(loop.data_flow);
    object["pipeline"] = transformed(loop.pipeline, json_of<PipelineRow>);
    return object;
}

}  // namespace

Json to_json(const TimingReport& report, bool has_pictures) {
    Json object = {{"only", report.only}, {"unknown_functions", report.unknown_functions}};
    add_costs(object, report.totals);
    object["branches"] = report.branches;
    object["dram"] = {
        {"reads", report.dram_reads}, {"row_hits", report.dram_row_hits}, {"prefetched", report.dram_prefetched}};
    object["without_entry"] = {{"latency", report.guessed_latency}, {"instructions", report.guessed}};
    object["leaves_out"] = describe_omissions();
    object["loops"] = transformed(report.loops, [&](const LoopReport& loop) { return to_json(loop, has_pictures); });
    return object;
}

}  // namespace cutaway::timing
