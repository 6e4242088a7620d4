// Cutaway's own input and output files. A guest's files go through Host instead.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace cutaway {

namespace fs = std::filesystem;

// These throw an Error that names the file and the cause. A write that fails keeps the older file.
std::string read_file(const std::filesystem::path& path, u64 size_limit);
void write_file(const std::filesystem::path& path, std::string_view content);

// Returns false, and leaves the cause in errno, if it could not write them all.
bool write_all(int descriptor, std::string_view bytes);

// Throws an Error if what was printed cannot be written, as on a full disk.
void flush_output();

// Some editors start a file with this mark.
std::string_view without_byte_order_mark(std::string_view text);

// The lines of a text as people save it: without a byte-order mark or line ends, whether LF or CRLF.
std::vector<std::string_view> split_lines(std::string_view text);

// A new folder in TMPDIR that is removed, with all in it, when this object goes. Its path is absolute.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace cutaway
