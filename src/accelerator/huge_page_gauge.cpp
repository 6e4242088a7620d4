#include "accelerator/huge_page_gauge.h"

#include <sys/prctl.h>

#include <algorithm>
#include <ctime>
#include <limits>

#include "accelerator/host_pages.h"
#include "base/bits.h"

namespace cutaway::accelerator {

void HugePageGauge::try_a_page(u64 bytes_in_use) {
    constexpr std::clock_t time_of_small_pages = CLOCKS_PER_SEC / 500;
    next_trial_ = std::numeric_limits<u64>::max();
    if (!has_addresses_to_spare()) return;

    const HostPages pages(2 * huge_page_size, HostPages::Use::SparseData);
    const auto start = reinterpret_cast<u64>(pages.data());
    const size_t offset = align_up(start, huge_page_size) - start;
    pages.prefer_huge_pages(offset, huge_page_size);
    const std::clock_t before = std::clock();
    *static_cast<volatile u8*>(pages.data() + offset) = 1;
    if (std::clock() - before > time_of_small_pages) {
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    } else {
        next_trial_ = bytes_in_use + std::max(least_growth, bytes_in_use / 16);
    }
}

}  // namespace cutaway::accelerator
