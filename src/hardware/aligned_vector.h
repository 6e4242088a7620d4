// A vector that starts on a line of the host's cache, so that a simulated set of eight ways fills one line, not two.
#pragma once

#include <new>
#include <vector>

#include "base/types.h"

namespace cutaway {

template <typename T>
struct LineAllocator {
    using value_type = T;  // NOLINT(readability-identifier-naming): the standard library's name
    static constexpr std::align_val_t alignment{host_line_size};

    T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), alignment)); }
    void deallocate(T* items, size_t /*count*/) { operator delete(items, alignment); }
    bool operator==(const LineAllocator&) const = default;
};

template <typename T>
using AlignedVector = std::vector<T, LineAllocator<T>>;

}  // namespace cutaway
