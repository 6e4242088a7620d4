#include "lenses/check/shadow/packed_page.h"

#include <bit>
#include <cstring>

#include "base/bits.h"

namespace cutaway::check {
namespace {

constexpr u32 all_ones = ~u32{0};

}  // namespace

PackedPage::PackedPage(const ShadowPage& page) {
    static constexpr std::array<u32, group_size> zeros{};
    const auto* bytes = reinterpret_cast<const u8*>(&page);
    Words kept;
    size_t count = 0;
    for (size_t group = 0; group < is_kept_.size(); group++) {
        const u8* first = bytes + group * group_size * sizeof(u32);
        if (std::memcmp(first, zeros.data(), sizeof zeros) == 0) continue;
        for (size_t index = 0; index < group_size; index++) {
            const u32 word = load<u32>(first + index * sizeof(u32));
            if (word == 0) continue;
            (word == all_ones ? is_all_ones_ : is_kept_)[group] |= u64{1} << index;
            if (word != all_ones) kept[count++] = word;
        }
    }
    kept_.assign(kept.begin(), kept.begin() + count);
}

ShadowPage PackedPage::unpack() const {
    Words words{};
    auto next = kept_.begin();
    for (size_t group = 0; group < is_kept_.size(); group++) {
        for (u64 rest = is_all_ones_[group]; rest != 0; rest &= rest - 1) {
            words[group * group_size + std::countr_zero(rest)] = all_ones;
        }
        for (u64 rest = is_kept_[group]; rest != 0; rest &= rest - 1) {
            words[group * group_size + std::countr_zero(rest)] = *next++;
        }
    }
    return std::bit_cast<ShadowPage>(words);
}

}  // namespace cutaway::check
