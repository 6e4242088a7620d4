// The process tree, and what the processes left undone.

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "lenses/summary/run_report.h"
#include "report/layout.h"

namespace cutaway {
namespace {

constexpr size_t most_tree_rows = 10;
constexpr size_t most_listed = 4;
constexpr size_t widest_command = 40;

std::string describe_exit(const ProcessRecord& process, const Style& style) {
    if (!process.exit) return style.warning(tr("not ended"));
    if (process.exit->signal != 0) return style.bad(tr("killed by {}", signal_name(process.exit->signal)));
    return tr("exit status {}", process.exit->code);
}

class TreeWriter {
public:
    TreeWriter(const ProcessSummary& summary, const Style& style) : summary_(summary), style_(style) {}

    std::string render() {
        add(summary_.records[0], 1, summary_.records[0].instructions, "", "");
        if (shown_ < summary_.count) {
            table_.add_row({"", style_.faint(tr("… and {} more", format_count(summary_.count - shown_)))});
        }
        return table_.render(style_);
    }

private:
    static bool are_alike(const ProcessRecord& left, const ProcessRecord& right) {
        return left.children.empty() && right.children.empty() && left.command == right.command &&
               left.exit == right.exit && left.was_abandoned == right.was_abandoned && left.threads == right.threads;
    }

    // One row stands for `count` siblings that are alike.
    void add(const ProcessRecord& process, u64 count, u64 instructions, const std::string& branch,
             const std::string& trunk) {
        std::string command = style_.faint(branch) + fit(process.command, widest_command);
        if (count > 1) command += style_.bold(fmt::format(" ×{}", format_count(count)));
        if (process.threads > 1) command += ' ' + style_.faint(tr("({} threads)", format_count(process.threads)));
        table_.add_row({fmt::format("{}{}", number_of(process.id), count > 1 ? "…" : ""), command,
                        format_count(instructions), describe_exit(process, style_),
                        process.was_abandoned ? style_.warning(tr("never reaped")) : ""});
        rows_++;
        shown_ += count;
        add_children(process.children, trunk);
    }

    void add_children(const std::vector<size_t>& children, const std::string& trunk) {
        constexpr size_t fewest_folded = 4;
        const auto child = [&](size_t index) -> const ProcessRecord& { return summary_.records[children[index]]; };
        for (size_t first = 0; first < children.size() && rows_ < most_tree_rows;) {
            size_t end = first + 1;
            while (end < children.size() && are_alike(child(first), child(end))) {
                end++;
            }
            if (end - first < fewest_folded) end = first + 1;
            u64 instructions = 0;
            for (size_t index = first; index < end; index++) {
                instructions += child(index).instructions;
            }
            const bool is_last = end == children.size();
            add(child(first), end - first, instructions, trunk + (is_last ? "└ " : "├ "),
                trunk + (is_last ? "  " : "│ "));
            first = end;
        }
    }

    const ProcessSummary& summary_;
    const Style& style_;
    Table table_{{{tr("pid")}, {tr("process")}, {tr("instructions"), Align::Right}, {tr("end")}, {}}};
    size_t rows_ = 0;
    u64 shown_ = 0;
};

std::string list_some(const std::vector<std::string>& items) {
    const size_t shown = std::min(items.size(), most_listed);
    const std::string some = fmt::format("{}", fmt::join(items.begin(), items.begin() + shown, ", "));
    return shown == items.size() ? some : tr("{} and {} more", some, format_count(items.size() - shown));
}

std::vector<std::string> list_loose_ends(const ProcessSummary& summary) {
    std::vector<std::string> unreaped;
    std::vector<std::string> left_open;
    std::map<int, u64> merged_by_signal;
    for (const ProcessRecord& process : summary.records) {
        if (process.was_abandoned) unreaped.push_back(std::to_string(number_of(process.id)));
        for (const auto& [signal, count] : process.merged_signals) {
            merged_by_signal[signal] += count;
        }
        for (const auto& [number, name] : process.left_open) {
            // Only the first few are shown, and making a name fit is slow.
            const std::string file = left_open.size() < most_listed ? fit(short_path(name), widest_command) : "";
            left_open.push_back(summary.count > 1 ? tr("{} ({}) in process {}", number, file, number_of(process.id))
                                                  : fmt::format("{} ({})", number, file));
        }
    }
    const std::vector<std::string> merged = transformed(merged_by_signal, [](const auto& row) {
        return fmt::format("{} ×{}", signal_name(row.first), format_count(row.second));
    });

    std::vector<std::string> sentences;
    if (!unreaped.empty()) sentences.push_back(tr("Children that their parent never reaped: {}", list_some(unreaped)));
    if (!merged.empty()) sentences.push_back(tr("Signals lost by merging with a pending one: {}", list_some(merged)));
    if (!left_open.empty()) sentences.push_back(tr("Descriptors left open: {}", list_some(left_open)));
    return sentences;
}

}  // namespace

std::string render_processes(const RunReport& report, const TextOptions& options) {
    const ProcessSummary& summary = report.processes;
    std::string text;
    if (summary.count > 1 || summary.records.at(0).threads > 1) {
        text = TreeWriter(summary, options.style).render();
        text += fmt::format("  {}\n",
                            tr("Context switches: {}. System calls: {}.", format_count(report.kernel.context_switches),
                               format_count(report.kernel.system_calls)));
    }
    for (const std::string& sentence : list_loose_ends(summary)) {
        text += fmt::format("  {}\n", options.style.warning(sentence));
    }
    return text;
}

}  // namespace cutaway
