#include "explain/page.h"

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "report/layout.h"

namespace cutaway::explain {
namespace {

constexpr size_t page_width = 100;

Row wrap(std::string_view sentences) {
    Row lines(1);
    const std::string text = printable(sentences);
    for (const std::string_view word : words_in(text)) {
        if (!lines.back().empty() && display_width(lines.back()) + display_width(word) >= page_width) {
            lines.emplace_back();
        }
        lines.back().append(lines.back().empty() ? "" : " ").append(word);
    }
    return lines;
}

std::string render_table(const Block& block, const Style& style) {
    std::vector<Table::Column> columns;
    columns.reserve(block.alignments.size());
    for (size_t i = 0; i < block.alignments.size(); i++) {
        columns.push_back({i < block.headings.size() ? printable(block.headings[i]) : "",
                           block.alignments[i] == 'r' ? Align::Right : Align::Left});
    }
    Table table(columns);
    for (const Row& row : block.rows) {
        table.add_row(transformed(row, printable));
    }
    return table.render(style);
}

std::string render_bits(const Block& block, const Style& style) {
    std::vector<Table::Column> columns;
    Row bits;
    Row meanings;
    for (const BitField& field : block.fields) {
        columns.push_back({printable(field.name)});
        bits.push_back(columns.size() % 2 == 0 ? style.note(field.bits) : field.bits);
        meanings.push_back(printable(field.meaning));
    }
    Table table(columns);
    table.add_row(bits);
    if (!join(meanings, "").empty()) table.add_row(meanings);
    return table.render(style);
}

std::string render_block(const Block& block, const Style& style) {
    if (block.kind == Block::Kind::Heading) return style.bold(printable(block.text)) + '\n';
    if (block.kind == Block::Kind::Table) return render_table(block, style);
    if (block.kind == Block::Kind::Bits) return render_bits(block, style);
    std::string text;
    if (block.kind == Block::Kind::Verbatim) {
        for (const std::string_view line : split_lines(block.text)) {
            text += line.empty() ? "\n" : "  " + printable(line) + '\n';
        }
        return text;
    }
    for (const std::string& line : wrap(block.text)) {
        text += "  " + (block.kind == Block::Kind::Warning ? style.warning(line) : line) + '\n';
    }
    return text;
}

bool is_prose(const Block& block) {
    return block.kind == Block::Kind::Paragraph || block.kind == Block::Kind::Warning;
}

}  // namespace

void Page::say(const std::string& sentences) {
    if (!sentences.empty()) blocks_.push_back({Block::Kind::Paragraph, sentences});
}

void Page::warn(const std::string& sentences) {
    if (!sentences.empty()) blocks_.push_back({Block::Kind::Warning, sentences});
}

void Page::verbatim(const Row& lines) {
    if (!lines.empty()) blocks_.push_back({Block::Kind::Verbatim, join(lines, "\n")});
}

void Page::table(const std::string& alignments, const Row& headings, const std::vector<Row>& rows) {
    if (!rows.empty()) blocks_.push_back({Block::Kind::Table, "", alignments, headings, rows});
}

void Page::bit_fields(const std::vector<BitField>& fields) {
    blocks_.push_back({.kind = Block::Kind::Bits, .fields = fields});
    std::erase_if(blocks_.back().fields, [](const BitField& field) { return field.bits.empty(); });
}

std::string Page::render(const Style& style) const {
    std::string text;
    const Block* previous = nullptr;
    for (const Block& block : blocks_) {
        const bool runs_on = previous == nullptr || (is_prose(*previous) && is_prose(block)) ||
                             (previous->kind == Block::Kind::Heading && block.kind != Block::Kind::Heading);
        text += (runs_on ? "" : "\n") + render_block(block, style);
        previous = &block;
    }
    return text;
}

std::string in_nibbles(std::string_view bits) {
    std::string text;
    for (size_t i = 0; i < bits.size(); i++) {
        if (i > 0 && (bits.size() - i) % 4 == 0) text += ' ';
        text += bits[i];
    }
    return text;
}

void refuse_at(std::string_view typed, size_t offset, const std::string& cause) {
    const size_t start = std::min(offset - std::min(offset, page_width / 2), typed.size());
    std::string picture = underline(typed.substr(start, page_width), 1, offset - start, 1);
    picture.pop_back();
    throw Error(tr("column {}: {}", offset + 1, cause) + '\n' + picture);
}

}  // namespace cutaway::explain
