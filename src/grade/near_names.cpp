// What browsers, editors and course systems do to a file's name on its way from a student to a grader.
#include <filesystem>
#include <regex>

#include "base/text.h"
#include "grade/students.h"

namespace cutaway::grade {
namespace {

// What comes before the wanted stem in the name, if the rest differs only as a copy's name does.
std::optional<std::string> prefix_of(const std::string& given, const std::string& wanted) {
    static const std::regex copy_marks(R"(( ?\(\d+\)| ?（\d+）|[-_ ]\d{1,2}|[ _-]copy| - copy| - 副本|的副本){0,3} ?)");
    const std::filesystem::path asked = lower_case(wanted);
    const std::string stem = asked.stem();
    const std::string extension = asked.extension();

    // Windows hides extensions, so its editors often add a second one.
    std::string name = lower_case(given);
    name.erase(name.find_last_not_of(' ') + 1);
    for (const std::string& added : {std::string(".txt"), extension}) {
        if (name.ends_with(extension + added)) name.resize(name.size() - added.size());
    }
    if (!name.ends_with(extension)) return std::nullopt;
    name.resize(name.size() - extension.size());

    const size_t start = name.rfind(stem);
    if (start == std::string::npos || !std::regex_match(name.substr(start + stem.size()), copy_marks)) {
        return std::nullopt;
    }
    return name.substr(0, start);
}

}  // namespace

bool is_copy_of(const std::string& name, const std::string& wanted) {
    const std::optional<std::string> prefix = prefix_of(name, wanted);
    return prefix == "" || prefix == "copy of ";
}

// Without a number the prefix may be part of another file's own name, as in test_twice.c.
bool is_near_name(const std::string& name, const std::string& wanted) {
    static const std::regex numbered(R"(.*\d\d(_assignsubmission_file)?[-_ ]|\d{4}.*[-_ ])");
    const std::optional<std::string> prefix = prefix_of(name, wanted);
    return prefix && (is_copy_of(name, wanted) || std::regex_match(*prefix, numbered));
}

bool looks_renamed(const std::string& name) {
    static const std::regex marks(R"(\(\d+\)|（\d+）| copy|副本|_\d+_\d+_|-\d\.)");
    return std::regex_search(lower_case(name), marks);
}

// Canvas writes STUDENT_[LATE_]USER_FILE_NAME, and Moodle STUDENT_NUMBER_assignsubmission_file_NAME.
std::optional<std::string> owner_in_download(const std::string& name) {
    static const std::regex pattern(R"(([^_]+)_(?:LATE_|late_)?(\d+)_(?:\d+|assignsubmission_file)_.+)");
    constexpr size_t longest_name = 255;
    std::smatch parts;
    if (name.size() > longest_name || !std::regex_match(name, parts, pattern)) return std::nullopt;
    return parts.str(1) + '_' + parts.str(2);
}

}  // namespace cutaway::grade
