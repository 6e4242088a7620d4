// Where the guest's standard input comes from. The kernel can open a regular file, but not the host's pipes.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/system_errors.h"
#include "base/text.h"
#include "cli/program_options.h"

namespace cutaway::cli {

std::optional<std::string> file_behind(const std::string& stream) {
    std::error_code failure;
    const fs::path file = fs::canonical(stream, failure);
    return fs::is_regular_file(file, failure) ? std::optional(file) : std::nullopt;
}

// A shell may have read a part of the file already, and then its name would give the guest too much.
std::optional<std::string> redirected_input() {
    return lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 ? file_behind("/dev/stdin") : std::nullopt;
}

void redirect_input(const std::string& stream) {
    struct stat wanted {};
    struct stat present {};
    const bool are_known = stat(stream.c_str(), &wanted) == 0 && fstat(STDIN_FILENO, &present) == 0;
    if (are_known && wanted.st_dev == present.st_dev && wanted.st_ino == present.st_ino) return;
    const int descriptor = open(stream.c_str(), O_RDONLY);
    if (descriptor < 0) throw Error(describe_read_failure(stream, errno));
    if (descriptor == STDIN_FILENO) return;
    dup2(descriptor, STDIN_FILENO);
    close(descriptor);
}

std::string copy_stream(const std::string& stream, const TemporaryFolder& folder) {
    constexpr u64 size_limit = 256 << 20;
    const fs::path copy = folder.path() / "input";
    write_file(copy, read_file(stream, size_limit));
    return copy;
}

}  // namespace cutaway::cli
