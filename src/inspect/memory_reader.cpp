#include "inspect/memory_reader.h"

namespace cutaway {

std::string MemoryReader::read_text(size_t longest) {
    std::string text;
    for (u64 byte = read(1).value_or(0); byte != 0 && text.size() < longest; byte = read(1).value_or(0)) {
        text += static_cast<char>(byte);
    }
    return text;
}

u64 MemoryReader::measure_string(u64 limit) {
    u64 size = 0;
    while (size < limit) {
        const std::string_view piece = rest_of_page().substr(0, limit - size);
        const size_t end = piece.find('\0');
        if (piece.empty()) return size + 1;
        if (end != std::string_view::npos) return size + end + 1;
        size += piece.size();
        skip(piece.size());
    }
    return size;
}

bool MemoryReader::refill() {
    const Hardware& hardware = inspector_.hardware();
    const u64 size = page_size - next_.page_offset();
    if (const std::optional<Frame> frame = translations_.frame_of(hardware, next_)) {
        bytes_ = {reinterpret_cast<const char*>(hardware.ram.readable(*frame)) + next_.page_offset(), size};
    } else {
        bytes_ = copy_ = inspector_.read_bytes(process_, next_, size);
    }
    next_ += size;
    return !bytes_.empty();
}

}  // namespace cutaway
