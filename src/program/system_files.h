// Which files belong to the system, as opposed to the user.
#pragma once

#include <string_view>

namespace cutaway {

// Whether it is installed with the system, as programs, libraries and configuration are.
bool is_system_file(std::string_view path);

// Whether it is among the system's libraries and headers, whose code reports fold away. An installed program such as
// /usr/bin/sort is not, since whoever runs it wants to see its functions.
bool is_system_path(std::string_view path);

// Goes by the file's name alone, so that is all that `path` need be.
bool is_dynamic_loader(std::string_view path);

}  // namespace cutaway
