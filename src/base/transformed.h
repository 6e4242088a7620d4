// The algorithm that other languages call "map". C++23 writes it as views::transform and ranges::to<std::vector>.
#pragma once

#include <functional>
#include <ranges>
#include <vector>

namespace cutaway {

// What `function` makes of each item, in order. A pointer to a member serves as a function too.
template <typename Range, typename Function>
auto transformed(const Range& items, Function function) {
    std::vector<std::decay_t<decltype(std::invoke(function, *std::ranges::begin(items)))>> results;
    results.reserve(std::ranges::size(items));
    for (const auto& item : items) {
        results.push_back(std::invoke(function, item));
    }
    return results;
}

}  // namespace cutaway
