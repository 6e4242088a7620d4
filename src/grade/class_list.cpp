// grades.csv: a row for every student who has been graded into the folder, in this run or an earlier one.
#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/messages.h"
#include "base/text.h"
#include "grade/gradebook.h"

namespace cutaway::grade {
namespace {

enum Column : u8 { Name, Total, Status, FirstCheck };

// A spreadsheet would run a cell that starts like a formula, even in quotes. An apostrophe makes it text.
std::string as_text(std::string_view text) {
    const std::string shown = printable(text);
    return trim(shown).find_first_of("=+-@") == 0 ? '\'' + shown : shown;
}

std::string quote(std::string_view text) {
    std::string cell = as_text(text);
    replace_all(cell, "\"", "\"\"");
    return '"' + cell + '"';
}

// Numbers and plain words need no quotes.
std::string quote_if_needed(std::string_view text) {
    const bool is_plain =
        std::ranges::all_of(text, [](u8 letter) { return std::isalnum(letter) != 0 || letter == '.'; });
    return is_plain ? std::string(text) : quote(text);
}

// The format of RFC 4180. Where the comma is the decimal point, a spreadsheet saves it with semicolons.
std::vector<Words> parse_csv(std::string_view text) {
    text = without_byte_order_mark(text);
    const char separator = text.starts_with("student;") ? ';' : ',';
    std::vector<Words> rows = {{""}};
    bool is_quoted = false;
    for (size_t at = 0; at < text.size(); at++) {
        const char letter = text[at];
        if (is_quoted && text.substr(at, 2) == "\"\"") {
            rows.back().back() += text[at++];
        } else if (letter == '"') {
            is_quoted = !is_quoted;
        } else if (!is_quoted && letter == separator) {
            rows.back().emplace_back();
        } else if (!is_quoted && (letter == '\r' || letter == '\n')) {
            rows.push_back({""});
        } else {
            rows.back().back() += letter;
        }
    }
    std::erase_if(rows, [](const Words& row) { return row.size() <= FirstCheck; });
    return rows;
}

Words cells_of(const Assignment& assignment, const Row& row) {
    Words cells = {row.name, row.grade ? format_points(row.grade->points()) : "", status_of(row)};
    for (size_t index = 0; index < assignment.checks.size(); index++) {
        const bool is_decided = row.grade && !row.grade->checks[index].is_undecided();
        cells.push_back(is_decided ? format_points(row.grade->checks[index].points) : "");
    }
    cells.push_back(remark_on(row));
    return cells;
}

// The checks may have changed since the row was written, so its points are found by their headings.
Words carry_over(const Assignment& assignment, const Words& headings, const Words& row, bool is_current) {
    const auto cell_at = [&](size_t column) {
        return column < std::min(headings.size(), row.size()) ? row[column] : "";
    };
    Words cells = {row[Name], row[Total], is_current ? row[Status] : "outdated"};
    for (const Check& check : assignment.checks) {
        cells.push_back(
            cell_at(std::find(headings.begin() + FirstCheck, headings.end(), as_text(check.name)) - headings.begin()));
    }
    const size_t remark = std::find(headings.rbegin(), headings.rend(), "remark").base() - headings.begin() - 1;
    cells.push_back(is_current ? cell_at(remark) : tr("The assignment or the tools have changed. Grade it again."));
    return cells;
}

std::string format_row(const Words& cells) {
    std::string line = quote(cells.front());
    for (size_t column = Total; column + 1 < cells.size(); column++) {
        line += ',' + quote_if_needed(cells[column]);
    }
    return line + ',' + quote(cells.back()) + "\r\n";
}

}  // namespace

// Without the byte-order mark, Excel garbles names that are not ASCII.
std::string to_csv(const Assignment& assignment, const std::vector<Row>& rows, std::string_view earlier,
                   const Words& current) {
    std::string text = "\xef\xbb\xbfstudent,total,status";
    for (const Check& check : assignment.checks) {
        text += ',' + quote(check.name);
    }
    text += ",remark\r\n";

    std::set<std::string> current_names;
    std::ranges::transform(current, std::inserter(current_names, current_names.end()), as_text);
    std::multimap<std::string, size_t> fresh;
    for (size_t index = 0; index < rows.size(); index++) {
        fresh.emplace(as_text(rows[index].name), index);
    }
    std::vector<bool> is_listed(rows.size());

    const std::vector<Words> table = parse_csv(earlier);
    const bool is_class_list = !table.empty() && table[0][Name] == "student" && table[0][Status] == "status";
    for (size_t line = 1; is_class_list && line < table.size(); line++) {
        const std::string name = as_text(table[line][Name]);
        if (const auto row = fresh.extract(name)) {
            text += format_row(cells_of(assignment, rows[row.mapped()]));
            is_listed[row.mapped()] = true;
        } else {
            text += format_row(carry_over(assignment, table[0], table[line], current_names.contains(name)));
        }
    }
    for (size_t index = 0; index < rows.size(); index++) {
        if (!is_listed[index]) text += format_row(cells_of(assignment, rows[index]));
    }
    return text;
}

}  // namespace cutaway::grade
