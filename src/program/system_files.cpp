#include "program/system_files.h"

namespace cutaway {

bool is_system_path(std::string_view path) {
    constexpr std::array folders = {
        "/lib/",       "/lib32/",     "/lib64/",      "/libx32/",      "/usr/lib/",
        "/usr/lib32/", "/usr/lib64/", "/usr/libx32/", "/usr/include/", "/usr/local/include/"};
    return std::ranges::any_of(folders, [&](std::string_view folder) { return path.starts_with(folder); });
}

bool is_dynamic_loader(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.starts_with("ld-") && name.find(".so") != std::string_view::npos;
}

}  // namespace cutaway
