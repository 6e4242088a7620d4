#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/text.h"
#include "lenses/summary/run_report.h"

namespace cutaway {
namespace {

Json to_json(const std::optional<ExitStatus>& exit) {
    return exit ? exit_to_json(*exit) : Json();
}

// Every level has its key, so that a reader need not know the machine. An absent one has no misses.
void add_costs(Json& object, const Costs& costs, const CoreCosts& core, u64 cycles) {
    object["instructions"] = costs.instructions;
    object["cycles"] = cycles;
    if (core.instructions > 0) {
        object["mispredictions"] = core.mispredictions;
        object["branch_stalls"] = core.branch_stalls;
        object["memory_stalls"] = core.memory_stalls;
    }
    object["data_accesses"] = costs.data_accesses;
    for (size_t level = 0; level < cache_names.size(); level++) {
        object[std::string(cache_names[level]) + "_misses"] = costs.cache_misses[level];
    }
    for (size_t level = 0; level < tlb_names.size(); level++) {
        object[std::string(tlb_names[level]) + "_misses"] = costs.tlb_misses[level];
    }
    object["coherence_misses"] = costs.coherence_misses;
}

Json caches_of(const RunReport& report) {
    Json caches = Json::object();
    for (size_t level = 0; level < cache_names.size(); level++) {
        const std::optional<CacheConfig>& shape = report.hierarchy.caches[level];
        if (!shape) continue;
        const CacheStatistics& counts = report.caches[level];
        Json& cache = caches[std::string(cache_names[level])];
        cache = {{"size", shape->size},         {"ways", shape->ways},     {"line", shape->line},
                 {"accesses", counts.accesses}, {"misses", counts.misses}, {"writebacks", counts.writebacks}};
        if (!report.hierarchy.classify_misses) continue;
        cache["cold"] = counts.cold;
        cache["conflict"] = counts.conflict;
        cache["capacity"] = counts.capacity;
        cache["coherence"] = counts.coherence;
    }
    return caches;
}

Json tlbs_of(const RunReport& report) {
    Json tlbs = Json::object();
    for (size_t level = 0; level < tlb_names.size(); level++) {
        const std::optional<TlbConfig>& shape = report.hierarchy.tlbs[level];
        if (!shape) continue;
        tlbs[std::string(tlb_names[level])] = {{"entries", shape->entries},
                                               {"ways", shape->ways},
                                               {"accesses", report.tlbs[level].accesses},
                                               {"misses", report.tlbs[level].misses}};
    }
    return tlbs;
}

Json to_json(const FunctionCosts& function) {
    Json object = {{"name", function.name},
                   {"binary", function.binary},
                   {"library", !function.is_users},
                   {"calls", function.calls}};
    add_costs(object, function.costs, function.core, function.cycles);
    return object;
}

Json to_json(const LineCosts& line) {
    Json object = {{"file", line.source.file},
                   {"line", line.source.line},
                   {"function", line.function},
                   {"text", line.source.text}};
    add_costs(object, line.costs, line.core, line.cycles);
    return object;
}

Json descriptor_to_json(const ProcessRecord::Descriptor& descriptor) {
    return {{"descriptor", descriptor.number}, {"name", descriptor.name}};
}

Json to_json(const ProcessRecord& process) {
    Json merged = Json::object();
    for (const auto& [signal, count] : process.merged_signals) {
        merged[signal_name(signal)] = count;
    }
    return {{"pid", number_of(process.id)},
            {"parent", number_of(process.parent)},
            {"command", process.command},
            {"threads", process.threads},
            {"instructions", process.instructions},
            {"exit", to_json(process.exit)},
            {"never_reaped", process.was_abandoned},
            {"merged_signals", merged},
            {"left_open", transformed(process.left_open, descriptor_to_json)},
            {"not_found", process.not_found}};
}

Json to_json(const Binding& binding) {
    constexpr std::array moments = {"load", "dlopen", "first-call", "dlsym"};
    return {{"pid", number_of(binding.process)},
            {"when", moments[static_cast<size_t>(binding.moment)]},
            {"symbol", binding.symbol},
            {"user", binding.user},
            {"provider", binding.provider.empty() ? Json() : Json(binding.provider)},
            {"hidden", binding.hidden},
            {"copied", binding.is_copy},
            {"library", binding.is_internal},
            {"address", format_hex(binding.address.value)},
            {"slot", format_hex(binding.slot.value)},
            {"before", format_hex(binding.before.value)},
            {"file", binding.caller.file},
            {"line", binding.caller.line}};
}

template <typename Item>
Json list_of(const std::vector<Item>& items) {
    return transformed(items, [](const Item& item) { return to_json(item); });
}

}  // namespace

Json to_json(const RunReport& report) {
    constexpr std::array outcomes = {"instruction-limit", "unsupported", "ended", "blocked", "interrupted"};
    const KernelCounters& kernel = report.kernel;
    Json object = {{"program", report.program},
                   {"machine", report.machine},
                   {"outcome", outcomes[static_cast<size_t>(report.outcome)]},
                   {"exit", to_json(report.exit)},
                   {"instructions", report.totals.instructions},
                   {"cycles", report.cycles()},
                   {"elapsed_cycles", report.elapsed_cycles()}};
    if (!report.timing) add_to_json(object, report.cores);
    object["caches"] = caches_of(report);
    object["tlbs"] = tlbs_of(report);
    object["paging"] = {{"demand_zero", kernel.demand_zero},     {"file", kernel.file},
                        {"copy_on_write", kernel.copy_on_write}, {"swap_in", kernel.swap_in},
                        {"swap_out", kernel.swap_out},           {"peak_frames", kernel.peak_frames}};
    object["kernel"] = {{"system_calls", kernel.system_calls},
                        {"context_switches", kernel.context_switches},
                        {"merged_signals", kernel.merged_signals},
                        {"processes", report.processes.count},
                        {"nanoseconds", report.guest_time}};
    if (report.timing) object["timing"] = to_json(*report.timing, false);
    if (report.bindings) object["bindings"] = list_of(*report.bindings);
    object["never_started"] = report.never_started;
    object["diagnoses"] = diagnoses_to_json(report.diagnostics);
    object["processes"] = list_of(report.processes.records);
    object["functions"] = list_of(report.profile.functions);
    object["lines"] = list_of(report.profile.lines);
    return object;
}

}  // namespace cutaway
