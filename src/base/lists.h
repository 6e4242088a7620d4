// What C++23 adds to the standard library for lists: searching, joining, and making one from another.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <string>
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

template <typename Range, typename Value>
bool contains(const Range& range, const Value& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Item>
void extend(std::vector<Item>& list, const std::type_identity_t<std::vector<Item>>& more) {
    list.insert(list.end(), more.begin(), more.end());
}

// The sum of what `measure` makes of each item.
template <typename Range, typename Measure>
auto sum_of(const Range& items, const Measure& measure) {
    std::decay_t<decltype(std::invoke(measure, *std::begin(items)))> sum{};
    for (const auto& item : items) {
        sum += std::invoke(measure, item);
    }
    return sum;
}

// The texts that `show` makes of the items, one after another.
template <typename Range, typename Show>
std::string concatenated(const Range& items, const Show& show) {
    return sum_of(items, show);
}

}  // namespace cutaway
