#include "program/system_files.h"

#include <algorithm>
#include <initializer_list>

namespace cutaway {
namespace {

bool is_in_any(std::string_view path, std::initializer_list<std::string_view> folders) {
    return std::ranges::any_of(folders, [&](std::string_view folder) { return path.starts_with(folder); });
}

}  // namespace

bool is_system_file(std::string_view path) {
    return is_system_path(path) || is_in_any(path, {"/usr/", "/etc/", "/bin/", "/sbin/"});
}

bool is_system_path(std::string_view path) {
    return is_in_any(path, {"/lib/", "/lib32/", "/lib64/", "/libx32/", "/usr/lib/", "/usr/lib32/", "/usr/lib64/",
                            "/usr/libx32/", "/usr/include/", "/usr/local/include/"});
}

bool is_dynamic_loader(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.starts_with("ld-") && name.find(".so") != std::string_view::npos;
}

}  // namespace cutaway
