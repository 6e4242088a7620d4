#include "courses/cache/reports.h"

#include <nlohmann/json.hpp>

#include "base/messages.h"
#include "base/text.h"
#include "report/layout.h"

namespace cutaway::cachelab {
namespace {

std::string percent(u64 part, u64 whole) {
    return whole == 0 ? "" : fmt::format("{:.2f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::vector<std::string> level_row(const LevelResult& level) {
    const CacheStatistics& counted = level.statistics;
    return {std::string(level.name), format_count(counted.accesses), format_count(counted.misses),
            percent(counted.misses, counted.accesses)};
}

}  // namespace

std::string render(const CsimResult& result, const Style& /*style*/) {
    return result.summary();
}

std::string render(const SweepResult& result, const Style& style) {
    std::vector<Table::Column> columns = {{tr("line"), Align::Right}, {tr("ways"), Align::Right}};
    for (const u64 size : result.sizes) {
        columns.push_back({format_size(size), Align::Right});
    }
    Table table(columns);
    for (const SweepSeries& series : result.series) {
        std::vector<std::string> cells = {std::to_string(series.line), std::to_string(series.ways)};
        for (const std::optional<Counts>& counts : series.counts) {
            cells.push_back(counts ? percent(counts->misses, counts->hits + counts->misses) : "-");
        }
        table.add_row(cells);
    }
    return style.bold(tr("Miss rate, by cache size")) + '\n' + table.render(style);
}

std::string render(const HierarchyResult& result, const Style& style) {
    std::vector<Table::Column> columns = {{},
                                          {tr("accesses"), Align::Right},
                                          {tr("misses"), Align::Right},
                                          {tr("miss rate"), Align::Right},
                                          {tr("write-backs"), Align::Right}};
    if (result.config.classify_misses) {
        columns.insert(columns.end(),
                       {{tr("cold"), Align::Right}, {tr("conflict"), Align::Right}, {tr("capacity"), Align::Right}});
    }
    Table table(columns);
    for (const LevelResult& level : result.caches) {
        std::vector<std::string> cells = level_row(level);
        const CacheStatistics& counted = level.statistics;
        for (const u64 count : {counted.writebacks, counted.cold, counted.conflict, counted.capacity}) {
            cells.push_back(format_count(count));
        }
        table.add_row(cells);
    }
    for (const LevelResult& level : result.tlbs) {
        table.add_row(level_row(level));
    }
    const Costs& costs = result.costs;
    return tr("Instruction fetches: {}. Data accesses: {}. Cycles stalled: {}.", format_count(costs.instructions),
              format_count(costs.data_accesses), format_count(costs.stall_cycles)) +
           "\n\n" + table.render(style);
}

Json to_json(const Counts& counts) {
    return {{"hits", counts.hits},
            {"misses", counts.misses},
            {"evictions", counts.evictions},
            {"dirty_bytes_in_cache", counts.dirty_bytes_in_cache},
            {"dirty_bytes_evicted", counts.dirty_bytes_evicted}};
}

Json to_json(const CsimResult& result) {
    Json json = {{"sets", result.geometry.sets}, {"ways", result.geometry.ways}, {"line", result.geometry.line_size()}};
    json.update(to_json(result.counts));
    return json;
}

Json to_json(const SweepResult& result) {
    Json points = Json::array();
    for (const SweepSeries& series : result.series) {
        for (size_t i = 0; i < result.sizes.size(); i++) {
            if (!series.counts[i]) continue;
            points.push_back({{"size", result.sizes[i]}, {"ways", series.ways}, {"line", series.line}});
            points.back().update(to_json(*series.counts[i]));
        }
    }
    return {{"points", points}};
}

Json to_json(const HierarchyResult& result) {
    Json json = {{"instructions", result.costs.instructions},
                 {"data_accesses", result.costs.data_accesses},
                 {"stall_cycles", result.costs.stall_cycles},
                 {"caches", Json::object()},
                 {"tlbs", Json::object()}};
    for (const auto& [name, counted] : result.caches) {
        Json& level = json["caches"][std::string(name)];
        level = {{"accesses", counted.accesses}, {"misses", counted.misses}, {"writebacks", counted.writebacks}};
        if (result.config.classify_misses) {
            level.update({{"cold", counted.cold}, {"conflict", counted.conflict}, {"capacity", counted.capacity}});
        }
    }
    for (const auto& [name, counted] : result.tlbs) {
        json["tlbs"][std::string(name)] = {{"accesses", counted.accesses}, {"misses", counted.misses}};
    }
    return json;
}

}  // namespace cutaway::cachelab
