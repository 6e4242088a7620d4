#include "accelerator/host_pages.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>

#include "base/error.h"
#include "base/messages.h"
#include "base/system_errors.h"

namespace cutaway::accelerator {

bool has_addresses_to_spare() {
    const auto is_unlimited = [](auto resource) {
        rlimit limit{};
        return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
    };
    return is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA);
}

void make_huge_page(u8* start) {
    constexpr int collapse = 25;  // MADV_COLLAPSE, which older C libraries do not name
    madvise(start, huge_page_size, MADV_HUGEPAGE);
    madvise(start, huge_page_size, collapse);
}

void forbid_huge_page(u8* start) {
    madvise(start, huge_page_size, MADV_NOHUGEPAGE);
}

void give_back(u8* start, size_t size) {
    invariant(madvise(start, size, MADV_DONTNEED) == 0, "the host would not take its pages back");
}

HostPages::HostPages(size_t size, Use use) : size_(size) {
    const int protection = PROT_READ | PROT_WRITE | (use == Use::Code ? PROT_EXEC : 0);
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (use == Use::DenseData ? MAP_POPULATE : MAP_NORESERVE);
    void* pages = mmap(nullptr, size, protection, flags, -1, 0);
    if (pages == MAP_FAILED)
        throw Error(tr("the host refused memory for the simulated CPU: {}", describe_errno(errno)));
    data_ = static_cast<u8*>(pages);

    // Some hosts give huge pages unasked, and then each scattered touch would cost 2 MB.
    if (use == Use::SparseData) madvise(data_, size, MADV_NOHUGEPAGE);
}

void HostPages::prefer_huge_pages(size_t offset, size_t size) const {
    madvise(data_ + offset, size, MADV_HUGEPAGE);
}

HostPages::~HostPages() {
    munmap(data_, size_);
}

}  // namespace cutaway::accelerator
