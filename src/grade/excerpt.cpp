// Parts of a program's output, as feedback shows them.
#include "base/files.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "grade/checks.h"

namespace cutaway::grade {
namespace {

using Pieces = std::vector<std::string_view>;

constexpr size_t lines_shown = 30;
constexpr size_t bytes_shown = 200;
constexpr std::string_view blanks = " \t\r\n";

std::string shorten(std::string_view line, size_t from = 0) {
    const bool goes_on = line.size() > from + bytes_shown;
    return (from > 0 ? "…" : "") + printable(line.substr(from, bytes_shown)) + (goes_on ? "…" : "");
}

// Blanks at the end of a line, and blank lines at the very end, do not count.
Pieces loose_lines(std::string_view text) {
    Pieces lines = split_lines(text);
    for (std::string_view& line : lines) {
        line = line.substr(0, line.find_last_not_of(blanks) + 1);
    }
    while (!lines.empty() && lines.back().empty()) {
        lines.pop_back();
    }
    return lines;
}

Pieces exact_lines(std::string_view text) {
    Pieces lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

Pieces split(std::string_view text, Comparison comparison) {
    if (comparison == Comparison::Exact) return exact_lines(text);
    return comparison == Comparison::Words ? words_in(without_byte_order_mark(text), blanks) : loose_lines(text);
}

// In quotes, with the characters that cannot be seen spelled as in C.
std::string quote(std::string_view piece, size_t from) {
    std::string spelled;
    for (const char letter : piece.substr(from, bytes_shown + 1)) {
        const size_t special = std::string_view("\n\r\t\0", 4).find(letter);
        spelled += special == std::string_view::npos ? std::string(1, letter) : std::string{'\\', "nrt0"[special]};
    }
    return (from > 0 ? "…\"" : "\"") + shorten(spelled) + '"';
}

std::string describe(const Pieces& got, const Pieces& wanted, size_t index, bool are_words) {
    const size_t place = index + 1;
    if (index == got.size()) return tr("The output ends too soon. Next should come {}.", quote(wanted[index], 0));
    if (index == wanted.size()) return tr("The output should have ended before {}.", quote(got[index], 0));
    const size_t agreed = std::ranges::mismatch(got[index], wanted[index]).in1 - got[index].begin();
    const size_t from = agreed - std::min(agreed, bytes_shown / 2);
    const std::string is = quote(got[index], from);
    const std::string should_be = quote(wanted[index], from);
    return are_words ? tr("Word {} of the output is {}, and should be {}.", place, is, should_be)
                     : tr("Line {} of the output is {}, and should be {}.", place, is, should_be);
}

}  // namespace

std::string excerpt(std::string_view text) {
    const Pieces lines = loose_lines(text);
    std::string shown;
    for (size_t index = 0; index < std::min(lines.size(), lines_shown); index++) {
        shown += (index > 0 ? "\n  " : "  ") + shorten(lines[index]);
    }
    return lines.size() > lines_shown ? shown + "\n  …" : shown;
}

std::optional<std::string> find_difference(std::string_view output, const std::vector<std::string>& allowed,
                                           Comparison comparison) {
    const Pieces got = split(output, comparison);
    std::optional<std::string> difference;
    size_t furthest = 0;
    for (const std::string& text : allowed) {
        const Pieces wanted = split(text, comparison);
        if (got == wanted) return std::nullopt;
        const size_t index = std::ranges::mismatch(got, wanted).in1 - got.begin();
        if (difference && index <= furthest) continue;
        furthest = index;
        difference = describe(got, wanted, index, comparison == Comparison::Words);
    }
    return difference;
}

}  // namespace cutaway::grade
