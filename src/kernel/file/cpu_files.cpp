// What /sys and /proc say of the machine's cores, which is where lscpu looks. The caches are the ones that cpuid
// reports.
#include "base/bits.h"
#include "base/lists.h"
#include "base/text.h"
#include "cpu/x86/cpuid.h"
#include "kernel/file/proc.h"
#include "kernel/kernel.h"

namespace cutaway::os {

namespace {

// Under a schedule the clock stands still, and stored runs have seen what that does to one core's idle time.
u64 idle_time_of(const Kernel& kernel, const CoreView& core) {
    if (kernel.hardware.core_count() == 1) return kernel.hardware.idle_time;
    return std::max<u64>(kernel.now(), core.instructions) - core.instructions;
}

}  // namespace

u64 idle_time_of_cores(const Kernel& kernel) {
    return sum_of(view_cores(kernel), [&](const CoreView& core) { return idle_time_of(kernel, core); });
}

std::string mask_cores(const Kernel& kernel, CoreSet cores) {
    constexpr u32 group = 32;
    const u32 count = kernel.hardware.core_count();
    const auto digits_for = [](u32 bits) { return (bits + 3) / 4; };
    if (count <= group) return fmt::format("{:0{}x}", cores, digits_for(count));
    return fmt::format("{:0{}x},{:08x}", cores >> group, digits_for(count - group), cores & low_mask(group));
}

std::string list_cores(CoreSet cores) {
    std::vector<std::string> runs;
    while (cores != 0) {
        const unsigned first = std::countr_zero(cores);
        const unsigned count = std::countr_one(cores >> first);
        runs.push_back(count == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + count - 1));
        cores &= ~(low_mask(count) << first);
    }
    return join(runs, ",");
}

// The baseline's list is the one that recordings have seen, and they have seen nothing of where one core lies.
std::string cpuinfo(const Kernel& kernel, const Process& /*reader*/) {
    const Isa isa = kernel.hardware.isa;
    const u32 count = kernel.hardware.core_count();
    const bool is_baseline = isa == Isa::Baseline;
    const std::string flags =
        is_baseline ? "fpu tsc cx8 cmov mmx fxsr sse sse2 syscall nx lm" : std::string(x86::feature_names(isa));
    std::string text;
    for (u32 core = 0; core < count; core++) {
        text += fmt::format("processor\t: {}\n", core);
        if (!is_baseline)
            text += fmt::format("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: {}\n", x86::model_number(isa));
        text += "model name\t: Cutaway\ncpu MHz\t\t: 1000.000\n";
        if (count > 1) text += fmt::format("physical id\t: 0\nsiblings\t: {}\ncore id\t\t: {}\n", count, core);
        text += fmt::format("cpu cores\t: {}\nflags\t\t: {}\n\n", count, flags);
    }
    return text;
}

std::string describe_cpu_times(const Kernel& kernel) {
    const auto line = [](const std::string& name, u64 busy, u64 idle) {
        return fmt::format("{} {} 0 0 {} 0 0 0 0 0 0\n", name, busy / clock_tick, idle / clock_tick);
    };
    const std::vector<CoreView> cores = view_cores(kernel);
    std::string lines;
    for (size_t core = 0; core < cores.size(); core++) {
        const u64 idle = idle_time_of(kernel, cores[core]);
        lines += line(fmt::format("cpu{}", core), cores[core].instructions, idle);
    }
    return line("cpu ", kernel.hardware.instructions, idle_time_of_cores(kernel)) + lines;
}

std::map<std::string, std::string> describe_cpu(const Kernel& kernel, u32 core) {
    const CoreSet all_cores = low_mask(kernel.hardware.core_count());
    std::map<std::string, std::string> files;
    const auto add = [&](const std::string& path, const auto& value) { files[path] = fmt::format("{}\n", value); };
    const auto add_set = [&](const std::string& mask_path, const std::string& list_path, CoreSet cores) {
        add(mask_path, mask_cores(kernel, cores));
        add(list_path, list_cores(cores));
    };

    for (const std::string group : {"/topology/thread_siblings", "/topology/core_cpus"}) {
        add_set(group, group + "_list", only_core(core));
    }
    for (const std::string group : {"/topology/core_siblings", "/topology/package_cpus"}) {
        add_set(group, group + "_list", all_cores);
    }
    add("/topology/core_id", core);
    add("/topology/physical_package_id", 0);

    constexpr std::tuple<CacheLevel, u32, std::string_view> caches[] = {
        {L1d, 1, "Data"}, {L1i, 1, "Instruction"}, {L2, 2, "Unified"}, {L3, 3, "Unified"}};
    u32 index = 0;
    for (const auto& [which, level, contents] : caches) {
        const std::optional<CacheConfig>& cache = kernel.hardware.advertised_caches[which];
        if (!cache) continue;
        const std::string folder = fmt::format("/cache/index{}/", index++);
        add(folder + "id", which == L3 ? 0 : core);
        add(folder + "level", level);
        add(folder + "type", contents);
        add(folder + "size", fmt::format("{}K", cache->size / 1024));
        add(folder + "ways_of_associativity", cache->ways);
        add(folder + "number_of_sets", cache->sets());
        add(folder + "coherency_line_size", cache->line);
        add(folder + "physical_line_partition", 1);
        add_set(folder + "shared_cpu_map", folder + "shared_cpu_list", which == L3 ? all_cores : only_core(core));
    }
    return files;
}

}  // namespace cutaway::os
