// Laying text out for a terminal: tables, paragraphs and underlined source lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/terminal.h"

namespace cutaway {

struct TextOptions {
    Style style;
    size_t width = 100;
    bool unfolds_libraries = false;
};

enum class Align { Left, Right };

// Columns that line up, wide characters and colours included. Without any heading there is no heading row.
class Table {
public:
    struct Column {
        std::string heading;
        Align align = Align::Left;
    };

    explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

    void add_row(std::vector<std::string> cells);
    std::string render(const Style& style, std::string_view indent = "  ") const;

private:
    std::vector<Column> columns_;
    std::vector<std::vector<std::string>> rows_;
};

// A numbered source line with `length` bytes underlined from byte `offset`, and a label beside the underline.
std::string underline(std::string_view line, size_t line_number, size_t offset, size_t length,
                      std::string_view label = {}, const Style& style = Style());

// Breaks a sentence between words, and indents the later lines to stand under the first.
std::string show_paragraph(const std::string& label, std::string_view sentence, size_t width);

// The last lines of what a guest wrote to its standard error, under a label. Empty if it wrote nothing.
std::string show_last_errors(std::string_view errors, const std::string& indent, const TextOptions& options);

// Users' text made printable, and cut with an ellipsis to so many columns.
std::string fit(std::string_view text, size_t width);

}  // namespace cutaway
