// Memory for many small objects that all go at once. To take some is to move a pointer, and nothing is destroyed.
#pragma once

#include <memory>
#include <memory_resource>
#include <span>

#include "base/types.h"

namespace cutaway {

class Arena {
public:
    template <typename T>
    T& keep(const T& object) {
        return *std::construct_at(room_for<T>(1), object);
    }

    template <typename List, typename T = typename List::value_type>
    std::span<T> keep_all(const List& list) {
        T* const first = room_for<T>(list.size());
        return {first, std::uninitialized_copy(list.begin(), list.end(), first)};
    }

    template <typename T>
    std::span<T> make(size_t count) {
        T* const first = room_for<T>(count);
        return {first, std::uninitialized_value_construct_n(first, count)};
    }

    size_t size() const { return size_; }  // in bytes

    void clear() {
        memory_.release();
        size_ = 0;
    }

private:
    template <typename T>
    T* room_for(size_t count) {
        static_assert(std::is_trivially_destructible_v<T>);
        const size_t bytes = count * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may well be a pointer
        size_ += bytes;
        return static_cast<T*>(memory_.allocate(bytes, alignof(T)));
    }

    std::pmr::monotonic_buffer_resource memory_;
    size_t size_ = 0;
};

}  // namespace cutaway
