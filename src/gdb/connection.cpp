#include "gdb/connection.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <numeric>

#include "base/bits.h"
#include "base/files.h"
#include "base/text.h"

namespace cutaway::gdb {
namespace {

constexpr char escape_mark = '}';
constexpr char escape_flip = 0x20;

std::string checksum(std::string_view text) {
    return fmt::format("{:02x}", std::accumulate(text.begin(), text.end(), 0U) & 0xff);
}

}  // namespace

void Connection::read_more() {
    std::array<char, 1 << 14> bytes;
    const ssize_t count = ::read(input_, bytes.data(), bytes.size());
    if (count > 0) {
        received_.append(bytes.data(), count);
    } else if (count == 0 || errno != EINTR) {
        is_closed_ = true;
    }
}

void Connection::write_all(std::string_view bytes) {
    is_closed_ = is_closed_ || !cutaway::write_all(output_, bytes);
}

std::optional<std::string> Connection::receive() {
    while (true) {
        received_.erase(0, received_.find('$'));
        const size_t end = received_.find('#');
        if (end == std::string::npos || received_.size() < end + 3) {
            if (is_closed_ || received_.size() > 2 * longest_packet) return std::nullopt;
            read_more();
            continue;
        }
        std::string packet = received_.substr(1, end - 1);
        const bool is_whole = received_.substr(end + 1, 2) == checksum(packet);
        received_.erase(0, end + 3);
        if (acknowledges_) write_all(is_whole ? "+" : "-");
        if (is_whole) return packet;
    }
}

void Connection::send(std::string_view packet) {
    write_all(fmt::format("${}#{}", packet, checksum(packet)));
}

void Connection::print(std::string_view text) {
    constexpr size_t piece = 1024;
    for (size_t done = 0; done < text.size(); done += piece) {
        send("O" + to_hex(text.substr(done, piece)));
    }
}

bool Connection::has_news() {
    pollfd watched{input_, POLLIN, 0};
    if (!is_closed_ && poll(&watched, 1, 0) > 0) read_more();
    received_.erase(0, received_.find_first_not_of('+'));
    return is_closed_ || !received_.empty();
}

bool Fields::skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
}

std::string_view Fields::until(char end) {
    const std::string_view field = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(std::min(field.size() + 1, rest_.size()));
    return field;
}

u64 Fields::number() {
    u64 value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, 16);
    if (error != std::errc()) throw BadRequest();
    rest_ = {end, rest_.end()};
    if (!skip(",")) skip(":");
    return value;
}

std::string to_hex(std::string_view bytes) {
    return format_bytes(byte_span(bytes));
}

std::string from_hex(std::string_view text) {
    std::string bytes;
    for (size_t at = 0; at < text.size(); at += 2) {
        bytes += static_cast<char>(Fields(text.substr(at, 2)).number());
    }
    return bytes;
}

std::string escape(std::string_view bytes) {
    std::string text;
    for (const char byte : bytes) {
        const bool is_special = byte == '$' || byte == '#' || byte == '*' || byte == escape_mark;
        if (is_special) text += escape_mark;
        text += is_special ? static_cast<char>(byte ^ escape_flip) : byte;
    }
    return text;
}

std::string unescape(std::string_view text) {
    std::string bytes;
    for (size_t at = 0; at < text.size(); at++) {
        const bool is_escaped = text[at] == escape_mark && at + 1 < text.size();
        bytes += is_escaped ? static_cast<char>(text[++at] ^ escape_flip) : text[at];
    }
    return bytes;
}

}  // namespace cutaway::gdb
