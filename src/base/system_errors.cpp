#include "base/system_errors.h"

#include <cerrno>
#include <cstring>

#include "base/messages.h"
#include "base/text.h"

namespace cutaway {

std::string describe_errno(int number) {
    switch (number) {
    case ENOENT: return tr("No such file or directory");
    case EACCES: return tr("Permission denied");
    case EPERM: return tr("Operation not permitted");
    case EISDIR: return tr("Is a directory");
    case ENOTDIR: return tr("Not a directory");
    case ENOSPC: return tr("No space left on device");
    case EROFS: return tr("Read-only file system");
    case ENOMEM: return tr("Cannot allocate memory");
    case ENOEXEC: return tr("Exec format error");
    case ENAMETOOLONG: return tr("File name too long");
    case EADDRINUSE: return tr("Address already in use");
    default: return std::strerror(number);
    }
}

std::string describe_read_failure(const std::string& file, int number) {
    return tr("{}: cannot read it: {}", printable(file), describe_errno(number));
}

std::string describe_write_failure(const std::string& file, int number) {
    return tr("{}: cannot write it: {}", file, describe_errno(number));
}

}  // namespace cutaway
