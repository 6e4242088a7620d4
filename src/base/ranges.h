// What C++23 adds to the standard library's algorithms.
#pragma once

#include <algorithm>

namespace cutaway {

template <typename Range, typename Value>
bool contains(const Range& range, const Value& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

}  // namespace cutaway
