// The way from the first levels to the L2 TLB, the L2 and the L3.
//
// What those levels answer changes only counters, never the program or the first levels, so the program need not wait.
// Requests are gathered into batches. Each level filters a whole batch, and passes on only its misses and write-backs.
// That keeps the host busy, since it can work on several requests at once.
#pragma once

#include <deque>

#include "accelerator/context.h"
#include "accelerator/fast_classifier.h"
#include "accelerator/packed_cache.h"
#include "hardware/hardware.h"

namespace cutaway::accelerator {

constexpr unsigned usual_line_bits = 6;

class MissQueue {
public:
    explicit MissQueue(Context& context);
    MissQueue(const MissQueue&) = delete;
    MissQueue& operator=(const MissQueue&) = delete;

    // Requests that may not wait are due after each access. The plain model serves them, and they are noted in the
    // Miss.
    void attach(Hardware& hardware, bool may_wait);

    // For one line of an access. The caller counts the first level's misses, and then serves the queue if it is due.
    void translate(VirtAddr address, Costs& costs) { *ends_.next_page++ = {address.value, &costs}; }
    void read(PhysAddr address, Costs& costs) { *ends_.next_line++ = {address.value, &costs}; }
    void store(PhysAddr address, Costs& costs) { *ends_.next_line++ = {address.value | store_bit, &costs}; }
    void write_back(PhysAddr address) { *ends_.next_line++ = {address.value, nullptr}; }

    bool is_due() { return --ends_.room <= 0; }
    [[gnu::noinline]] void serve();

    // The rest is for an empty queue.
    void switch_core(u32 core);

    // Null where the plain cache is up to date.
    PackedCache* l2_of(u32 core);
    PackedCache* l3() { return may_wait_ && hardware_->hierarchy.cache(L3) != nullptr ? &l3_.cache : nullptr; }

    // The second brings the plain caches up to date.
    void forget(const Invalidations& invalidations);
    void store();

private:
    using Request = MissRequest;
    static constexpr int batch_size = 512;
    static constexpr u64 store_bit = u64{1} << 63;  // marks a store that the level above did not allocate for

    struct Filtered {
        std::span<const Request> rest;  // for the level below
        u64 accesses = 0;               // the requests that were no write-backs
    };

    struct Level {
        PackedCache cache;
        BatchClassifier classifier;
    };
    struct Core {
        PackedCache l2_tlb;
        Level l2;
        bool is_attached = false;
    };
    Level& copy_of(CacheLevel level) { return level == L2 ? running_->l2 : l3_; }
    void attach_level(CacheLevel level);

    void serve_plainly(std::span<const Request> pages, std::span<const Request> lines);
    static void load_sets(auto cache, std::span<const Request> requests, unsigned block_bits);
    void filter_pages(std::span<const Request> pages);
    void prefetch_from_l3(auto cache, std::span<const Request> lines);
    Filtered filter_lines(CacheLevel level, std::span<const Request> lines);
    template <typename Port>
    Filtered filter_lines_through(Port cache, CacheLevel level, std::span<const Request> lines);
    template <CacheLevel Name, typename Port>
    [[gnu::noinline]] WITH_HOST_VECTORS Filtered filter_usual_lines(Port cache, std::span<const Request> lines);
    Filtered count(CacheLevel level, std::span<const Request> rest, u64 accesses, u64 misses, u64 written_out);
    void count_memory_accesses(std::span<const Request> lines);
    Request* list_below(CacheLevel level) { return level == L2 ? from_l2_.data() : from_l3_.data(); }

    MissQueueEnds& ends_;
    Miss& miss_;
    Hardware* hardware_ = nullptr;
    bool may_wait_ = false;
    bool has_stores_ = false;  // whether a request may have the store bit
    std::deque<Core> cores_;
    Core* running_ = nullptr;
    Level l3_;

    // An access asks for at most three lines, and each request can give rise to two at the next level.
    std::array<Request, batch_size> pages_;
    std::array<Request, 3 * batch_size> lines_;
    std::array<Request, 6 * batch_size + 1> from_l2_;
    std::array<Request, 12 * batch_size + 1> from_l3_;
};

}  // namespace cutaway::accelerator
