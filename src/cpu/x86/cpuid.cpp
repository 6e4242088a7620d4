// What the simulated CPU says of itself: baseline x86-64, with the machine's caches.
#include <string_view>

#include "base/bits.h"
#include "cpu/x86/lifter.h"

namespace cutaway::x86 {
namespace {

using Answer = std::array<u32, 4>;
using Caches = std::array<std::optional<CacheConfig>, cache_names.size()>;

constexpr u32 extended = 0x8000'0000;

u32 letters(std::string_view text, size_t offset) {
    std::array<char, 4> four{};
    text.substr(std::min(offset, text.size())).copy(four.data(), four.size());
    return load<u32>(four.data());
}

// glibc refuses to read further if it does not know the vendor.
Answer vendor() {
    constexpr std::string_view name = "GenuineIntel";
    constexpr u32 last_leaf = 4;
    return {last_leaf, letters(name, 0), letters(name, 8), letters(name, 4)};
}

Answer features() {
    constexpr u32 family_6 = 0x600;
    constexpr u32 one_cpu_with_64_byte_flushes = 1 << 16 | 8 << 8;
    constexpr u32 x87 = 1 << 0, rdtsc = 1 << 4, cmpxchg8b = 1 << 8, cmov = 1 << 15, clflush = 1 << 19;
    constexpr u32 mmx = 1 << 23, fxsave = 1 << 24, sse = 1 << 25, sse2 = 1 << 26;
    return {family_6, one_cpu_with_64_byte_flushes, 0,
            x87 | rdtsc | cmpxchg8b | cmov | clflush | mmx | fxsave | sse | sse2};
}

// Each subleaf describes the next cache that is present.
Answer cache_shape(const Caches& caches, u32 subleaf) {
    constexpr u32 data = 1, instructions = 2, unified = 3, self_initialising = 1 << 8;
    struct Row {
        CacheLevel cache;
        u32 level;
        u32 contents;
    };
    for (const Row row : {Row{L1d, 1, data}, Row{L1i, 1, instructions}, Row{L2, 2, unified}, Row{L3, 3, unified}}) {
        const std::optional<CacheConfig>& cache = caches[row.cache];
        if (!cache || subleaf-- > 0) continue;
        return {row.contents | row.level << 5 | self_initialising, (cache->ways - 1) << 22 | (cache->line - 1),
                static_cast<u32>(cache->sets() - 1), 0};
    }
    return {};
}

Answer brand(u32 part) {
    constexpr std::string_view name = "Cutaway simulated CPU";
    const size_t start = part * sizeof(Answer);
    return {letters(name, start), letters(name, start + 4), letters(name, start + 8), letters(name, start + 12)};
}

Answer answer(const Caches& caches, u32 leaf, u32 subleaf) {
    constexpr u32 caches_are_in_leaf_4 = 0xff01;
    constexpr u32 syscall = 1 << 11, no_execute = 1 << 20, long_mode = 1 << 29;
    constexpr u32 address_bits = 48 << 8 | 44;
    switch (leaf) {
    case 0: return vendor();
    case 1: return features();
    case 2: return {caches_are_in_leaf_4};
    case 4: return cache_shape(caches, subleaf);
    case extended: return {extended + 8};
    case extended + 1: return {0, 0, 0, syscall | no_execute | long_mode};
    case extended + 2:
    case extended + 3:
    case extended + 4: return brand(leaf - extended - 2);
    case extended + 8: return {address_bits};
    default: return {};
    }
}

}  // namespace

u64 cpuid(ir::Registers& registers, u64 leaf, u64 subleaf, u64 word) {
    return answer(*registers.advertised_caches, leaf, subleaf)[word];
}

}  // namespace cutaway::x86
