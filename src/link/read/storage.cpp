#include "link/read/storage.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "base/text.h"

namespace cutaway::link {

Storage::~Storage() {
    for (const std::span<char> mapping : mappings_) {
        munmap(mapping.data(), mapping.size());
    }
}

std::string_view Storage::map(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) throw Error(describe_read_failure(path, errno));
    if (S_ISDIR(status.st_mode)) throw Error(describe_read_failure(path, EISDIR));
    paths_.push_back(path);
    if (status.st_size == 0) return {};

    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) throw Error(describe_read_failure(path, errno));
    void* bytes = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int cause = errno;
    close(descriptor);
    if (bytes == MAP_FAILED) throw Error(describe_read_failure(path, cause));
    const std::span<char> mapping = mappings_.emplace_back(static_cast<char*>(bytes), status.st_size);
    return {mapping.data(), mapping.size()};
}

std::span<char> Storage::allocate_zeros(u64 size) {
    void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (bytes == MAP_FAILED) throw Error(tr("there is not enough memory for an output of {} bytes.", size));
    return mappings_.emplace_back(static_cast<char*>(bytes), size);
}

bool is_file(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace cutaway::link
