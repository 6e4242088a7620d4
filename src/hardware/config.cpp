#include "hardware/config.h"

#include <algorithm>
#include <bit>

#include "base/messages.h"

namespace cutaway {

constexpr u64 most_lines = u64{1} << 22;
constexpr u32 most_entries = 1 << 16;
constexpr u32 most_ways = 1 << 16;
constexpr u32 shortest_line = 4;

bool HierarchyConfig::is_modelled() const {
    const auto is_present = [](const auto& level) { return level.has_value(); };
    return std::ranges::any_of(caches, is_present) || std::ranges::any_of(tlbs, is_present);
}

unsigned HierarchyConfig::line_bits(CacheLevel first) const {
    for (const CacheLevel level : {first, L2, L3}) {
        if (caches[level]) return std::countr_zero(caches[level]->line);
    }
    return page_bits;
}

std::optional<std::string> find_fault(const CacheConfig& config) {
    if (config.ways == 0 || config.ways > most_ways) return tr("ways must be between 1 and {}", most_ways);
    if (!std::has_single_bit(config.line) || config.line < shortest_line || config.line > page_size) {
        return tr("the line size {} is not a power of two between {} and {}", config.line, shortest_line, page_size);
    }
    if (config.size == 0 || config.size % (u64{config.ways} * config.line) != 0) {
        return tr("the size {} is not a multiple of ways times line ({} × {})", config.size, config.ways, config.line);
    }
    if (config.size / config.line > most_lines) return tr("it has more than the limit of {} lines", most_lines);
    return std::nullopt;
}

std::optional<std::string> find_fault(const TlbConfig& config) {
    if (config.entries == 0 || config.entries > most_entries) {
        return tr("entries must be between 1 and {}", most_entries);
    }
    if (config.ways == 0 || config.entries % config.ways != 0) {
        return tr("{} entries are not a multiple of {} ways", config.entries, config.ways);
    }
    return std::nullopt;
}

std::optional<std::string> find_incoherence(const HierarchyConfig& config) {
    const std::optional<CacheConfig>& first = config.caches[L1d];
    const std::optional<CacheConfig>& second = config.caches[L2];
    if (!first || !second || first->line == second->line) return std::nullopt;
    return tr("l1d.line is {} and l2.line is {}, but cores can keep their caches coherent only with one size of line",
              first->line, second->line);
}

}  // namespace cutaway
