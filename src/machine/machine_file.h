// Machine files: the hardware to simulate, in TOML. docs/machine-files.md describes them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hardware/config.h"
#include "hardware/isa.h"
#include "machine/core_config.h"

namespace cutaway {

struct MachineFile {
    std::string name;
    Isa isa = Isa::V3;
    u32 cores = 1;
    bool has_own_cores = false;  // the number does not come from a preset that it extends
    HierarchyConfig hierarchy;
    std::optional<CoreConfig> core;
};

constexpr std::string_view default_machine = "core-i7";
constexpr std::string_view default_core = "haswell";

// The machines that are built in.
std::vector<std::string> preset_names();

// These throw an Error that names the file, the line and the cause.
MachineFile load_machine_file(const std::string& preset_or_path);
MachineFile parse_machine_file(std::string_view text, const std::string& name);

// Cores whose caches could not be kept coherent are an Error, if they were asked for. But a machine that only changes a
// preset's caches was not written with cores in mind, and gets one.
void settle_cores(MachineFile& machine);

// A machine that describes no core has that of `default_core`.
CoreConfig core_or_default(const std::optional<CoreConfig>& core);

// Changes one level as an option does: by "SIZE,WAYS,LINE" for a cache, "ENTRIES,WAYS" for a TLB, or "none".
// The level keeps its policies and its latency.
void override_level(HierarchyConfig& config, CacheLevel level, std::string_view shape);
void override_level(HierarchyConfig& config, TlbLevel level, std::string_view shape);

}  // namespace cutaway
