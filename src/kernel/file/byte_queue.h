#pragma once

#include <string>
#include <string_view>

namespace cutaway::os {

// Bytes that leave in the order in which they came.
class ByteQueue {
public:
    size_t size() const { return bytes_.size() - head_; }
    bool empty() const { return size() == 0; }
    std::string_view front(size_t most) const { return std::string_view(bytes_).substr(head_, most); }

    void push(std::string_view bytes) { bytes_ += bytes; }

    std::string take(size_t most) {
        std::string taken(front(most));
        head_ += taken.size();
        if (head_ >= size()) {
            bytes_.erase(0, head_);
            head_ = 0;
        }
        return taken;
    }

    void digest(auto& into) const { into.add(front(size())); }

private:
    std::string bytes_;
    size_t head_ = 0;
};

}  // namespace cutaway::os
