// Reads the messages of a failed build, to learn what went wrong and where. Builds run under LC_ALL=C.
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "base/files.h"
#include "base/system_errors.h"
#include "grade/build.h"

namespace cutaway::grade {
namespace {

using Phrases = std::initializer_list<std::string_view>;

constexpr std::string_view digits = "0123456789";
constexpr std::array errors_of_computer = {ENOSPC, EDQUOT, EFBIG, ENOMEM, EAGAIN, EMFILE, ENFILE, EIO, EROFS, ESTALE};

bool has_any(std::string_view line, Phrases phrases) {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return line.find(phrase) != line.npos; });
}

// gcc quotes the source as "   12 | text". What the student wrote there is no message.
bool is_aside(std::string_view line) {
    const size_t start = line.find_first_not_of(" 0123456789+");
    return start == line.npos || line[start] == '|' || has_any(line, {": warning: ", ": note: "});
}

struct Located {
    std::string_view file;
    std::string_view message;
};

// Takes apart "FILE:LINE: message" and "FILE:LINE:COLUMN: message".
std::optional<Located> split_place(std::string_view line) {
    const size_t end = line.find(": ");
    if (end == line.npos) return std::nullopt;
    std::string_view file = line.substr(0, end);
    while (true) {
        const size_t colon = file.find_last_not_of(digits);
        if (colon == file.npos || colon + 1 == file.size() || file[colon] != ':') break;
        file = file.substr(0, colon);
    }
    if (file.size() == end) return std::nullopt;
    return Located{file, line.substr(end + 2)};
}

// The rest of the line from where one of the phrases starts.
std::optional<std::string> find_phrase(std::string_view line, Phrases phrases) {
    for (const std::string_view phrase : phrases) {
        if (const size_t start = line.find(phrase); start != line.npos) return std::string(line.substr(start));
    }
    return std::nullopt;
}

std::optional<BuildError> read_line(std::string_view line) {
    if (is_aside(line)) return std::nullopt;
    if (const auto cause = find_phrase(line, {"undefined reference to"}))
        return {{BuildError::Kind::Undefined, "", *cause}};
    if (const auto cause = find_phrase(line, {"multiple definition of"})) {
        return {{BuildError::Kind::Duplicate, "", cause->substr(0, cause->find(';'))}};
    }
    if (const auto cause = find_phrase(line, {"No rule to make target", "ld: cannot find "})) {
        return {{BuildError::Kind::Missing, "", *cause}};
    }
    const bool lacks_file = has_any(line, {"No such file or directory", "' file not found"});
    if (const std::optional<Located> place = split_place(line)) {
        if (!has_any(place->message, {"error: ", "Error: ", "*** "})) return std::nullopt;
        return {{lacks_file ? BuildError::Kind::Missing : BuildError::Kind::InFile, std::string(place->file),
                 std::string(place->message)}};
    }
    if (lacks_file || has_any(line, {"no input files", "no makefile found"})) {
        return {{BuildError::Kind::Missing, "", std::string(line)}};
    }
    const std::string_view tool = line.substr(0, line.find(": "));
    const bool is_from_compiler = has_any(tool, {"cc", "++", "clang", "<command-line>"}) && has_any(line, {"error: "});
    if (has_any(line, {": unrecognized option"}) || (is_from_compiler && !has_any(line, {"command failed"}))) {
        return {{BuildError::Kind::BadOption, "", std::string(line)}};
    }
    return std::nullopt;
}

bool is_about_trouble(std::string_view line) {
    const auto names_error = [&](int number) { return has_any(line, {std::strerror(number), describe_errno(number)}); };
    const bool lacks_memory = has_any(line, {"out of memory", "Out of memory", "memory exhausted", "bad_alloc"});
    const bool was_ended = has_any(
        line, {"Killed", "Terminated", "Segmentation fault", "Bus error", "Aborted", "signal terminated program",
               "terminated with signal", "limit exceeded", "internal compiler error", "] Error 13", "] Error 143"});
    const bool did_not_start =
        has_any(line, {"cannot execute", "Cannot fork", "command not found", ": not found", "] Error 126",
                       "] Error 127", "cannot find 'ld'", "error while loading shared", "Cannot create temporary"});
    const bool is_cutaways = line.starts_with(sandbox_complaint);
    return !is_aside(line) && (lacks_memory || was_ended || did_not_start || is_cutaways ||
                               std::ranges::any_of(errors_of_computer, names_error));
}

}  // namespace

std::vector<BuildError> find_build_errors(std::string_view messages) {
    std::vector<BuildError> errors;
    for (const std::string_view line : split_lines(messages)) {
        if (std::optional<BuildError> error = read_line(line)) errors.push_back(std::move(*error));
    }
    return errors;
}

bool tells_of_trouble(std::string_view messages) {
    return std::ranges::any_of(split_lines(messages), is_about_trouble);
}

std::string_view from_first_error(std::string_view messages) {
    constexpr std::ptrdiff_t lines_before = 10;
    const std::vector<std::string_view> lines = split_lines(messages);
    const auto error = std::ranges::find_if(
        lines, [](std::string_view line) { return read_line(line).has_value() || is_about_trouble(line); });
    if (error == lines.end() || error - lines.begin() <= lines_before) return messages;
    return messages.substr((error - lines_before)->data() - messages.data());
}

}  // namespace cutaway::grade
