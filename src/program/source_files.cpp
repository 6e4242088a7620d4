#include "program/source_files.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"

namespace cutaway {

std::optional<std::string> read_regular_file(const std::string& path) {
    constexpr u64 size_limit = 64 << 20;
    // Debug information can name anything, and reading a pipe or a terminal would wait for ever.
    std::error_code failure;
    if (!std::filesystem::is_regular_file(path, failure)) return std::nullopt;
    try {
        return read_file(path, size_limit);
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::string_view SourceFiles::line(std::string_view path, u32 number) {
    auto found = files_.find(path);
    if (found == files_.end()) {
        found = files_.emplace(path, File{}).first;
        found->second.text = reader_(found->first).value_or("");
        found->second.lines = split_lines(found->second.text);
    }
    const std::vector<std::string_view>& lines = found->second.lines;
    return number >= 1 && number <= lines.size() ? lines[number - 1] : "";
}

std::string short_path(std::string_view path) {
    std::error_code failure;
    const std::string here = std::filesystem::current_path(failure) / "";
    return std::string(path.starts_with(here) ? path.substr(here.size()) : path);
}

bool has_extension(const std::string& name, std::initializer_list<std::string_view> extensions) {
    return std::ranges::count(extensions, std::filesystem::path(name).extension().string()) != 0;
}

bool is_cpp_source(const std::string& name) {
    return has_extension(name, {".cpp", ".cc", ".cxx", ".C"});
}

bool is_source(const std::string& name) {
    return is_cpp_source(name) || has_extension(name, {".c", ".s", ".S"});
}

bool is_header(const std::string& name) {
    return has_extension(name, {".h", ".hpp", ".hh", ".hxx"});
}

}  // namespace cutaway
