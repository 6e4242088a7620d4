#include "courses/cs107/tokens.h"

#include <charconv>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "courses/stray_characters.h"
#include "report/diagnostic.h"

namespace cutaway::cs107 {
namespace {

// A ; ends an instruction. Set apart by a blank, it starts a comment instead, unless the line ends in another.
bool starts_comment(std::string_view line, size_t at) {
    const std::string_view rest = line.substr(at);
    if (rest.starts_with("//") || rest.starts_with('#')) return true;
    if (!rest.starts_with(';')) return false;
    if (trim(line.substr(0, at)).empty()) return true;
    return std::isblank(static_cast<u8>(line[at - 1])) != 0 && !trim(rest.substr(0, rest.find("//"))).ends_with(';');
}

}  // namespace

TokenList::TokenList(std::string_view text, std::string file) : file_(std::move(file)), lines_(split_lines(text)) {
    for (size_t number = 1; number <= lines_.size(); number++) {
        read_line(number);
    }
    if (is_in_comment_) refuse(tokens_.back(), tr("a comment is not closed with */"));
}

void TokenList::refuse(const Token& token, const std::string& message) const {
    const QuotedLine quoted = {std::string(lines_[token.line - 1]), token.line, token.offset, token.length};
    throw Error(render_in_file(error_at(quoted, message), file_));
}

void TokenList::read_line(size_t number) {
    const std::string_view line = lines_[number - 1];
    size_t end = 0;
    for (size_t at = 0; at < line.size();) {
        const std::string_view rest = line.substr(at);
        if (rest.starts_with(is_in_comment_ ? "*/" : "/*")) {
            is_in_comment_ = !is_in_comment_;
            at += 2;
        } else if (is_in_comment_ || std::isblank(static_cast<u8>(rest[0])) != 0) {
            at++;
        } else if (starts_comment(line, at)) {
            break;
        } else {
            tokens_.push_back(read_token({.line = number, .offset = at}, rest));
            end = at += tokens_.back().length;
        }
    }
    tokens_.push_back({.line = number, .offset = end});
}

Token TokenList::read_token(Token token, std::string_view rest) const {
    if (rest[0] == ';') return token;
    if (rest[0] == '"' || rest[0] == '\'') return read_quoted(token, rest);
    if (is_decimal_digit(rest[0])) return read_number(token, rest);
    const size_t closing = rest[0] == '<' ? rest.find_first_of("<> \t", 1) : 0;
    if (closing > 1 && closing < rest.size() && rest[closing] == '>') {
        return {Token::Kind::Label, std::string(rest.substr(1, closing - 1)), 0, token.line, token.offset, closing + 1};
    }

    token.kind = is_word_character(rest[0]) ? Token::Kind::Word : Token::Kind::Mark;
    if (token.kind == Token::Kind::Word) {
        token.length = word_length(rest);
    } else if (rest[0] == '.') {
        token.length = rest.size() > 1 && is_decimal_digit(rest[1]) ? 2 : 1 + word_length(rest.substr(1));
    } else if (rest.starts_with(">>>")) {
        token.length = 3;
    } else if (rest.starts_with("<<") || rest.starts_with(">>")) {
        token.length = 2;
    } else if ((rest.starts_with("/u") || rest.starts_with("%u")) && word_length(rest.substr(1)) == 1) {
        token.length = 2;
    } else if (std::string_view("+-*/%&|^~=[]:,").find(rest[0]) == std::string_view::npos) {
        token.length = first_character(rest).size();
        refuse(token, describe_stray_character(first_character(rest)));
    }
    token.text = rest.substr(0, token.length);
    return token;
}

Token TokenList::read_number(Token token, std::string_view rest) const {
    token.kind = Token::Kind::Number;
    token.length = word_length(rest);
    token.text = rest.substr(0, token.length);
    const int mark = token.length > 2 && rest[0] == '0' ? std::tolower(rest[1]) : 0;
    const int base = mark == 'x' ? 16 : (mark == 'b' ? 2 : 10);
    const std::optional<u32> number = number_from<u32>(token.text.substr(base == 10 ? 0 : 2), base);
    if (!number) refuse(token, tr("this is not a number that fits in 32 bits"));
    token.number = *number;
    return token;
}

Token TokenList::read_quoted(Token token, std::string_view rest) const {
    constexpr std::string_view escapes = "nrt\\\"'";
    constexpr std::string_view meanings = "\n\r\t\\\"'";
    size_t at = 1;
    while (at < rest.size() && rest[at] != rest[0]) {
        const std::string_view escape = rest.substr(at + 1, 3);
        u8 code = 0;
        if (rest[at] != '\\' || escape.empty()) {
            token.text += rest[at++];
        } else if (escapes.find(escape[0]) != std::string_view::npos) {
            token.text += meanings[escapes.find(escape[0])];
            at += 2;
        } else if (const auto octal = std::from_chars(escape.begin(), escape.end(), code, 8); octal.ec == std::errc{}) {
            token.text += static_cast<char>(code);
            at = octal.ptr - rest.data();
        } else {
            refuse({.line = token.line, .offset = token.offset + at, .length = 2}, tr("this escape is not known"));
        }
    }
    if (at == rest.size()) refuse(token, tr("this quotation mark is not closed"));
    token.length = at + 1;
    token.kind = rest[0] == '"' ? Token::Kind::String : Token::Kind::Number;
    if (token.kind == Token::Kind::Number && token.text.size() != 1) refuse(token, tr("expected one ASCII character"));
    token.number = static_cast<u8>(token.text[0]);
    return token;
}

}  // namespace cutaway::cs107
