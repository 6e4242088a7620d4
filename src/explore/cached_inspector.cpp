#include "explore/cached_inspector.h"

namespace cutaway::explore {

Inspector& CachedInspector::show(const Machine& machine, const Machine& later) {
    std::vector<std::string> paths;
    for (u64 file = 1; file <= code_file_count(later.kernel()); file++) {
        paths.push_back(code_file_path(later.kernel(), file));
    }
    const auto [known, met] = std::ranges::mismatch(paths_, paths);
    const bool agrees = known == paths_.end() || met == paths.end();
    if (!inspector_ || !agrees)
        inspector_.emplace(machine_, runner_.host(), InspectorOptions{.read_file = read_source_});
    if (met != paths.end()) paths_ = paths;
    machine_ = machine;
    return *inspector_;
}

}  // namespace cutaway::explore
