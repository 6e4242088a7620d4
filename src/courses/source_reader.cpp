#include "courses/source_reader.h"

#include <algorithm>

#include "base/files.h"
#include "kernel/options.h"

namespace cutaway {

FileReader source_reader_within(std::vector<fs::path> folders) {
    folders.insert(folders.end(), {".", "/usr/include"});
    return [folders](const std::string& path) {
        std::error_code failure;
        const fs::path real = fs::canonical(path, failure);
        const auto holds_it = [&](const fs::path& folder) {
            const fs::path place = fs::canonical(folder, failure);
            return !failure && os::is_within(real.native(), place.native());
        };
        return std::ranges::any_of(folders, holds_it) ? read_regular_file(path) : std::nullopt;
    };
}

}  // namespace cutaway
