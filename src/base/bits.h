#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string_view>

#include "base/types.h"

namespace cutaway {

// A word with its low `bits` bits set, for 0 to 64.
constexpr u64 low_mask(unsigned bits) {
    return bits >= 64 ? ~u64{0} : (u64{1} << bits) - 1;
}

constexpr bool bit(u64 word, unsigned index) {
    return ((word >> index) & 1) != 0;
}

// For a loop over the indexes of a word's set bits, lowest first.
struct SetBits {
    u64 left;

    SetBits begin() const { return *this; }
    static SetBits end() { return {0}; }
    unsigned operator*() const { return std::countr_zero(left); }
    void operator++() { left &= left - 1; }
    bool operator==(const SetBits&) const = default;
};

constexpr SetBits set_bits(u64 word) {
    return {word};
}

// Reads the low `bits` bits as a two's complement number.
constexpr i64 sign_extend(u64 word, unsigned bits) {
    return static_cast<i64>(word << (64 - bits)) >> (64 - bits);
}

constexpr u64 align_down(u64 value, u64 power_of_two) {
    return value & ~(power_of_two - 1);
}

constexpr u64 align_up(u64 value, u64 power_of_two) {
    return align_down(value + power_of_two - 1, power_of_two);
}

// Little-endian reads and writes at any alignment.
template <typename T>
T load(const void* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

template <typename T>
void store(void* bytes, const T& value) {
    std::memcpy(bytes, &value, sizeof value);
}

inline std::span<const u8> byte_span(std::string_view text) {
    return {reinterpret_cast<const u8*>(text.data()), text.size()};
}

}  // namespace cutaway
