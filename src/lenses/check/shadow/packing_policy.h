// Chooses which pages of shadow stay at full size: those that were opened last. There are few of them while the guest
// streams through its memory, and more, up to a limit, when it keeps coming back to pages that were packed.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>

#include "base/types.h"

namespace cutaway::check {

class PackingPolicy {
public:
    static constexpr u64 fewest_pages = 64;

    void set_limit(u64 pages) { limit_ = std::max(pages, fewest_pages); }

    // A page has been given its full size, at a time that is counted in instructions.
    void add(u64 page, bool was_packed, u64 now);

    // The oldest page, while there are too many.
    std::optional<u64> take_surplus();

private:
    struct Opening {
        u64 page = 0;
        u64 time = 0;
    };

    bool continues_stream(u64 page, u64 now) const;

    std::deque<u64> pages_;
    u64 wanted_ = 2048;
    u64 limit_ = ~u64{0};
    std::array<Opening, 8> recent_{};
    u64 openings_ = 0;
};

}  // namespace cutaway::check
