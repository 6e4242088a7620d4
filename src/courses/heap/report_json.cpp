#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "courses/heap/judge.h"

namespace cutaway::heap {
namespace {

Json to_json(const Fault& fault, const Trace& trace) {
    Json object = cutaway::to_json(fault.diagnostic);
    object["request"] = fault.step;
    if (fault.step > 0) object["trace_line"] = trace.requests[fault.step - 1].line;
    object["second_run"] = fault.is_in_second_run;
    return object;
}

Json judgement_json(const Judgement& judgement) {
    const Trace& trace = *judgement.trace;
    const auto if_correct = [&](double figure) { return judgement.fault ? Json() : Json(figure); };
    Json object = {{"name", trace.name},
                   {"verdict", name_of(judgement.verdict())},
                   {"requests", trace.requests.size()},
                   {"utilisation", if_correct(judgement.utilisation())},
                   {"internal_fragmentation", if_correct(judgement.internal_fragmentation())},
                   {"external_fragmentation", if_correct(judgement.external_fragmentation())},
                   {"peak_bytes", trace.peak_bytes},
                   {"heap_bytes", judgement.heap_bytes},
                   {"instructions", judgement.costs.instructions},
                   {"cycles", judgement.costs.cycles()}};
    if (judgement.fault) object["fault"] = to_json(*judgement.fault, trace);
    if (judgement.warning) object["warning"] = to_json(*judgement.warning, trace);
    return object;
}

}  // namespace

Json to_json(const Report& report) {
    const Allocator& allocator = *report.allocator;
    const Json points = {{"utilisation", report.utilisation_points()},
                         {"throughput", report.throughput_points()},
                         {"out_of", report.scoring.utilisation.points + report.scoring.throughput.points}};
    return {{"allocator", allocator.name},
            {"family", family_names.at(static_cast<size_t>(allocator.family))},
            {"bits", 8 * allocator.word_size()},
            {"alignment", allocator.alignment},
            {"machine", report.machine},
            {"traces", transformed(report.judgements, judgement_json)},
            {"utilisation", report.mean(&Judgement::utilisation)},
            {"requests_per_million_cycles", report.throughput()},
            {"score", report.utilisation_points() + report.throughput_points()},
            {"points", points}};
}

}  // namespace cutaway::heap
