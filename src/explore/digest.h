// Folds values into 64 bits. Among ten million states, two share a digest by chance once in 300,000 searches.
#pragma once

#include <xxhash.h>

#include <optional>
#include <ranges>
#include <string_view>

#include "base/random.h"

namespace cutaway::explore {

class Digest {
public:
    template <typename... Values>
    Digest& add(const Values&... values) {
        (fold(values), ...);
        return *this;
    }

    Digest& add_bytes(const void* bytes, size_t size) { return add(XXH3_64bits(bytes, size)); }

    u64 value() const { return value_; }

private:
    template <typename T>
    void fold(const T& value) {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            value_ = Random(value_ ^ static_cast<u64>(value)).next();
        } else if constexpr (std::is_convertible_v<T, std::string_view>) {
            add_bytes(value.data(), value.size());
        } else {
            fold(std::ranges::size(value));
            for (const auto& item : value) {
                fold(item);
            }
        }
    }

    void fold(VirtAddr address) { fold(address.value); }

    template <typename First, typename Second>
    void fold(const std::pair<First, Second>& pair) {
        add(pair.first, pair.second);
    }

    template <typename T>
    void fold(const std::optional<T>& value) {
        add(value.has_value(), value.value_or(T{}));
    }

    u64 value_ = 0;
};

template <typename... Values>
u64 digest_of(const Values&... values) {
    return Digest().add(values...).value();
}

}  // namespace cutaway::explore
