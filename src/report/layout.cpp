#include "report/layout.h"

#include <span>

#include "base/files.h"
#include "base/lists.h"
#include "base/text.h"

namespace cutaway {

void Table::add_row(std::vector<std::string> cells) {
    cells.resize(columns_.size());
    rows_.push_back(std::move(cells));
}

std::string Table::render(const Style& style, std::string_view indent) const {
    std::vector<std::vector<std::string>> rows;
    if (std::ranges::any_of(columns_, [](const Column& column) { return !column.heading.empty(); })) {
        rows.emplace_back();
        for (const Column& column : columns_) {
            rows.back().push_back(style.faint(column.heading));
        }
    }
    extend(rows, rows_);

    std::vector<size_t> widths(columns_.size());
    for (const auto& row : rows) {
        for (size_t i = 0; i < row.size(); i++) {
            widths[i] = std::max(widths[i], display_width(row[i]));
        }
    }

    std::string text;
    for (const auto& row : rows) {
        std::string line(indent);
        for (size_t i = 0; i < row.size(); i++) {
            const std::string padding(widths[i] - display_width(row[i]), ' ');
            line += columns_[i].align == Align::Left ? row[i] + padding : padding + row[i];
            line += "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text += line + '\n';
    }
    return text;
}

std::string underline(std::string_view line, size_t line_number, size_t offset, size_t length, std::string_view label,
                      const Style& style) {
    offset = std::min(offset, line.size());
    const std::string lead(display_width(printable(line.substr(0, offset))), ' ');
    std::string marks(std::max<size_t>(1, display_width(printable(line.substr(offset, length)))), '^');
    if (!label.empty()) marks += fmt::format(" {}", label);
    return fmt::format("{:>5} | {}\n      | {}{}\n", line_number, printable(line), lead, style.bad(marks));
}

std::string show_paragraph(const std::string& label, std::string_view sentence, size_t width) {
    const size_t indent = display_width(label) + 1;
    const std::string words = printable(sentence);
    std::string text = label;
    size_t column = indent - 1;
    for (size_t start = 0; start < words.size();) {
        const std::string word = words.substr(start, words.find(' ', start) - start);
        const bool overflows = start > 0 && column + 1 + display_width(word) > width;
        text += overflows ? '\n' + std::string(indent, ' ') + word : ' ' + word;
        column = (overflows ? indent : column + 1) + display_width(word);
        start += word.size() + 1;
    }
    return text + '\n';
}

std::string fit(std::string_view text, size_t width) {
    constexpr size_t longest_character = 4;
    std::string shown = printable(text.substr(0, longest_character * (width + 2)));
    if (display_width(shown) <= width) return shown;
    while (!shown.empty() && display_width(shown) >= width) {
        while ((shown.back() & 0xc0) == 0x80) {  // the later bytes of a character
            shown.pop_back();
        }
        shown.pop_back();
    }
    return shown + "…";
}

std::string show_last_errors(std::string_view errors, const std::string& indent, const TextOptions& options) {
    constexpr size_t most_lines = 4;
    const std::vector<std::string_view> lines = split_lines(errors);
    std::string text;
    for (const std::string_view line : std::span(lines).last(std::min(lines.size(), most_lines))) {
        text += fmt::format("{}{} {}\n", indent, options.style.note("stderr:"), printable(line));
    }
    return text;
}

}  // namespace cutaway
