#include "machine/machine_file.h"

#include <bit>
#include <filesystem>

#include "base/bits.h"
#include "base/embedded.h"
#include "base/lists.h"
#include "hardware/per_core.h"
#include "machine/toml_reader.h"

namespace cutaway {

std::span<const EmbeddedFile> machine_presets();

namespace {

constexpr u64 file_size_limit = 16 << 10;
constexpr u64 longest_latency = 1'000'000;
constexpr u64 longest_in_core = 500;
constexpr auto core_tables =
    std::to_array<std::string_view>({"core", "operations", "predictor", "misses", "prefetcher", "dram"});

void read_replacement(TableReader& reader, Replacement& target) {
    reader.choice<Replacement>(
        "replacement", target,
        {{"lru", Replacement::Lru}, {"fifo", Replacement::Fifo}, {"random", Replacement::Random}});
}

void read_level(TableReader& reader, std::optional<CacheConfig>& level) {
    CacheConfig cache = level.value_or(CacheConfig{});
    reader.size("size", cache.size);
    reader.number("ways", cache.ways);
    reader.number("line", cache.line);
    read_replacement(reader, cache.replacement);
    reader.choice<bool>("write_policy", cache.write_back, {{"write-back", true}, {"write-through", false}});
    reader.flag("write_allocate", cache.write_allocate);
    reader.number("latency", cache.latency, longest_latency);
    reader.refuse_other_keys();
    if (!level) {
        reader.require("size");
        reader.require("ways");
    }
    reader.refuse_fault(find_fault(cache));
    level = cache;
}

void read_level(TableReader& reader, std::optional<TlbConfig>& level) {
    TlbConfig tlb = level.value_or(TlbConfig{});
    reader.number("entries", tlb.entries);
    reader.number("ways", tlb.ways);
    read_replacement(reader, tlb.replacement);
    reader.number("latency", tlb.latency, longest_latency);
    reader.refuse_other_keys();
    if (!level) {
        reader.require("entries");
        reader.require("ways");
    }
    reader.refuse_fault(find_fault(tlb));
    level = tlb;
}

void read_hierarchy(TableReader& file, HierarchyConfig& config) {
    for (size_t level = 0; level < cache_names.size(); level++) {
        file.table(cache_names[level], [&](TableReader& table) { read_level(table, config.caches[level]); });
    }
    for (size_t level = 0; level < tlb_names.size(); level++) {
        file.table(tlb_names[level], [&](TableReader& table) { read_level(table, config.tlbs[level]); });
    }
    file.table("memory", [&](TableReader& table) { table.number("latency", config.memory_latency, longest_latency); });
    file.table("coherence", [&](TableReader& table) {
        table.number("transfer", config.transfer_latency, longest_latency);
        table.number("invalidation", config.invalidation_latency, longest_latency);
    });
    file.table("page_walk", [&](TableReader& table) {
        table.number("latency", config.walk_latency, longest_latency);
        table.flag("uses_caches", config.walks_use_caches);
    });
}

constexpr unsigned numbered_units = 16;
constexpr u64 most_micro_ops = 16;

// Nothing, unless it is a list of one unit or more.
std::optional<UnitSet> parse_units(const toml::node& node) {
    const toml::array* list = node.as_array();
    if (list == nullptr || list->empty()) return std::nullopt;
    UnitSet units = 0;
    for (const toml::node& item : *list) {
        const auto unit = static_cast<u64>(item.value_exact<i64>().value_or(-1));
        if (unit >= numbered_units) return std::nullopt;
        units |= UnitSet{1} << unit;
    }
    return units;
}

// `units` lists units that other operations may share. `count` asks for so many that nothing else uses.
void read_units(TableReader& reader, CoreConfig& core, UnitSet& units) {
    if (const toml::node* node = reader.find("units")) {
        const std::optional<UnitSet> listed = parse_units(*node);
        if (!listed) {
            reader.fail(*node, tr("units must list one unit or more, from 0 to {}, as in [0, 1]", numbered_units - 1));
        }
        units = *listed;
    }
    u32 count = 0;
    reader.positive("count", count, numbered_units);
    if (count == 0) return;
    if (reader.has("units")) reader.refuse_fault(tr("give units or count, not both"));
    unsigned first = numbered_units;
    for (const OperationTiming& other : core.operations) {
        first = std::max<unsigned>(first, std::bit_width(other.units));
    }
    if (first + count > most_units)
        reader.refuse_fault(tr("the counts add up to over {}", most_units - numbered_units));
    units = low_mask(count) << first;
}

void read_further_micro_ops(TableReader& reader, std::vector<UnitSet>& also) {
    const toml::node* node = reader.find("also");
    if (node == nullptr) return;
    const toml::array* list = node->as_array();
    const auto is_units = [](const toml::node& item) { return parse_units(item).has_value(); };
    if (list == nullptr || list->size() > most_micro_ops || !std::all_of(list->begin(), list->end(), is_units)) {
        reader.fail(*node,
                    tr("also must list the units of up to {} micro-operations, as in [[0], [1, 5]]", most_micro_ops));
    }
    also.clear();
    for (const toml::node& item : *list) {
        also.push_back(*parse_units(item));
    }
}

void read_operations(TableReader& reader, CoreConfig& core) {
    constexpr u64 most_slots = 255;
    for (size_t index = 0; index < operation_names.size(); index++) {
        OperationTiming& operation = core.operations[index];
        reader.table(operation_names[index], [&](TableReader& table) {
            table.positive("latency", operation.latency, longest_in_core);
            table.positive("issue", operation.issue, longest_in_core);
            table.positive("micro_ops", operation.micro_ops, most_micro_ops);
            read_units(table, core, operation.units);
            read_further_micro_ops(table, operation.also);
            if (table.has("slots")) table.positive("slots", operation.slots.emplace(), most_slots);
        });
    }
}

void read_pipeline(TableReader& reader, CoreConfig& core) {
    constexpr u64 widest = 64;
    constexpr u64 longest_queue = 1024;
    reader.positive("width", core.width, widest);
    reader.positive("loop_unrolling", core.loop_unrolling, widest);
    reader.positive("reorder_buffer", core.reorder_buffer, longest_queue);
    reader.positive("load_queue", core.load_queue, longest_queue);
    reader.positive("store_queue", core.store_queue, longest_queue);
    reader.positive("store_forwarding", core.store_forwarding, longest_in_core);
    reader.flag("renaming", core.renaming);
    reader.flag("move_elimination", core.move_elimination);
    reader.flag("micro_fusion", core.micro_fusion);
    reader.flag("macro_fusion", core.macro_fusion);
}

void read_predictor(TableReader& reader, PredictorConfig& predictor) {
    using Kind = PredictorConfig::Kind;
    constexpr u64 longest_history = 22;
    constexpr u64 deepest_stack = 1024;
    reader.choice<Kind>("kind", predictor.kind,
                        {{"static", Kind::Static}, {"two-bit", Kind::TwoBit}, {"gshare", Kind::Gshare}});
    reader.positive("entries", predictor.entries, u64{1} << longest_history);
    reader.number("history", predictor.history, longest_history);
    reader.number("return_stack", predictor.return_stack, deepest_stack);
    reader.number("penalty", predictor.penalty, longest_in_core);
    if (!std::has_single_bit(predictor.entries)) reader.refuse_fault(tr("entries must be a power of two"));
}

void read_core(TableReader& file, CoreConfig& core) {
    constexpr u64 most = 256;
    file.table("core", [&](TableReader& table) { read_pipeline(table, core); });
    file.table("operations", [&](TableReader& table) { read_operations(table, core); });
    file.table("predictor", [&](TableReader& table) { read_predictor(table, core.predictor); });
    file.table("misses", [&](TableReader& table) {
        table.positive("outstanding", core.misses.outstanding, most);
        table.positive("l2_transfer", core.misses.l2_transfer, longest_in_core);
        table.positive("l3_transfer", core.misses.l3_transfer, longest_in_core);
    });
    file.table("prefetcher", [&](TableReader& table) {
        table.number("streams", core.prefetcher.streams, most);
        table.positive("distance", core.prefetcher.distance, most);
    });
    file.table("dram", [&](TableReader& table) {
        table.positive("banks", core.dram.banks, most);
        table.size("row", core.dram.row);
        table.number("row_miss", core.dram.row_miss, longest_in_core);
        table.positive("transfer", core.dram.transfer, longest_in_core);
        if (core.dram.row == 0) table.refuse_fault(tr("row must be at least one byte"));
    });
}

std::optional<MachineFile> find_preset(const std::string& name) {
    for (const EmbeddedFile& preset : machine_presets()) {
        if (preset.name == name + ".toml") {
            MachineFile machine = parse_machine_file(preset.content, name);
            machine.has_own_cores = false;
            return machine;
        }
    }
    return std::nullopt;
}

// The numbers of "32K,8,64". None unless there are `count` of them, and all but the first fit 32 bits.
std::vector<u64> parse_shape(std::string_view shape, size_t count) {
    const std::vector<u64> numbers = parse_sizes(shape);
    const auto fits = [](u64 number) { return number <= std::numeric_limits<u32>::max(); };
    return numbers.size() == count && std::all_of(numbers.begin() + 1, numbers.end(), fits) ? numbers
                                                                                            : std::vector<u64>();
}

}  // namespace

std::vector<std::string> preset_names() {
    const auto name_of = [](const EmbeddedFile& file) { return std::filesystem::path(file.name).stem().string(); };
    return transformed(machine_presets(), name_of);
}

MachineFile load_machine_file(const std::string& preset_or_path) {
    if (const std::optional<MachineFile> preset = find_preset(preset_or_path)) return *preset;
    std::error_code failure;
    if (!preset_or_path.ends_with(".toml") && !std::filesystem::exists(preset_or_path, failure)) {
        throw Error(tr("there is no machine '{}'. Name a TOML file, or one of: {}", printable(preset_or_path),
                       join(preset_names(), ", ")));
    }
    return parse_machine_file(read_file(preset_or_path, file_size_limit), preset_or_path);
}

MachineFile parse_machine_file(std::string_view text, const std::string& name) {
    const toml::table document = parse_toml(text, name);
    TableReader file(document, name, "");
    MachineFile machine;
    if (const toml::node* base = file.find("extends")) {
        const std::optional<MachineFile> preset = find_preset(base->value_or(std::string()));
        if (!preset) file.fail(*base, tr("extends must name one of: {}", join(preset_names(), ", ")));
        machine = *preset;
    }
    machine.name = name;
    file.choice<Isa>(
        "isa", machine.isa,
        {{name_of(Isa::Baseline), Isa::Baseline}, {name_of(Isa::V2), Isa::V2}, {name_of(Isa::V3), Isa::V3}});
    file.positive("cores", machine.cores, most_cores);
    machine.has_own_cores = file.has("cores");
    read_hierarchy(file, machine.hierarchy);
    const std::optional<std::string> incoherence = find_incoherence(machine.hierarchy);
    if (machine.has_own_cores && machine.cores > 1 && incoherence) file.fail(*file.find("cores"), *incoherence);
    const bool has_core = std::ranges::any_of(core_tables, [&](std::string_view table) { return file.has(table); });
    CoreConfig core = has_core && name != default_core ? core_or_default(machine.core) : CoreConfig{};
    read_core(file, core);
    if (has_core) machine.core = core;
    file.refuse_other_keys();
    if (document.empty()) {
        throw Error(tr("{}: it describes nothing. Start it with: extends = \"{}\"", printable(name), default_machine));
    }
    return machine;
}

void settle_cores(MachineFile& machine) {
    const std::optional<std::string> incoherence = find_incoherence(machine.hierarchy);
    if (machine.cores == 1 || !incoherence) return;
    if (machine.has_own_cores) throw Error(tr("There cannot be {} cores: {}.", machine.cores, *incoherence));
    machine.cores = 1;
}

CoreConfig core_or_default(const std::optional<CoreConfig>& core) {
    return core ? *core : *load_machine_file(std::string(default_core)).core;
}

void override_level(HierarchyConfig& config, CacheLevel level, std::string_view shape) {
    if (shape == "none") {
        config.caches[level].reset();
        return;
    }
    const std::vector<u64> numbers = parse_shape(shape, 3);
    if (numbers.empty()) throw Error(tr("'{}' is neither SIZE,WAYS,LINE, as in 32K,8,64, nor none", printable(shape)));
    CacheConfig cache = config.caches[level].value_or(CacheConfig{});
    cache.size = numbers[0];
    cache.ways = numbers[1];
    cache.line = numbers[2];
    if (const auto fault = find_fault(cache)) throw Error(*fault);
    config.caches[level] = cache;
}

void override_level(HierarchyConfig& config, TlbLevel level, std::string_view shape) {
    if (shape == "none") {
        config.tlbs[level].reset();
        return;
    }
    const std::vector<u64> numbers = parse_shape(shape, 2);
    if (numbers.empty()) throw Error(tr("'{}' is neither ENTRIES,WAYS, as in 64,4, nor none", printable(shape)));
    TlbConfig tlb = config.tlbs[level].value_or(TlbConfig{});
    tlb.entries = std::min<u64>(numbers[0], std::numeric_limits<u32>::max());
    tlb.ways = numbers[1];
    if (const auto fault = find_fault(tlb)) throw Error(*fault);
    config.tlbs[level] = tlb;
}

}  // namespace cutaway
