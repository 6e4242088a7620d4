#include "lenses/check/shadow/packing_policy.h"

namespace cutaway::check {

// A program that streams through memory does enough work on each page to pay for unpacking it. One that walks down the
// column of a matrix does not.
bool PackingPolicy::continues_stream(u64 page, u64 now) const {
    constexpr u64 least_work = 256;
    return std::ranges::any_of(recent_, [&](const Opening& earlier) {
        return (earlier.page + 1 == page || earlier.page - 1 == page) && now - earlier.time >= least_work;
    });
}

void PackingPolicy::add(u64 page, bool was_packed, u64 now) {
    if (was_packed && !continues_stream(page, now)) wanted_++;
    recent_[openings_++ % recent_.size()] = {page, now};
    pages_.push_back(page);
}

std::optional<u64> PackingPolicy::take_surplus() {
    if (pages_.size() <= std::min(wanted_, limit_)) return std::nullopt;
    const u64 oldest = pages_.front();
    pages_.pop_front();
    return oldest;
}

}  // namespace cutaway::check
