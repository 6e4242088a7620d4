// The shape of the memory hierarchy, as a machine file such as presets/core-i7.toml gives it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/types.h"

namespace cutaway {

enum class Replacement : u8 { Lru, Fifo, Random };

struct CacheConfig {
    u64 size = 0;
    u32 ways = 1;
    u32 line = 64;
    Replacement replacement = Replacement::Lru;
    bool write_back = true;  // otherwise write-through
    bool write_allocate = true;
    u32 latency = 0;  // cycles that an access stalls on reaching this level, on top of the levels above

    u64 sets() const { return size / (u64{ways} * line); }
    bool operator==(const CacheConfig&) const = default;
};

struct TlbConfig {
    u32 entries = 0;
    u32 ways = 1;
    Replacement replacement = Replacement::Lru;
    u32 latency = 0;

    bool operator==(const TlbConfig&) const = default;
};

// These index arrays, so they are plain enumerations.
enum CacheLevel : u8 { L1i, L1d, L2, L3 };
enum TlbLevel : u8 { Itlb, Dtlb, L2Tlb };
constexpr std::array<std::string_view, 4> cache_names = {"l1i", "l1d", "l2", "l3"};
constexpr std::array<std::string_view, 3> tlb_names = {"itlb", "dtlb", "l2tlb"};

// Any level may be absent. With none at all, nothing is modelled and nothing stalls.
struct HierarchyConfig {
    std::array<std::optional<CacheConfig>, cache_names.size()> caches;
    std::array<std::optional<TlbConfig>, tlb_names.size()> tlbs;
    u32 memory_latency = 0;         // an access that misses every cache
    u32 walk_latency = 0;           // a translation that misses every TLB
    bool walks_use_caches = false;  // a walk also reads its entries through the data caches
    bool classify_misses = false;   // as cold, conflict, capacity or coherence
    u32 transfer_latency = 0;       // a line that is modified in another core, on top of its fetch
    u32 invalidation_latency = 0;   // a write to a line of which other cores have clean copies

    bool is_modelled() const;

    // The line size of the first cache that an access meets, as a power of two. Without one, it is the page size.
    unsigned line_bits(CacheLevel first) const;

    bool operator==(const HierarchyConfig&) const = default;
};

// Why no such cache or TLB can be built, if that is so.
std::optional<std::string> find_fault(const CacheConfig& config);
std::optional<std::string> find_fault(const TlbConfig& config);

// Why several cores could not keep these caches coherent, if that is so.
std::optional<std::string> find_incoherence(const HierarchyConfig& config);

}  // namespace cutaway
