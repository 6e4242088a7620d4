#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "base/text.h"

namespace cutaway {
namespace {

// Follows symbolic links, even to a file that does not exist yet. It stops at /proc, where a link stands for an open
// descriptor: /dev/stdout leads to /proc/self/fd/1, and the file behind that is the shell's to replace, not ours.
fs::path follow_links(fs::path path) {
    constexpr int most_links = 40;  // as in Linux
    std::error_code failure;
    for (int links = 0; links < most_links; links++) {
        path = fs::weakly_canonical(fs::absolute(path, failure).parent_path(), failure) / path.filename();
        if (path.native().starts_with("/proc/") || !fs::is_symlink(path, failure)) break;
        path = path.parent_path() / fs::read_symlink(path, failure);
    }
    return path;
}

}  // namespace

void make_folder(const fs::path& path) {
    std::error_code failure;
    fs::create_directories(path, failure);
    if (failure) throw Error(tr("{}: cannot create it: {}", printable(path.string()), describe_errno(failure.value())));
}

bool is_stream(const fs::path& path) {
    std::error_code failure;
    return fs::is_other(path, failure) || follow_links(path).native().starts_with("/proc/");
}

OutputFile::OutputFile(const fs::path& path, mode_t permissions) : name_(path), target_(follow_links(path)) {
    struct stat older {};
    const bool exists = stat(path.c_str(), &older) == 0;
    if (!exists && errno != ENOENT) fail();
    // A rename would ignore the older file's protection against writing.
    if (exists && access(path.c_str(), W_OK) != 0) fail();

    if (is_stream(path) || S_ISDIR(older.st_mode)) {
        std::fflush(stdout);  // the stream may be that one, and what was printed comes first
        descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (permissions == for_programs) {
        target_ = path;
        open_draft(permissions);
    } else {
        open_draft(permissions);
        if (exists && descriptor_ >= 0) fchmod(descriptor_, older.st_mode & permissions);
    }
    if (descriptor_ < 0) fail();
}

void OutputFile::open_draft(mode_t permissions) {
    for (int attempt = 0;; attempt++) {
        const fs::path draft = target_.parent_path() / fmt::format(".cutaway-{}-{}", getpid(), attempt);
        descriptor_ = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
        if (descriptor_ >= 0) draft_ = draft;
        if (descriptor_ >= 0 || errno != EEXIST) return;
    }
}

OutputFile::~OutputFile() {
    if (descriptor_ >= 0) close(descriptor_);
    if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
    if (!write_all(descriptor_, bytes)) fail();
}

void OutputFile::commit() {
    if (close(std::exchange(descriptor_, -1)) != 0) fail();
    if (!draft_.empty() && rename(draft_.c_str(), target_.c_str()) != 0) fail();
    draft_.clear();
}

void OutputFile::fail() const {
    const int cause = errno;
    throw Error(describe_write_failure(printable(name_.string()), cause));
}

}  // namespace cutaway
