// The look of terminal output, shared by all commands.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace cutaway {

// Colours text, or leaves it plain.
class Style {
public:
    explicit Style(bool coloured = false) : coloured_(coloured) {}

    // Coloured only on a terminal, and never under NO_COLOR.
    static Style of(std::FILE* stream);

    std::string bold(std::string_view text) const { return paint("1", text); }
    std::string faint(std::string_view text) const { return paint("2", text); }
    std::string bad(std::string_view text) const { return paint("1;31", text); }
    std::string good(std::string_view text) const { return paint("32", text); }
    std::string warning(std::string_view text) const { return paint("1;33", text); }
    std::string note(std::string_view text) const { return paint("36", text); }

    // `attributes` are the parameters of an ANSI "select graphic rendition" sequence.
    std::string paint(std::string_view attributes, std::string_view text) const;

private:
    bool coloured_;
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

}  // namespace cutaway
