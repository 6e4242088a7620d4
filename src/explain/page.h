// A question, and its explanation laid out for a person, as a list of blocks. The terminal and the browser both show
// these.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/terminal.h"
#include "base/text.h"

namespace cutaway::explain {

// What the user asks of a topic, as it was typed.
struct Question {
    std::vector<std::string> operands;
    std::map<std::string, std::string> options;  // by name, without dashes; a flag that is present is on

    bool has(const std::string& name) const { return options.contains(name); }
    std::string option(const std::string& name, const std::string& fallback = "") const {
        return has(name) ? options.at(name) : fallback;
    }
};

using Row = std::vector<std::string>;

// A run of bits with a meaning of its own.
struct BitField {
    std::string name;
    std::string bits;  // as 0s and 1s, highest first
    std::string meaning;
};

struct Block {
    enum class Kind { Heading, Paragraph, Warning, Verbatim, Table, Bits };
    Kind kind = Kind::Paragraph;
    std::string text;
    std::string alignments;  // an l or an r for each column of a table
    Row headings;
    std::vector<Row> rows;
    std::vector<BitField> fields;
};

class Page {
public:
    void heading(const std::string& title) { blocks_.push_back({Block::Kind::Heading, title}); }
    void say(const std::string& sentences);
    void warn(const std::string& sentences);
    void verbatim(const Row& lines);
    void table(const std::string& alignments, const Row& headings, const std::vector<Row>& rows);
    void bit_fields(const std::vector<BitField>& fields);  // side by side, each between its name and its meaning

    const std::vector<Block>& blocks() const { return blocks_; }
    std::string render(const Style& style) const;

private:
    std::vector<Block> blocks_;
};

// "110011" becomes "11 0011".
std::string in_nibbles(std::string_view bits);

// Throws an Error that shows what was typed, with a caret under the byte at `offset`.
[[noreturn]] void refuse_at(std::string_view typed, size_t offset, const std::string& cause);

}  // namespace cutaway::explain
