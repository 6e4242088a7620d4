#pragma once

#include <string>
#include <vector>

#include "base/types.h"

namespace cutaway {

// The SplitMix64 generator. Its whole state is one word, so a machine can carry one and still be cheap to copy.
class Random {
public:
    explicit constexpr Random(u64 seed = 0) : state_(seed) {}

    constexpr u64 next() {
        state_ += 0x9e3779b97f4a7c15;
        u64 mixed = (state_ ^ (state_ >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        return mixed ^ (mixed >> 31);
    }

    constexpr u64 below(u64 limit) { return next() % limit; }

    constexpr bool one_in(u64 chances) { return below(chances) == 0; }

    template <typename Choices = std::vector<std::string>>
    decltype(auto) pick(const Choices& choices) {
        return choices[below(choices.size())];
    }

    bool operator==(const Random&) const = default;

private:
    u64 state_;
};

}  // namespace cutaway
