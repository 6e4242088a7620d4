// The first touch of a page costs the host a fault, and hello world would spend a third of its time in those. A huge
// page costs one fault for 2 MB. The guest's RAM is on the heap too, and so misses the host's own TLBs less often.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "accelerator/accelerator.h"
#include "accelerator/host_pages.h"
#include "base/bits.h"

void cutaway::use_huge_pages_for_heap() {
    using accelerator::huge_page_size;
    constexpr int room = 512 << 20;
    constexpr int largest_block_on_heap = 32 << 20;
    constexpr int usual_padding = 128 << 10;
    if (!accelerator::has_addresses_to_spare()) return;

    // malloc is made to take much room at once, and to keep it. That costs nothing until it is touched.
    const auto start = reinterpret_cast<u64>(sbrk(0));
    mallopt(M_MMAP_THRESHOLD, largest_block_on_heap);
    mallopt(M_TRIM_THRESHOLD, 2 * room);
    mallopt(M_TOP_PAD, room);

    // A block that is never touched or freed uses up the heap as far as a huge page's boundary, so that later blocks
    // lie in huge pages. It is large enough to make the heap grow.
    void* volatile filler = std::malloc(align_up(start + 2 * usual_padding, huge_page_size) - start);
    mallopt(M_TOP_PAD, usual_padding);
    const auto end = reinterpret_cast<u64>(sbrk(0));
    if (end == start) return std::free(filler);  // the host refused, or another malloc is in use
    madvise(reinterpret_cast<void*>(align_down(start, page_size)), end - start, MADV_HUGEPAGE);
}
