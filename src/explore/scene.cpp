#include "explore/scene.h"

#include "kernel/kernel.h"

namespace cutaway::explore {

Inspector& Scene::show(const Machine& machine, const Machine& later) {
    std::vector<std::string> paths;
    for (const os::CodeFile& file : *later.kernel().files.code_files) {
        paths.push_back(file.path);
    }
    const auto [known, met] = std::ranges::mismatch(paths_, paths);
    const bool agrees = known == paths_.end() || met == paths.end();
    if (!inspector_ || !agrees) inspector_.emplace(machine_, rig_.host(), InspectorOptions{.read_file = read_source_});
    if (met != paths.end()) paths_ = paths;
    machine_ = machine;
    return *inspector_;
}

}  // namespace cutaway::explore
