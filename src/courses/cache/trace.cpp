// The buffer is parsed up to its last newline, so the parsers can run along a line with no check of bounds.
#include "courses/cache/trace.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "base/text.h"
#include "courses/stray_characters.h"
#include "report/diagnostic.h"

namespace cutaway::cachelab {
namespace {

using Kind = Reference::Kind;

constexpr u64 most_warnings = 3;
constexpr u8 not_hex = 0xff;

// Dinero's six kinds of reference, by number and by letter.
constexpr std::string_view din_labels = "012345";
constexpr std::string_view din_letters = "rwimcvRWIMCV";
constexpr std::array din_kinds = {Kind::Load, Kind::Store, Kind::Fetch, Kind::Load, Kind::CopyBack, Kind::Invalidate};
constexpr u64 din_size = 4;

constexpr std::array<u8, 256> hex_values = [] {
    std::array<u8, 256> values{};
    values.fill(not_hex);
    for (u8 digit = 0; digit < 16; digit++) {
        values["0123456789abcdef"[digit]] = values["0123456789ABCDEF"[digit]] = digit;
    }
    return values;
}();

u8 hex_value(char c) {
    return hex_values[static_cast<u8>(c)];
}

bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

bool is_data_letter(char c) {
    return c == 'L' || c == 'S' || c == 'M';
}

const char* skip_blanks(const char* at) {
    while (is_blank(*at)) {
        at++;
    }
    return at;
}

// One lackey line settles it, since that format allows any other text in between.
TraceFormat detect_format(std::string_view text) {
    std::optional<TraceFormat> first;
    for (const std::string_view line : split_lines(text)) {
        if (line.size() >= 3 && line[0] == ' ' && is_data_letter(line[1]) && line[2] == ' ' &&
            line.find(',') != std::string_view::npos)
            return TraceFormat::Lackey;
        const std::string_view words = trim(line);
        if (first || words.empty()) continue;
        first = TraceFormat::Lackey;
        if (words.size() < 3 || !is_blank(words[1])) continue;
        const std::string_view operands = trim(words.substr(2));
        const bool has_comma = operands.substr(0, operands.find_first_of(" \t")).find(',') != std::string_view::npos;
        if (words[0] == line[0] && (words[0] == 'L' || words[0] == 'S' || (words[0] == 'M' && has_comma))) {
            first = TraceFormat::Cmu;
        } else if (!has_comma && din_labels.find(words[0]) != std::string_view::npos) {
            first = TraceFormat::Din;
        } else if (!has_comma && din_letters.find(words[0]) != std::string_view::npos) {
            first = TraceFormat::ExtendedDin;
        }
    }
    return first.value_or(TraceFormat::Lackey);
}

}  // namespace

std::optional<TraceFormat> parse_trace_format(std::string_view name) {
    constexpr std::array<std::string_view, 4> names = {"lackey", "cmu", "din", "xdin"};
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) return std::nullopt;
    return static_cast<TraceFormat>(found - names.begin());
}

TraceReader::TraceReader(const std::string& path, const TraceOptions& options)
    : name_(path == "-" ? "stdin" : path),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"),
            [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }),
      keeps_fetches_(options.keeps_fetches),
      buffer_(longest_line + 1) {
    if (!file_) throw Error(fmt::format("{}: {}", printable(name_), describe_errno(errno)));
    refill();
    const std::string_view start(buffer_.data(), filled_);
    if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") || start.find('\0') != std::string_view::npos) {
        throw Error(tr("{}: expected a trace as plain text, not UTF-16, compressed or binary data", printable(name_)));
    }
    const std::string_view first_line = trim(start.substr(0, start.find('\n')));
    if (first_line.find('\r') != std::string_view::npos && start.find('\n') + 1 == start.size()) {
        throw Error(tr("{}: expected lines that end in LF or CRLF, not CR alone", printable(name_)));
    }
    format_ = options.format ? *options.format : detect_format(start);
    parsed_ = start.empty() ? 0 : split_lines(start.substr(0, start.find('\n') + 1))[0].data() - start.data();
}

void TraceReader::refill() {
    std::memmove(buffer_.data(), buffer_.data() + parsed_, filled_ - parsed_);
    filled_ -= parsed_;
    parsed_ = 0;
    filled_ += std::fread(buffer_.data() + filled_, 1, longest_line - filled_, file_.get());
    if (std::ferror(file_.get()) != 0) throw Error(fmt::format("{}: {}", printable(name_), describe_errno(errno)));
    is_at_end_ = filled_ < longest_line;
    if (is_at_end_ && filled_ > 0 && buffer_[filled_ - 1] != '\n') buffer_[filled_++] = '\n';
    if (filled_ > 0 && std::memchr(buffer_.data(), '\n', filled_) == nullptr) {
        throw Error(tr("{}:{}: the line is longer than the limit of {}", printable(name_), line_number_ + 1,
                       format_size(longest_line)));
    }
}

std::span<const Reference> TraceReader::next() {
    references_.clear();
    while (references_.empty() && !(is_at_end_ && parsed_ == filled_)) {
        parse_lines();
        if (!is_at_end_) refill();
    }
    if (references_.empty() && !has_had_any_ && line_number_ > 0) {
        fmt::print(stderr, "{}\n",
                   tr("{}: warning: none of its lines is a data access. Is it a trace?", printable(name_)));
    }
    has_had_any_ = true;
    return references_;
}

inline const char* TraceReader::end_of_line(const char* from) const {
    return *from == '\n' ? from : static_cast<const char*>(std::memchr(from, '\n', buffer_.data() + filled_ - from));
}

[[gnu::always_inline]] inline u64 TraceReader::parse_hex(const char* line, const char*& at) const {
    const char* start = skip_blanks(at);
    if (start[0] == '0' && (start[1] == 'x' || start[1] == 'X')) start += 2;
    const char* end = start;
    u64 value = 0;
    for (; hex_value(*end) != not_hex; end++) {
        value = value << 4 | hex_value(*end);
    }
    if (end == start) refuse(line, start, tr("expected a hexadecimal number"));
    constexpr int most_digits = 16;
    if (end - start > most_digits && std::any_of(start, end - most_digits, [](char c) { return c != '0'; })) {
        refuse(line, start, tr("expected a number of at most 64 bits"));
    }
    at = end;
    return value;
}

[[gnu::always_inline]] inline void TraceReader::add(const char* line, const char* size_at, Kind kind, u64 address,
                                                    u64 size) {
    if (size > largest_access)
        refuse(line, size_at, tr("the size is above the limit of {}", format_size(largest_access)));
    if (kind == Kind::Fetch && !keeps_fetches_) return;
    Reference& reference = references_.emplace_back();
    reference.address = address;
    reference.size = size;
    reference.kind = kind;
}

// Each parser returns how far it has read. The rest of the line is ignored.
[[gnu::always_inline]] inline const char* TraceReader::parse_address_and_size(const char* line, const char* at,
                                                                              Kind kind) {
    const u64 address = parse_hex(line, at);
    if (*at != ',') {
        const bool is_wide = static_cast<u8>(*at) >= 0x80;
        refuse(
            line, at,
            is_wide ? describe_stray_character(first_character({at, end_of_line(at)})) : tr("expected ',' and a size"));
    }
    const char* size_at = at = skip_blanks(at + 1);
    u64 size = 0;
    for (; hex_value(*at) < 10 && size <= largest_access; at++) {
        size = size * 10 + hex_value(*at);
    }
    if (at == size_at) refuse(line, at, tr("expected a size, in decimal"));
    add(line, size_at, kind, address, size);
    return at;
}

// As in the lab's simulator, the second character decides whether a line counts, and the address starts at the fourth.
[[gnu::always_inline]] inline const char* TraceReader::parse_lackey(const char* line) {
    if (line[0] == '\n') return line;
    if (line[0] == ' ' && is_data_letter(line[1]) && is_blank(line[2])) [[likely]] {
        return parse_address_and_size(line, line + 3, static_cast<Kind>(line[1]));
    }
    if (line[0] == 'I' && line[1] == ' ') {
        return keeps_fetches_ && line[2] == ' ' ? parse_address_and_size(line, line + 3, Kind::Fetch) : line;
    }
    const char* letter = skip_blanks(line);
    const auto has_operands = [this](const char* at) {
        const std::string_view rest(skip_blanks(at), end_of_line(at));
        const size_t comma = rest.find_first_not_of("0123456789abcdefABCDEFxX");
        return comma != 0 && comma != std::string_view::npos && rest[comma] == ',';
    };
    if (is_data_letter(line[1]) && line[2] != '\n' && has_operands(line + 3)) {
        if (!is_blank(line[2])) warn(line, tr("the third character is skipped; expected a space there"));
        return parse_address_and_size(line, line + 3, static_cast<Kind>(line[1]));
    }
    if (is_data_letter(line[1]) || (*letter != '\n' && *letter != 'I' && has_operands(letter + 1))) {
        warn(line, tr("this line is skipped; expected one space, L, S or M, a space, and ADDRESS,SIZE"));
    }
    return line;
}

inline const char* TraceReader::parse_cmu(const char* line) {
    const char* letter = skip_blanks(line);
    if (ends_line(*letter)) return letter;
    if (!is_data_letter(*letter) && *letter != 'I') refuse(line, letter, tr("expected L or S"));
    return parse_address_and_size(line, letter + 1, static_cast<Kind>(*letter));
}

inline const char* TraceReader::parse_dinero(const char* line) {
    const char* at = skip_blanks(line);
    if (ends_line(*at)) return at;
    const bool is_extended = format_ == TraceFormat::ExtendedDin;
    const size_t label = (is_extended ? din_letters : din_labels).find(*at);
    if (label == std::string_view::npos || !is_blank(at[1])) {
        refuse(line, at,
               is_extended ? tr("expected r, w, i, m, c or v, and a blank") : tr("expected 0 to 5, and a blank"));
    }
    const auto parse_field = [&] {
        const u64 value = parse_hex(line, at);
        if (!is_blank(*at) && !ends_line(*at)) refuse(line, at, tr("expected a hexadecimal digit or a blank"));
        return value;
    };
    at++;
    const u64 address = parse_field();
    const char* size_at = skip_blanks(at);
    const u64 size = is_extended ? parse_field() : din_size;
    add(line, size_at, din_kinds[label % din_kinds.size()], is_extended ? address : address / din_size * din_size,
        size);
    return at;
}

void TraceReader::parse_lines() {
    const size_t whole_lines = std::string_view(buffer_.data(), filled_).rfind('\n') + 1;
    const char* end = buffer_.data() + whole_lines;
    for (const char* line = buffer_.data() + parsed_; line < end; line = end_of_line(line) + 1) {
        line_number_++;
        if (format_ == TraceFormat::Lackey) {
            line = parse_lackey(line);
        } else {
            line = format_ == TraceFormat::Cmu ? parse_cmu(line) : parse_dinero(line);
        }
    }
    parsed_ = whole_lines;
}

void TraceReader::refuse(const char* line, const char* at, const std::string& message) const {
    const std::string text(line, std::find_if(line, end_of_line(line), ends_line));
    throw Error(render_in_file(error_at({text, line_number_, static_cast<size_t>(at - line)}, message), name_));
}

void TraceReader::warn(const char* line, const std::string& message) {
    if (++warnings_ <= most_warnings) {
        const std::string text(line, std::find_if(line, end_of_line(line), ends_line));
        fmt::print(stderr, "{}\n", render_in_file(warning_at({text, line_number_, 0, 3}, message), name_));
    } else if (warnings_ == most_warnings + 1) {
        fmt::print(stderr, "{}\n", tr("{}: further warnings are not shown", printable(name_)));
    }
}

}  // namespace cutaway::cachelab
