#include "inspect/loaded_code.h"

namespace cutaway {

std::vector<LoadedCode> loaded_code(Inspector& inspector, Pid process, bool with_system_libraries) {
    const std::string program = view_process(inspector.kernel(), process).program;
    std::vector<LoadedCode> code;
    for (const RegionView& region : view_regions(inspector.kernel(), process)) {
        const bool is_wanted = with_system_libraries || region.path == program || !is_system_path(region.path);
        if (!region.executable || region.code_file == 0 || !is_wanted) continue;
        const CodePlace place = inspector.locate({region.code_file, region.offset});
        if (place.binary != nullptr) code.push_back({place.binary, region.start.value - place.address.value});
    }
    return code;
}

}  // namespace cutaway
