#include "gdb/files.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>

namespace cutaway::gdb {
namespace {

constexpr u64 largest_file = 1 << 30;

// The protocol's errno values are Linux's for these.
std::string failure(int error) {
    return fmt::format("F-1,{:x}", error);
}

std::string success(std::string_view data) {
    return fmt::format("F{:x};{}", data.size(), escape(data));
}

// The protocol's struct stat: big-endian, with the mode at byte 8 and the size at byte 28.
std::string status_of(const std::string& content) {
    return from_hex(fmt::format("{:016x}{:08x}{:032x}{:016x}{:056x}", 0, S_IFREG | 0444, 0, content.size(), 0));
}

}  // namespace

std::string GuestFiles::open(History& history, Fields request) {
    const std::string path = from_hex(request.until(','));
    if (request.number() != 0) return failure(EROFS);
    std::optional<std::string> content =
        read_guest_file(history.machine().kernel(), history.host(), path, largest_file);
    if (!content) return failure(ENOENT);
    contents_[++last_descriptor_] = std::move(*content);
    return fmt::format("F{:x}", last_descriptor_);
}

std::string GuestFiles::answer(History& history, Fields request) {
    const std::string_view operation = request.until(':');
    if (operation == "setfs") return "F0";
    if (operation == "open") return open(history, request);
    if (operation == "readlink") {
        const std::optional<std::string> target =
            read_guest_link(history.machine().kernel(), history.host(), from_hex(request.rest()));
        return target ? success(*target) : failure(EINVAL);
    }
    if (operation != "pread" && operation != "fstat" && operation != "close") return "";

    const auto file = contents_.find(request.number());
    if (file == contents_.end()) return failure(EBADF);
    if (operation == "fstat") return success(status_of(file->second));
    if (operation == "close") {
        contents_.erase(file);
        return "F0";
    }
    const u64 size = std::min<u64>(request.number(), longest_packet / 2 - 32);
    const u64 offset = std::min<u64>(request.number(), file->second.size());
    return success(std::string_view(file->second).substr(offset, size));
}

}  // namespace cutaway::gdb
