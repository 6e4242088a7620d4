// The shadow of one page, in the form that instrumented code uses and in a small one for pages that are not in use.
#pragma once

#include <array>
#include <vector>

#include "base/types.h"

namespace cutaway::check {

// Both halves are laid out as the guest's page is, so whatever moves data can move its shadow the same way.
struct ShadowPage {
    std::array<u8, page_size> undefined{};  // a bit for each bit
    std::array<u8, page_size> tags{};       // a pointer's Tag; under an undefined byte, perhaps its OriginId
};

// Most of a shadow's 32-bit words are all zeros or all ones, so two bitmaps tell those, and only the rest are kept.
class PackedPage {
public:
    PackedPage() = default;
    explicit PackedPage(const ShadowPage& page);

    ShadowPage unpack() const;

private:
    static constexpr size_t word_count = sizeof(ShadowPage) / sizeof(u32);
    static constexpr size_t group_size = 64;
    using Words = std::array<u32, word_count>;

    std::array<u64, word_count / group_size> is_all_ones_{};
    std::array<u64, word_count / group_size> is_kept_{};
    std::vector<u32> kept_;
};

}  // namespace cutaway::check
