#pragma once

#include "base/types.h"

namespace cutaway::accelerator {

// Zeroed memory straight from the host's kernel, which costs nothing until it is touched.
class HostPages {
public:
    enum class Use : u8 { SparseData, DenseData, Code };  // dense data is all touched at once, which costs less

    HostPages(size_t size, Use use);
    ~HostPages();
    HostPages(const HostPages&) = delete;
    HostPages& operator=(const HostPages&) = delete;

    u8* data() const { return data_; }
    size_t size() const { return size_; }

private:
    u8* data_;
    size_t size_;
};

}  // namespace cutaway::accelerator
