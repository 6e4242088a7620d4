#include "base/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "base/error.h"
#include "base/messages.h"
#include "base/output_file.h"
#include "base/subprocess.h"
#include "base/system_errors.h"
#include "base/text.h"

namespace cutaway {

std::string read_file(const std::filesystem::path& path, u64 size_limit) {
    std::ifstream file(path, std::ios::binary);
    std::string content;
    std::array<char, 1 << 16> chunk;
    while (file) {
        file.read(chunk.data(), chunk.size());
        content.append(chunk.data(), file.gcount());
        if (content.size() > size_limit) {
            throw Error(tr("{}: the file is larger than the limit of {}", path.string(), format_size(size_limit)));
        }
    }
    if (!file.eof()) throw Error(describe_read_failure(path, errno));
    return content;
}

void write_file(const std::filesystem::path& path, std::string_view content) {
    OutputFile file(path);
    file.write(content);
    file.commit();
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) bytes.remove_prefix(written);
    }
    return true;
}

void flush_output() {
    if (std::fflush(stdout) != 0) throw Error(describe_write_failure("stdout", errno));
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

std::vector<std::string_view> split_lines(std::string_view text) {
    text = without_byte_order_mark(text);
    const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        std::string_view line = text.substr(0, text.find(line_end));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        if (line.ends_with('\r')) line.remove_suffix(1);
        lines.push_back(line);
    }
    return lines;
}

TemporaryFolder::TemporaryFolder() {
    const std::filesystem::path parent = variable_or("TMPDIR", "/tmp");
    std::error_code ignored;
    std::string name = std::filesystem::absolute(parent, ignored) / "cutaway-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw Error(tr("{}: cannot make a temporary folder in it: {}. Set TMPDIR to a folder that you can write.",
                       printable(parent.string()), describe_errno(errno)));
    }
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace cutaway
