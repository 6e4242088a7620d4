// Makes one list from another. C++23 will do this with views and std::ranges::to.
#pragma once

#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace cutaway {

// What `convert` makes of each item, in order. It may be a function or a pointer to a member.
template <typename Range, typename Convert>
auto transformed(const Range& items, const Convert& convert) {
    std::vector<std::decay_t<decltype(std::invoke(convert, *std::begin(items)))>> results;
    results.reserve(std::size(items));
    for (const auto& item : items) {
        results.push_back(std::invoke(convert, item));
    }
    return results;
}

// The items that pass the test, in order.
template <typename Item, typename Test>
std::vector<Item> filtered(std::vector<Item> items, Test passes) {
    std::erase_if(items, std::not_fn(passes));
    return items;
}

}  // namespace cutaway
