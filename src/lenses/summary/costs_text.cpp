// The costliest functions and lines.

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "lenses/summary/run_report.h"
#include "program/system_files.h"
#include "report/layout.h"

namespace cutaway {
namespace {

constexpr size_t most_rows = 5;
constexpr size_t most_unfolded_rows = 15;
constexpr size_t widest_name = 32;
constexpr u64 bar_cells = 12;

// The figures of one row.
struct Row {
    Costs costs;
    CoreCosts core;
    u64 cycles = 0;

    template <typename Item>
    Row& add(const Item& item) {
        costs += item.costs;
        core += item.core;
        cycles += item.cycles;
        return *this;
    }
};

// A share of the run's cycles. The solid part is spent running instructions, and the shaded part stalled.
std::string bar(const Row& row, const RunReport& report, const Style& style) {
    const u64 whole = std::max<u64>(1, report.cycles());
    const u64 length = (row.cycles * bar_cells + whole / 2) / whole;
    const u64 stalls = report.timing ? row.core.memory_stalls + row.core.branch_stalls : row.costs.stall_cycles;
    const u64 running = row.cycles == 0 ? 0 : (length * (row.cycles - stalls) + row.cycles / 2) / row.cycles;
    return style.note(repeat("█", running)) + style.paint("31", repeat("░", length - running));
}

// The columns that both tables start with.
class CostTable {
public:
    CostTable(const RunReport& report, const Style& style, const std::vector<Table::Column>& others,
              bool has_bar = true)
        : report_(report),
          style_(style),
          has_misses_(report.hierarchy.caches[L1d].has_value()),
          has_bar_(has_bar),
          table_(columns(others)) {}

    void add_row(const Row& row, const std::vector<std::string>& others) {
        std::vector<std::string> cells = {
            format_share(row.cycles, report_.cycles()), bar(row, report_, style_),
            format_count(report_.timing ? row.core.instructions : row.costs.instructions)};
        if (report_.timing) {
            cells.insert(cells.end(), {format_count(row.core.mispredictions), format_count(row.core.memory_stalls)});
        } else if (has_misses_) {
            cells.push_back(format_count(row.costs.cache_misses[L1d]));
        }
        if (!has_bar_) cells.erase(cells.begin() + 1);
        extend(cells, others);
        table_.add_row(cells);
    }

    std::string render() const { return table_.render(style_); }

private:
    std::vector<Table::Column> columns(const std::vector<Table::Column>& others) const {
        const bool stalls = report_.totals.stall_cycles > 0 || report_.timing;
        std::string legend = stalls ? tr("█run ░stall") : "";
        legend.append(bar_cells - std::min<u64>(bar_cells, display_width(legend)), ' ');
        std::vector<Table::Column> all = {
            {stalls ? tr("cycles") : tr("share"), Align::Right}, {legend}, {tr("instructions"), Align::Right}};
        if (report_.timing) {
            all.insert(all.end(), {{tr("mispred."), Align::Right}, {tr("memory wait"), Align::Right}});
        } else if (has_misses_) {
            all.push_back({tr("L1d misses"), Align::Right});
        }
        if (!has_bar_) all.erase(all.begin() + 1);
        extend(all, others);
        return all;
    }

    const RunReport& report_;
    const Style& style_;
    bool has_misses_;
    bool has_bar_;
    Table table_;
};

std::string show_name(const std::string& name) {
    return fit(name.size() > widest_name ? abbreviate_function_name(name) : name, 2 * widest_name);
}

// How many columns of the terminal are left beside a table.
size_t room_after(const std::string& table, size_t width) {
    constexpr size_t least_room = 12;
    size_t used = 0;
    for (size_t start = 0; start < table.size(); start = table.find('\n', start) + 1) {
        used = std::max(used, display_width(table.substr(start, table.find('\n', start) - start)));
    }
    return std::max(least_room, width - std::min(width, used + 2));
}

// The folded row names a function that is a large part of the whole run, as strlen in a loop's condition is.
std::string name_library_row(const RunReport& report) {
    constexpr u64 smallest_share = 3;  // one part in
    const FunctionCosts& costliest = *std::ranges::find(report.profile.functions, false, &FunctionCosts::is_users);
    if (costliest.name.empty() || is_dynamic_loader(costliest.binary) ||
        costliest.cycles * smallest_share < report.cycles()) {
        return tr("library and start-up code (--library)");
    }
    return tr("library code, above all {} (--library)", show_name(costliest.name));
}

// Names the costliest line if its stalls are a large part of the whole run.
std::string judge(const RunReport& report, const Style& style) {
    constexpr u64 smallest_share = 5;  // one part in
    const LineCosts& line = report.profile.lines.front();
    const Costs& costs = line.costs;
    if (costs.stall_cycles < costs.instructions || costs.stall_cycles * smallest_share < report.totals.cycles())
        return {};
    const std::string place = style.bad(printable(line.source.file_and_line()));
    return fmt::format("\n  {}\n", tr("{} spends {} of its cycles waiting for memory.", place,
                                      format_share(costs.stall_cycles, costs.cycles())));
}

}  // namespace

std::string render_functions(const RunReport& report, const TextOptions& options) {
    const Style& style = options.style;
    CostTable table(report, style, {{tr("calls"), Align::Right}, {tr("function")}});
    const size_t limit = options.unfolds_libraries ? most_unfolded_rows : most_rows;
    size_t listed = 0;
    Row others;
    Row library;
    for (const FunctionCosts& function : report.profile.functions) {
        if (report.timing && function.core.instructions == 0) continue;
        if (!function.is_users && !options.unfolds_libraries) {
            library.add(function);
        } else if (++listed > limit) {
            others.add(function);
        } else {
            const bool says_where = function.is_users || function.name.find(function.binary) != std::string::npos;
            const std::string where = says_where ? "" : ' ' + style.faint(printable(function.binary));
            table.add_row(Row().add(function), {format_count(function.calls), show_name(function.name) + where});
        }
    }
    if (listed > limit) {
        const u64 count = listed - limit;
        table.add_row(
            others,
            {"", style.faint(tr_plural("{} other function", "{} other functions", count, format_count(count)))});
    }
    if (library.costs.instructions > 0) table.add_row(library, {"", style.faint(name_library_row(report))});
    return listed == 0 && library.costs.instructions == 0 ? "" : table.render();
}

std::string render_lines(const RunReport& report, const TextOptions& options) {
    const Style& style = options.style;
    const std::vector<LineCosts>& lines = report.profile.lines;
    if (lines.empty()) {
        return fmt::format("  {}\n", style.faint(tr("No source lines are known. Compile with -g to see them.")));
    }
    if (lines.front().cycles == 0) return {};  // --only left them all out
    const auto build = [&](size_t room) {
        CostTable table(report, style, {{tr("line")}, {}}, options.width >= (report.timing ? 130 : 100));
        for (size_t index = 0; index < std::min(lines.size(), most_rows) && lines[index].cycles > 0; index++) {
            const SourcePlace& source = lines[index].source;
            const std::string text = room > 0 ? fit(trim(source.text), room) : "";
            table.add_row(Row().add(lines[index]),
                          {printable(source.file_and_line()), index == 0 ? style.bold(text) : text});
        }
        return table.render();
    };
    return build(room_after(build(0), options.width)) + (report.timing ? "" : judge(report, style));
}

}  // namespace cutaway
