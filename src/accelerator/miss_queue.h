// The way from the first levels to the L2 TLB, the L2 and the L3.
//
// What those levels answer changes only counters, never the program or the first levels, so the program need not wait.
// Requests are gathered into batches. Each level filters a whole batch, and passes on only its misses and write-backs.
// That keeps the host busy, since it can work on several requests at once.
//
// The filters know only LRU, write-back and write-allocate (packed_cache.h). On any other machine, or on a host without
// the vectors for them, the plain model serves the requests.
#pragma once

#include "accelerator/packed_cache.h"
#include "hardware/hardware.h"

namespace cutaway::accelerator {

class MissQueue {
public:
    struct Request {
        u64 address;
        Costs* costs;  // of the instruction that missed, or null for a line that is written back
    };

    explicit MissQueue(Miss& miss) : miss_(miss) {}
    MissQueue(const MissQueue&) = delete;
    MissQueue& operator=(const MissQueue&) = delete;

    // Requests that may not wait are due after each access, and are noted in the Miss.
    void attach(Hardware& hardware, bool may_wait);

    // For one line of an access. The caller counts the first level's misses, and then serves the queue if it is due.
    void translate(VirtAddr address, Costs& costs) { *next_page_++ = {address.value, &costs}; }
    void read(PhysAddr address, Costs& costs) { *next_line_++ = {address.value, &costs}; }
    void write_back(PhysAddr address, u64 is_dirty = 1) {
        *next_line_ = {address.value, nullptr};
        next_line_ += is_dirty;
    }

    bool is_due() { return --room_ <= 0; }
    [[gnu::noinline]] void serve();

    // These two are for an empty queue. The second brings the plain caches up to date.
    void forget(const Invalidations& invalidations);
    void store();

private:
    static constexpr int batch_size = 256;

    void serve_plainly(std::span<const Request> pages, std::span<const Request> lines);
    void filter_pages(std::span<const Request> pages);
    std::span<const Request> filter_lines(CacheLevel level, std::span<const Request> lines, Request* out);

    int room_ = 0;
    Miss& miss_;
    Hardware* hardware_ = nullptr;
    bool may_wait_ = false;
    bool filters_ = false;
    PackedCache l2_tlb_;
    PackedCache l2_;
    PackedCache l3_;

    // An access asks for at most three lines, and each request can give rise to two at the next level.
    std::array<Request, batch_size> pages_;
    std::array<Request, 3 * batch_size> lines_;
    std::array<Request, 6 * batch_size + 1> from_l2_;
    std::array<Request, 12 * batch_size + 1> from_l3_;
    Request* next_page_ = pages_.data();
    Request* next_line_ = lines_.data();
};

}  // namespace cutaway::accelerator
