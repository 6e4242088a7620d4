// Source files: what their names say, and the text of their lines, for showing beside what they did.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace cutaway {

// Gives the bytes of a file, if it is there. A recording supplies one of its own.
using FileReader = std::function<std::optional<std::string>(const std::string& path)>;

std::optional<std::string> read_regular_file(const std::string& path);

class SourceFiles {
public:
    explicit SourceFiles(FileReader reader = read_regular_file) : reader_(std::move(reader)) {}

    // As it is in the file, without the line end. Empty when the file or the line is not there.
    std::string_view line(std::string_view path, u32 number);

private:
    struct File {
        std::string text;
        std::vector<std::string_view> lines;
    };

    FileReader reader_;
    std::map<std::string, File, std::less<>> files_;
};

// A path as the user would type it: relative if it is under the current folder.
std::string short_path(std::string_view path);

bool has_extension(const std::string& name, std::initializer_list<std::string_view> extensions);

bool is_cpp_source(const std::string& name);
bool is_source(const std::string& name);  // C, C++ or assembly
bool is_header(const std::string& name);

}  // namespace cutaway
