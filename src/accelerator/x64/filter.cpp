// Look-ups in a PackedCache, with AVX2. None has a branch, since where a line is cannot be predicted.
#include <immintrin.h>

#include <bit>

#include "accelerator/packed_cache.h"

namespace cutaway::accelerator {
namespace {

// Eight lines of a set, or all four of a small one.
template <u32 Ways>
[[gnu::target("avx2")]] __m256i load_lines(const u32* lines) {
    if (Ways == 4) return _mm256_castsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(lines)));
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(lines));
}

template <u32 Ways>
[[gnu::target("avx2")]] void store_lines(u32* lines, __m256i words) {
    if (Ways == 4) return _mm_storeu_si128(reinterpret_cast<__m128i*>(lines), _mm256_castsi256_si128(words));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(lines), words);
}

// A bit for each line that has the tag.
[[gnu::target("avx2")]] u32 find_tag(__m256i lines, __m256i wanted, __m256i low_bits) {
    return _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(_mm256_or_si256(lines, low_bits), wanted)));
}

// Each line before the position `end` takes the place of the next, and the first place goes to `newest`.
[[gnu::target("avx2")]] __m256i push_back(__m256i lines, u32 newest, i32 end) {
    const __m256i pushed = _mm256_permutevar8x32_epi32(lines, _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6));
    const __m256i stays = _mm256_cmpgt_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(end));
    return _mm256_blendv_epi8(_mm256_blend_epi32(pushed, _mm256_set1_epi32(newest), 1), lines, stays);
}

template <u32 Ways>
[[gnu::target("avx2")]] void filter(u32* lines, std::span<const Probe> probes, u32* replaced) {
    constexpr u32 dirty_and_way = 2 * Ways - 1;
    const __m256i low_bits = _mm256_set1_epi32(dirty_and_way);
    for (const auto [first, word] : probes) {
        u32* const set = lines + first;
        const __m256i wanted = _mm256_or_si256(_mm256_set1_epi32(word), low_bits);
        const __m256i front = load_lines<Ways>(set);
        const __m256i back = Ways == 16 ? load_lines<Ways>(set + 8) : front;
        u32 matches = find_tag(front, wanted, low_bits) | 1U << (Ways - 1);
        if (Ways == 16) matches |= find_tag(back, wanted, low_bits) << 8;

        const int position = std::countr_zero(matches);
        const u32 old = set[position];
        const u32 kept = (old ^ word) <= dirty_and_way ? dirty_and_way : Ways - 1;
        if (Ways == 16) store_lines<Ways>(set + 8, push_back(back, set[7], position - 8));
        store_lines<Ways>(set, push_back(front, word | (old & kept), position));
        *replaced++ = old;
    }
}

}  // namespace

bool host_can_filter() {
    return __builtin_cpu_supports("avx2") != 0;
}

void filter_on_host(u32 ways, u32* lines, std::span<const Probe> probes, u32* replaced) {
    if (ways == 4) return filter<4>(lines, probes, replaced);
    if (ways == 8) return filter<8>(lines, probes, replaced);
    filter<16>(lines, probes, replaced);
}

}  // namespace cutaway::accelerator
