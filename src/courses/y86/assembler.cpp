// Two passes. The first gives each line its address, which defines the labels; the second encodes the operands.
#include <algorithm>
#include <charconv>
#include <limits>

#include "base/files.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "courses/stray_characters.h"
#include "courses/y86/program.h"

namespace cutaway::y86 {
namespace {

constexpr u64 highest_address = 0xffff;
constexpr size_t most_diagnostics = 50;

struct Directive {
    std::string_view name;
    u64 size;  // of the data that it emits
};

constexpr auto directives =
    std::to_array<Directive>({{".byte", 1}, {".word", 2}, {".long", 4}, {".quad", 8}, {".pos", 0}, {".align", 0}});

struct Token {
    enum class Kind : u8 { End, Name, Mnemonic, Directive, Register, Number, Punctuation };

    Token::Kind kind = Token::Kind::End;
    std::string_view text;  // a part of the line
    i64 value = 0;          // a number, or an index into the table of its kind
};

// Abandons the current line.
struct Mistake {
    const char* lab_message;
    std::string message;
    std::string_view where;
};

// The first character and the letters, digits and underscores after it.
std::string_view first_word(std::string_view text) {
    return text.substr(0, 1 + word_length(text.substr(1)));
}

// A number too large for a word becomes the largest that fits.
Token scan_number(std::string_view text) {
    if (text.starts_with("0x") || text.starts_with("0X")) {
        u64 value = ~u64{0};
        const auto [stop, failure] = std::from_chars(text.begin() + 2, text.end(), value, 16);
        if (failure != std::errc::invalid_argument)
            return {Token::Kind::Number, {text.begin(), stop}, static_cast<i64>(value)};
    }
    i64 value = text[0] == '-' ? std::numeric_limits<i64>::min() : std::numeric_limits<i64>::max();
    const char* stop = std::from_chars(text.begin(), text.end(), value).ptr;
    return {Token::Kind::Number, {text.begin(), stop}, value};
}

Token scan_register(std::string_view text) {
    for (i64 number = 0; number < NoRegister; number++) {
        const std::string_view name = register_name(number);
        if (text.starts_with(name)) return {Token::Kind::Register, text.substr(0, name.size()), number};
    }
    const std::string_view word = first_word(text);
    if (word.starts_with("%e")) {
        throw Mistake{"Invalid line", tr("{} is a 32-bit register; expected %r{}", word, word.substr(2)), word};
    }
    throw Mistake{"Invalid line", tr("expected one of %rax %rcx %rdx %rbx %rsp %rbp %rsi %rdi and %r8 to %r14"), word};
}

Token scan_token(std::string_view text) {
    if (text[0] == '%') return scan_register(text);
    const bool has_sign = text[0] == '-' && text.size() > 1;
    if (is_decimal_digit(text[has_sign ? 1 : 0])) return scan_number(text);
    if (std::string_view("():,").find(text[0]) != std::string_view::npos)
        return {Token::Kind::Punctuation, text.substr(0, 1)};
    if (is_ascii_letter(text[0])) {
        const std::string_view word = first_word(text);
        const auto found = std::ranges::find(mnemonics(), word, &Mnemonic::name);
        return {found == mnemonics().end() ? Token::Kind::Name : Token::Kind::Mnemonic, word,
                found - mnemonics().begin()};
    }
    for (size_t i = 0; i < directives.size(); i++) {
        const std::string_view name = directives[i].name;
        if (text.starts_with(name)) return {Token::Kind::Directive, text.substr(0, name.size()), static_cast<i64>(i)};
    }
    if (text[0] == '.' || text[0] == '_') {
        throw Mistake{"Invalid line",
                      tr("expected .pos, .align, .byte, .word, .long, .quad, or a label that starts with a letter"),
                      first_word(text)};
    }
    if (text[0] == ';') throw Mistake{"Invalid line", tr("a comment starts with '#', not ';'"), text.substr(0, 1)};
    if (text[0] == '+') throw Mistake{"Invalid line", tr("expected one number or label, not a sum"), text.substr(0, 1)};
    throw Mistake{"Invalid line", describe_stray_character(first_character(text)), first_character(text)};
}

// The last token is always an End.
std::vector<Token> scan_line(std::string_view text) {
    std::vector<Token> tokens;
    while (true) {
        const std::string_view after_last = text.substr(0, 0);
        text.remove_prefix(std::min(text.find_first_not_of(" \t$"), text.size()));
        if (text.empty() || text.starts_with('#') || text.starts_with("//") || text.starts_with("/*")) {
            tokens.push_back({Token::Kind::End, after_last});
            return tokens;
        }
        tokens.push_back(scan_token(text));
        text.remove_prefix(tokens.back().text.size());
    }
}

std::vector<std::string_view> source_lines(std::string_view source) {
    std::vector<std::string_view> lines;
    for (std::string_view line : split_lines(source)) {
        for (size_t end = line.find('\r'); end != std::string_view::npos; end = line.find('\r')) {
            lines.push_back(line.substr(0, end));
            line.remove_prefix(end + 1);
        }
        lines.push_back(line);
    }
    if (!source.ends_with('\n') && !lines.empty() && trim(lines.back()).empty()) lines.pop_back();
    return lines;
}

// Walks over the source once. The second pass differs only in knowing every label, so it can encode.
class Pass {
public:
    Pass(Assembly& assembly, bool encodes) : assembly_(assembly), encodes_(encodes) {}

    void run(const std::vector<std::string_view>& lines) {
        for (const std::string_view line : lines) {
            line_ = line;
            line_number_++;
            bytes_.clear();
            try {
                read_line();
            } catch (const Mistake& mistake) {
                assembly_.errors.push_back(
                    {error_at(locate(mistake.where), mistake.message), mistake.lab_message, address_});
                if (assembly_.errors.size() == most_diagnostics || start_ > highest_address) return;
            }
            if (encodes_) list_line();
        }
    }

private:
    // line = [NAME ":"] [directive | instruction]
    void read_line() {
        tokens_ = scan_line(line_);
        next_ = 0;
        start_ = address_;
        if (peek().kind == Token::Kind::End) return;
        if (peek().kind == Token::Kind::Name) read_label();
        const Token first = take();
        if (first.kind == Token::Kind::Mnemonic) {
            read_instruction(mnemonics()[first.value]);
        } else if (first.kind == Token::Kind::Directive) {
            read_directive(directives[first.value]);
        } else if (first.kind != Token::Kind::End) {
            throw Mistake{"Bad Instruction", tr("expected an instruction or a directive"), first.text};
        }
        if (start_ > highest_address) {
            throw Mistake{"Code address limit exceeded", tr("the address is above {}", format_hex(highest_address)),
                          line_};
        }
        if (encodes_ && peek().kind != Token::Kind::End) warn_of_leftovers();
    }

    void read_label() {
        const Token name = take();
        if (take().text != ":") {
            throw Mistake{"Missing Colon", tr("expected an instruction such as addq, or ':' after a label"), name.text};
        }
        if (!encodes_ && !assembly_.labels.emplace(name.text, address_).second) {
            warn(tr("this label is already defined, and the first one wins"), name.text);
        }
    }

    void read_directive(const Directive& directive) {
        if (directive.size != 0) {
            address_ += directive.size;
            bytes_.resize(directive.size);
            if (encodes_) put(0, read_value());
            return;
        }
        const Token number = take();
        if (directive.name == ".pos") {
            if (number.kind != Token::Kind::Number || number.value < 0) {
                throw Mistake{"Invalid Address", tr("expected an address, as a number"), number.text};
            }
            address_ = number.value;
        } else {
            if (number.kind != Token::Kind::Number || number.value <= 0) {
                throw Mistake{"Invalid Alignment", tr("expected a number above 0"), number.text};
            }
            address_ = (address_ + number.value - 1) / number.value * number.value;
        }
        start_ = address_;
    }

    void read_instruction(const Mnemonic& mnemonic) {
        const unsigned icode = mnemonic.code >> 4;
        address_ += instruction_length(icode);
        if (!encodes_) return;
        bytes_.resize(instruction_length(icode));
        bytes_[0] = mnemonic.code;
        if (has_registers(icode)) bytes_[1] = NoRegister << 4 | NoRegister;
        switch (mnemonic.operands) {
        case Operands::None: return;
        case Operands::Target: return put(1, read_value());
        case Operands::Register: return read_ra();
        case Operands::TwoRegisters: return read_pair(&Pass::read_ra, &Pass::read_rb);
        case Operands::ValueToRegister: return read_pair(&Pass::read_constant, &Pass::read_rb);
        case Operands::RegisterToMemory: return read_pair(&Pass::read_ra, &Pass::read_memory);
        case Operands::MemoryToRegister: return read_pair(&Pass::read_memory, &Pass::read_ra);
        }
    }

    void read_pair(void (Pass::*first)(), void (Pass::*second)()) {
        (this->*first)();
        if (peek().text != ",") {
            throw Mistake{"Expecting Comma", follows_negative_hex() ? no_negative_hex() : tr("expected ','"),
                          peek().text};
        }
        take();
        (this->*second)();
    }

    u8 read_register(const char* lab_message = "Expecting Register ID") {
        const Token token = take();
        if (token.kind != Token::Kind::Register)
            throw Mistake{lab_message, tr("expected a register such as %rax"), token.text};
        return token.value;
    }

    void read_ra() { bytes_[1] = read_register() << 4 | (bytes_[1] & 0x0f); }
    void read_rb() { set_rb(read_register()); }
    void set_rb(u8 number) { bytes_[1] = (bytes_[1] & 0xf0) | number; }
    void read_constant() { put(2, read_value()); }

    // memory = [value] ["(" REGISTER ")"]
    void read_memory() {
        if (peek().kind == Token::Kind::Number || peek().kind == Token::Kind::Name) {
            read_constant();
        } else if (peek().kind == Token::Kind::Register && tokens_[next_ + 1].text == ",") {
            throw Mistake{"Expecting Comma", tr("expected a memory operand such as 8({})", peek().text), peek().text};
        } else if (peek().text != "(") {
            warn(tr("there is no memory operand, so address 0 is used"), peek().text);
        }
        if (peek().text != "(") return;
        take();
        set_rb(read_register("Expecting Register Id"));
        if (peek().text != ")") throw Mistake{"Expecting ')'", tr("expected ')'"), peek().text};
        take();
    }

    // value = NUMBER | NAME
    i64 read_value() {
        const Token token = take();
        if (token.kind == Token::Kind::Number) return token.value;
        if (token.kind != Token::Kind::Name)
            throw Mistake{"Number Expected", tr("expected a number or a label"), token.text};
        const auto label = assembly_.labels.find(token.text);
        if (label == assembly_.labels.end()) {
            throw Mistake{"Can't find label", tr("the label '{}' is not defined", token.text), token.text};
        }
        return label->second;
    }

    // Fills the line's bytes from `offset` on with the low bytes of `value`.
    void put(size_t offset, i64 value) { std::memcpy(&bytes_[offset], &value, bytes_.size() - offset); }

    bool follows_negative_hex() const { return tokens_[next_ - 1].text == "-0" && peek().kind == Token::Kind::Name; }
    static std::string no_negative_hex() { return tr("a negative number must be decimal; this one reads as 0"); }

    void warn_of_leftovers() {
        const std::string_view rest(peek().text.begin(), tokens_.back().text.end());
        if (follows_negative_hex()) return warn(no_negative_hex(), rest);
        if (peek().text == ":") return warn(tr("an instruction's name cannot be a label, so this is ignored"), rest);
        warn(tr("the statement is complete before this, which is ignored"), rest);
    }

    void list_line() {
        const bool is_high = start_ > 0xfff;
        std::string prefix;
        if (tokens_.size() > 1) prefix = is_high ? fmt::format("0x{:04x}:", start_) : fmt::format("0x{:03x}: ", start_);
        prefix += format_bytes(bytes_);
        prefix.resize(is_high ? 29 : 28, ' ');
        assembly_.listing.append(prefix).append("| ").append(line_).append("\n");
    }

    const Token& peek() const { return tokens_[next_]; }
    Token take() { return peek().kind == Token::Kind::End ? peek() : tokens_[next_++]; }

    QuotedLine locate(std::string_view where) const {
        return {std::string(line_), line_number_, static_cast<size_t>(where.data() - line_.data()), where.size()};
    }

    void warn(const std::string& message, std::string_view where) {
        if (assembly_.warnings.size() < most_diagnostics)
            assembly_.warnings.push_back(warning_at(locate(where), message));
    }

    Assembly& assembly_;
    bool encodes_;
    u64 address_ = 0;  // of the next byte

    std::string_view line_;
    size_t line_number_ = 0;
    u64 start_ = 0;  // the address that the listing shows
    std::vector<Token> tokens_;
    size_t next_ = 0;
    std::vector<u8> bytes_;
};

}  // namespace

Assembly assemble(std::string_view source) {
    const std::vector<std::string_view> lines = source_lines(source);
    Assembly assembly;
    Pass(assembly, false).run(lines);
    if (assembly.errors.empty()) Pass(assembly, true).run(lines);
    return assembly;
}

}  // namespace cutaway::y86
