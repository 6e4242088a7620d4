#pragma once

#include "base/types.h"

namespace cutaway::accelerator {

constexpr size_t huge_page_size = 2 << 20;

// False under a limit such as `ulimit -v`, where room that is reserved and never touched still counts.
bool has_addresses_to_spare();

// Asks the host to gather the small pages from here on into one. A kernel before Linux 6.1 will not.
void make_huge_page(u8* start);
void forbid_huge_page(u8* start);

// The host takes its memory back, and the pages hold zeros again.
void give_back(u8* start, size_t size);

// Zeroed memory straight from the host's kernel, which costs nothing until it is touched.
class HostPages {
public:
    enum class Use : u8 { SparseData, DenseData, Code };  // dense data is all touched at once, which costs less

    HostPages(size_t size, Use use);
    ~HostPages();
    HostPages(const HostPages&) = delete;
    HostPages& operator=(const HostPages&) = delete;

    // Only a hint. They spare the host's own TLBs, but each costs as much to clear as 512 small ones.
    void prefer_huge_pages(size_t offset, size_t size) const;

    u8* data() const { return data_; }
    size_t size() const { return size_; }

private:
    u8* data_;
    size_t size_;
};

}  // namespace cutaway::accelerator
