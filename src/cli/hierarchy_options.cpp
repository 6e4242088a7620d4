#include "cli/hierarchy_options.h"

#include <algorithm>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "hardware/per_core.h"

namespace cutaway::cli {
namespace {

template <typename Level>
void apply_shape(HierarchyConfig& config, Level level, std::string_view name, const std::string& shape) {
    try {
        if (!shape.empty()) override_level(config, level, shape);
    } catch (const Error& error) {
        throw Error(fmt::format("--{}: {}", name, error.what()));
    }
}

}  // namespace

HierarchyOptions::HierarchyOptions(Options& options) {
    options.heading(tr("The machine"));
    options.text("--machine", "NAME|FILE", name_, tr("A preset or a TOML machine file (default {})", default_machine));
    for (size_t level = 0; level < cache_names.size(); level++) {
        options.text(fmt::format("--{}", cache_names[level]), "SIZE,WAYS,LINE", cache_shapes_[level],
                     tr("Change this cache, as in 32K,8,64, or remove it with none"));
    }
    for (size_t level = 0; level < tlb_names.size(); level++) {
        options.text(fmt::format("--{}", tlb_names[level]), "ENTRIES,WAYS", tlb_shapes_[level],
                     tr("Change this TLB, as in 64,4, or remove it with none"));
    }
}

void HierarchyOptions::add_isa(Options& options) {
    const auto set_isa = [this](const std::string& name) {
        const auto* found = std::ranges::find(isa_names, name);
        if (found == isa_names.end()) throw Error(tr("choose x86-64, x86-64-v2 or x86-64-v3"));
        isa_ = static_cast<Isa>(found - isa_names.begin());
    };
    options.value("--isa", "LEVEL", set_isa,
                  tr("The processor's instructions: x86-64, x86-64-v2 or x86-64-v3 (default)"));
}

void HierarchyOptions::add_cores(Options& options) {
    const auto set_cores = [this](const std::string& list) {
        const std::vector<u64> numbers = parse_sizes(list);
        const auto is_possible = [](u64 number) { return number >= 1 && number <= most_cores; };
        if (numbers.empty() || numbers.size() > most_cores || !std::ranges::all_of(numbers, is_possible))
            throw Error(tr("a machine has from 1 to {} cores", most_cores));
        cores_.assign(numbers.begin(), numbers.end());
    };
    options.value("--cores", "N", set_cores,
                  tr("How many cores there are (default 4). For run, a list such as 1,2,4,8 draws the speed-up"));
}

bool HierarchyOptions::are_given() const {
    return !name_.empty() || cache_shapes_ != decltype(cache_shapes_){} || tlb_shapes_ != decltype(tlb_shapes_){};
}

MachineFile HierarchyOptions::machine() const {
    const MachineFile file = load_machine_file(name_.empty() ? std::string(default_machine) : name_);
    MachineFile changed = file;
    changed.isa = isa_.value_or(file.isa);
    for (const CacheLevel level : {L1i, L1d, L2, L3}) {
        apply_shape(changed.hierarchy, level, cache_names[level], cache_shapes_[level]);
    }
    for (const TlbLevel level : {Itlb, Dtlb, L2Tlb}) {
        apply_shape(changed.hierarchy, level, tlb_names[level], tlb_shapes_[level]);
    }
    if (!cores_.empty()) {
        changed.cores = std::ranges::max(cores_);
        changed.has_own_cores = true;
    }
    settle_cores(changed);
    if (changed.hierarchy != file.hierarchy) changed.name = tr("a changed {}", file.name);
    return changed;
}

}  // namespace cutaway::cli
