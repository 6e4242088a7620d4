// Searches of one set of a FastCache or a PackedCache, with AVX2. None has a branch, since where a line is cannot be
// predicted.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/types.h"

namespace cutaway::accelerator {

inline bool host_has_vectors() {
    return __builtin_cpu_supports("avx2") != 0 && __builtin_cpu_supports("bmi2") != 0;
}

// Compiles a function, and all that it calls, for those vectors.
#define WITH_HOST_VECTORS [[gnu::target("avx2,bmi,bmi2"), gnu::flatten]]

// A bit for each of 4 or 8 words that equals the value.
template <u32 Ways>
[[gnu::target("avx2")]] u32 find_word(const u64* words, u64 value) {
    const __m256i four = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words));
    const u32 found = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(four, _mm256_set1_epi64x(value))));
    return Ways == 4 ? found : found | find_word<4>(words + 4, value) << 4;
}

// Row N is the shuffle that moves the line at position N to the front.
alignas(32) constexpr std::array<std::array<u32, 8>, 8> moves_to_front = [] {
    std::array<std::array<u32, 8>, 8> rows{};
    for (u32 end = 0; end < 8; end++) {
        rows[end][0] = end;
        for (u32 place = 1; place < 8; place++) {
            rows[end][place] = place <= end ? place - 1 : place;
        }
    }
    return rows;
}();

// A set of 4 or 8 ways, or half of one of 16.
template <u32 Ways>
class LineVector {
public:
    static constexpr u32 tag_bits = ~(2 * Ways - 1);

    [[gnu::target("avx2")]] explicit LineVector(u32* lines) : place_(reinterpret_cast<__m256i*>(lines)) {
        lines_ = Ways == 4 ? _mm256_zextsi128_si256(_mm_loadu_si128(half())) : _mm256_loadu_si256(place_);
    }

    // A bit for each line that has the word's tag.
    [[gnu::target("avx2")]] u32 find(u32 word) const {
        const __m256i tags = _mm256_and_si256(lines_, _mm256_set1_epi32(tag_bits));
        const __m256 equal = _mm256_castsi256_ps(_mm256_cmpeq_epi32(tags, _mm256_set1_epi32(word & tag_bits)));
        return Ways == 4 ? _mm_movemask_ps(_mm256_castps256_ps128(equal)) : _mm256_movemask_ps(equal);
    }

    [[gnu::target("avx2")]] void shuffle(const std::array<u32, 8>& order) {
        lines_ = _mm256_permutevar8x32_epi32(lines_, vector_of(order));
    }

    // The two halves of a set swap the lanes whose marks have the top bit. The back half is then written.
    [[gnu::target("avx2")]] void swap_with(LineVector back, const std::array<u32, 8>& marks) {
        const __m256 mask = _mm256_castsi256_ps(vector_of(marks));
        const __m256 ours = _mm256_castsi256_ps(lines_);
        const __m256 theirs = _mm256_castsi256_ps(back.lines_);
        back.write(_mm256_castps_si256(_mm256_blendv_ps(theirs, ours, mask)));
        lines_ = _mm256_castps_si256(_mm256_blendv_ps(ours, theirs, mask));
    }

    // The first line takes the word's tag, and keeps only these of its other bits.
    [[gnu::target("avx2")]] void write_with_first(u32 word, const std::array<u32, 8>& kept_bits) {
        const __m256i kept = _mm256_and_si256(lines_, vector_of(kept_bits));
        write(_mm256_blend_epi32(kept, _mm256_or_si256(kept, _mm256_set1_epi32(word)), 1));
    }

private:
    [[gnu::target("avx2")]] static __m256i vector_of(const std::array<u32, 8>& row) {
        return _mm256_load_si256(reinterpret_cast<const __m256i*>(&row));
    }

    [[gnu::target("avx2")]] void write(__m256i lines) {
        Ways == 4 ? _mm_storeu_si128(half(), _mm256_castsi256_si128(lines)) : _mm256_storeu_si256(place_, lines);
    }

    __m128i* half() const { return reinterpret_cast<__m128i*>(place_); }

    __m256i* place_;
    __m256i lines_;
};

// What to do to a set when the line is at a position, or in the last row, when it is missing.
// The line that comes to the front keeps its way, and on a hit its dirty bit. If it is in the back half of 16 ways, it
// comes to the front of that half, and then changes places with the last line of the front half.
struct SetChange {
    static constexpr u32 swap_mark = 1U << 31;  // in `order`, where a shuffle ignores it

    alignas(32) std::array<u32, 8> order;
    alignas(32) std::array<u32, 8> kept_bits;
    alignas(64) u64 has_missed;  // 1 or 0
    u32 evicted_dirty_bit;       // none for a hit
    alignas(32) std::array<u32, 8> back_order;
};

template <u32 Ways>
constexpr std::array<SetChange, Ways + 1> set_changes = [] {
    std::array<SetChange, Ways + 1> rows{};
    for (u32 position = 0; position <= Ways; position++) {
        const u32 moved = std::min(position, Ways - 1);
        rows[position].order = moves_to_front[std::min(moved, 7U)];
        rows[position].back_order = moves_to_front[std::max(moved, 8U) - 8];
        if (moved >= 8) rows[position].order[0] |= SetChange::swap_mark;
        rows[position].kept_bits.fill(~u32{0});
        rows[position].kept_bits[0] = position < Ways ? 2 * Ways - 1 : Ways - 1;
    }
    rows[Ways].has_missed = 1;
    rows[Ways].evicted_dirty_bit = Ways;
    return rows;
}();

// A bit for each lane that has the word's tag.
template <u32 Ways>
[[gnu::target("avx2")]] u32 find_in_packed_set(u32* set, u32 word) {
    return LineVector<Ways>(set).find(word) | (Ways == 16 ? LineVector<Ways>(set + 8).find(word) << 8 : 0);
}

template <u32 Ways>
[[gnu::target("avx2")]] void move_to_front(u32* set, const SetChange& move, u32 word,
                                           const std::array<u32, 8>& kept_bits) {
    LineVector<Ways> front(set);
    front.shuffle(move.order);
    if constexpr (Ways == 16) {
        LineVector<Ways> back(set + 8);
        back.shuffle(move.back_order);
        front.swap_with(back, move.order);
    }
    front.write_with_first(word, kept_bits);
}

// The line with the word's tag, or else the last of those in use, becomes the newest and takes that tag. Gives the line
// as it was.
template <u32 Ways>
[[gnu::target("avx2")]] u32 use_packed_set(u32* set, u32 word, u32 lanes_in_use) {
    const u32 matches = find_in_packed_set<Ways>(set, word);
    const u32 position = std::countr_zero(matches | 1U << (lanes_in_use - 1));
    const u32 old = set[position];
    move_to_front<Ways>(set, set_changes<Ways>[position], word, set_changes<Ways>[matches != 0 ? 0 : Ways].kept_bits);
    return old;
}

// The same, but quicker, for a set that uses all its lanes.
template <u32 Ways>
[[gnu::target("avx2,bmi")]] const SetChange& use_full_set(u32* set, u32 word) {
    const SetChange& change = set_changes<Ways>[_tzcnt_u64(find_in_packed_set<Ways>(set, word) | 1U << Ways)];
    move_to_front<Ways>(set, change, word, change.kept_bits);
    return change;
}

}  // namespace cutaway::accelerator
