#include "inspect/format_strings.h"

#include <algorithm>
#include <charconv>

namespace cutaway {
namespace {

class FormatParser {
public:
    FormatParser(std::string_view format, bool scans, unsigned word_size)
        : rest_(format), scans_(scans), word_(word_size) {}

    std::vector<Conversion> parse() {
        for (size_t start = rest_.find('%'); start != std::string_view::npos; start = rest_.find('%')) {
            rest_.remove_prefix(start);
            if (!read_conversion()) break;
        }
        return std::move(conversions_);
    }

private:
    using enum Conversion::Wanted;

    bool take(std::string_view text) {
        const bool is_there = rest_.starts_with(text);
        if (is_there) rest_.remove_prefix(text.size());
        return is_there;
    }

    std::optional<u64> take_number() {
        u64 number = 0;
        const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
        rest_.remove_prefix(end - rest_.begin());
        return error == std::errc() ? std::optional(number) : std::nullopt;
    }

    // "2$" names the second argument.
    std::optional<unsigned> take_position() {
        const std::string_view before = rest_;
        const std::optional<u64> number = take_number();
        if (number > 0 && take("$")) return *number - 1;
        rest_ = before;
        return std::nullopt;
    }

    unsigned argument_at(std::optional<unsigned> position) { return position ? *position : next_argument_++; }

    bool take_star() {
        if (!take("*")) return false;
        conversions_.push_back({"*", '*', Integer, sizeof(u32), argument_at(take_position())});
        return true;
    }

    std::string_view take_length() {
        for (const std::string_view length : {"hh", "h", "ll", "l", "L", "q", "j", "z", "Z", "t"}) {
            if (take(length)) return length;
        }
        return {};
    }

    u64 integer_size(std::string_view length) const {
        if (length.empty()) return sizeof(u32);
        if (length.starts_with('h')) return length == "h" ? sizeof(u16) : sizeof(u8);
        return length == "ll" || length == "L" || length == "q" || length == "j" ? sizeof(u64) : word_;
    }

    u64 float_size(std::string_view length) const {
        if (length == "L" || length == "ll" || length == "q") return word_ == sizeof(u64) ? 16 : 12;
        return length == "l" || !scans_ ? sizeof(double) : sizeof(float);
    }

    // Returns whether the letter is known. printf is given a char or a short as an int.
    bool interpret(Conversion& conversion, std::string_view length) const {
        const auto is_one_of = [&](std::string_view letters) {
            return letters.find(conversion.letter) != letters.npos;
        };
        const auto want = [&](Conversion::Wanted wanted, u64 size) {
            conversion.wanted = wanted;
            conversion.size = size;
            return true;
        };
        const u64 character = length == "l" || is_one_of("CS") ? sizeof(u32) : sizeof(u8);
        if (is_one_of("n") || (scans_ && is_one_of("diouxX"))) return want(IntegerTarget, integer_size(length));
        if (is_one_of("diouxX")) return want(Integer, std::max(integer_size(length), sizeof(u32)));
        if (is_one_of("aAeEfFgG")) return want(scans_ ? FloatTarget : Float, float_size(length));
        if (is_one_of("sS") || (scans_ && is_one_of("cC["))) return want(String, character);
        if (is_one_of("cC")) return want(Integer, sizeof(u32));
        return is_one_of("p") && want(scans_ ? PointerTarget : Pointer, word_);
    }

    // The first character of a set may be its closing bracket.
    void skip_set() {
        take("^");
        rest_.remove_prefix(std::min(rest_.find(']', 1), rest_.size() - std::min<size_t>(rest_.size(), 1)));
        take("]");
    }

    bool read_conversion() {
        const std::string_view whole = rest_;
        take("%");
        const std::optional<unsigned> position = take_position();
        Conversion conversion;
        const bool is_skipped = scans_ && take("*");
        rest_.remove_prefix(std::min(rest_.find_first_not_of(scans_ ? "'" : "-+ #0'I"), rest_.size()));
        if (scans_) conversion.limit = take_number();
        if (!scans_ && !take_star()) take_number();
        if (!scans_ && take(".")) {
            conversion.has_unknown_limit = take_star();
            conversion.limit = take_number().value_or(0);
        }
        const bool allocates = scans_ && take("m");
        const std::string_view length = take_length();
        if (take("%") || (!scans_ && take("m"))) return true;
        if (rest_.empty()) return false;
        conversion.letter = rest_.front();
        rest_.remove_prefix(1);
        if (!interpret(conversion, length)) return false;
        if (conversion.letter == '[') skip_set();
        if (allocates) conversion.wanted = PointerTarget;
        conversion.text = whole.substr(0, whole.size() - rest_.size());
        if (is_skipped) return true;
        conversion.argument = argument_at(position);
        conversions_.push_back(conversion);
        return true;
    }

    std::string_view rest_;
    bool scans_;
    unsigned word_;
    unsigned next_argument_ = 0;
    std::vector<Conversion> conversions_;
};

}  // namespace

std::vector<Conversion> parse_format(std::string_view format, bool scans, unsigned word_size) {
    return FormatParser(format, scans, word_size).parse();
}

}  // namespace cutaway
