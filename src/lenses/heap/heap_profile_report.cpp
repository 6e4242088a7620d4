#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/messages.h"
#include "base/text.h"
#include "lenses/heap/heap_profile.h"
#include "report/layout.h"

namespace cutaway {
namespace {

std::string render_chart(const HeapProfile& profile, const Style& style) {
    constexpr size_t columns = 64, rows = 8;
    constexpr std::array eighths = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::vector<u64>& timeline = profile.timeline;
    std::array<u64, columns> heights{};
    for (size_t column = 0; column < columns; column++) {
        const size_t first = column * timeline.size() / columns;
        const size_t end = std::max(first + 1, (column + 1) * timeline.size() / columns);
        const u64 bytes = *std::max_element(timeline.begin() + first, timeline.begin() + end);
        heights[column] = (bytes * rows * 8 + profile.peak_bytes - 1) / profile.peak_bytes;
    }

    const std::string peak = format_count(profile.peak_bytes);
    std::string text;
    for (size_t row = rows; row-- > 0;) {
        std::string bars;
        for (const u64 height : heights) {
            bars += eighths.at(std::clamp<u64>(height, 8 * row, 8 * row + 8) - 8 * row);
        }
        text += fmt::format("  {:>{}} │{}\n", row == rows - 1 ? peak : "", peak.size(), style.note(bars));
    }
    const std::string end = tr("{} instructions", format_count(profile.instructions));
    const size_t gap = columns - std::min(columns, display_width(end));
    return text + fmt::format("  {:>{}} └{:─<{}}{}\n", 0, peak.size(), "", gap - std::min<size_t>(gap, 1), ' ' + end);
}

std::string render_sites(const HeapProfile& profile, const TextOptions& options) {
    constexpr size_t most_rows = 12, widest_place = 36, other_columns = 72;
    Table table({{tr("bytes"), Align::Right},
                 {tr("share"), Align::Right},
                 {tr("blocks"), Align::Right},
                 {tr("allocated by")},
                 {""}});
    const auto share = [&](u64 bytes) { return fmt::format("{:.1f}%", 100.0 * bytes / profile.peak_bytes); };
    HeapProfile::AllocationSite rest;
    for (size_t index = 0; index < profile.sites.size() && profile.sites[index].bytes > 0; index++) {
        const HeapProfile::AllocationSite& site = profile.sites[index];
        if (index >= most_rows) {
            rest.bytes += site.bytes;
            rest.blocks += site.blocks;
            continue;
        }
        const std::string place =
            site.source.file.empty() ? abbreviate_function_name(site.function) : site.source.file_and_line();
        const size_t room = std::max(options.width, other_columns + 20) - other_columns + widest_place / 2;
        table.add_row({format_count(site.bytes), share(site.bytes), format_count(site.blocks),
                       site.source.file.empty() ? fit(place, widest_place) : printable(place),
                       options.style.faint(fit(trim(site.source.text), room))});
    }
    if (rest.bytes > 0) {
        table.add_row({format_count(rest.bytes), share(rest.bytes), format_count(rest.blocks), tr("elsewhere")});
    }
    return table.render(options.style);
}

}  // namespace

std::string render(const HeapProfile& profile, const TextOptions& options) {
    const Style& style = options.style;
    if (profile.peak_bytes == 0) return tr("{} allocated nothing.", printable(profile.program)) + '\n';
    return fmt::format(
        "\n{}\n{}\n{}\n{}\n{}\n", style.bold(tr("Live bytes in the heap of {}", printable(profile.program))),
        render_chart(profile, style),
        style.bold(tr("The peak was {} bytes, after {} instructions", format_count(profile.peak_bytes),
                      format_count(profile.peak_time))),
        render_sites(profile, options),
        tr("Allocations: {}. Frees: {}. Bytes live at the end: {}. Blocks: {}.", format_count(profile.allocations),
           format_count(profile.frees), format_count(profile.bytes_at_end), format_count(profile.blocks_at_end)));
}

Json to_json(const HeapProfile& profile) {
    Json sites = Json::array();
    for (const HeapProfile::AllocationSite& site : profile.sites) {
        Json& object = sites.emplace_back(
            Json{{"function", site.function}, {"bytes", site.bytes}, {"blocks", site.blocks}, {"calls", site.calls}});
        if (site.source.file.empty()) continue;
        object["file"] = site.source.file;
        object["line"] = site.source.line;
    }
    return {{"program", profile.program},
            {"instructions", profile.instructions},
            {"allocations", profile.allocations},
            {"frees", profile.frees},
            {"peak", {{"bytes", profile.peak_bytes}, {"instructions", profile.peak_time}, {"sites", sites}}},
            {"end", {{"bytes", profile.bytes_at_end}, {"blocks", profile.blocks_at_end}}},
            {"timeline", {{"interval", profile.interval}, {"live_bytes", profile.timeline}}}};
}

}  // namespace cutaway
