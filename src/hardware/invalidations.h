// A CPU keeps things that it has worked out from memory, such as decoded instructions. This queue tells it which of
// them have gone stale since it last ran. That CPU is its subscriber. The queue is not copied with the machine,
// and changes no result.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "hardware/per_core.h"

namespace cutaway {

// A page that has been invalidated in the TLBs of these cores.
struct Shootdown {
    VirtAddr page;
    CoreSet cores = 0;
};

struct Invalidations {
    std::atomic<bool> everything = false;  // several threads of the host may copy one machine at once
    CoreSet flushed_tlbs = 0;
    std::vector<Shootdown> shootdowns;
    std::vector<VirtAddr> pages;  // whose entries in the running core's page tables have changed
    std::vector<Frame> frames;    // whose bytes have moved in the host's memory

    void clear() {
        everything.store(false, std::memory_order_relaxed);
        flushed_tlbs = 0;
        shootdowns.clear();
        pages.clear();
        frames.clear();
    }
};

class InvalidationQueue {
public:
    InvalidationQueue() = default;

    // A copy has no subscriber. The original's frames are now shared with it, so they will move when they are written.
    InvalidationQueue(const InvalidationQueue& other) { *this = other; }
    InvalidationQueue& operator=(const InvalidationQueue& other) {
        other.add_everything();
        if (this != &other) pending_.reset();
        return *this;
    }

    // A new subscriber takes the place of the last. It clears what it has dealt with.
    std::shared_ptr<Invalidations> subscribe() { return pending_ = std::make_shared<Invalidations>(); }
    bool goes_to(const std::shared_ptr<Invalidations>& subscriber) const { return pending_ && pending_ == subscriber; }

    void add(VirtAddr page) {
        if (pending_) pending_->pages.push_back(page);
    }
    void add(Frame frame) {
        if (pending_) pending_->frames.push_back(frame);
    }
    void add_everything() const {
        if (pending_) pending_->everything = true;
    }
    void add(Shootdown shootdown) {
        if (pending_) pending_->shootdowns.push_back(shootdown);
    }
    void add_flush(u32 core) {
        add_everything();
        if (pending_) pending_->flushed_tlbs |= only_core(core);
    }

private:
    std::shared_ptr<Invalidations> pending_;
};

}  // namespace cutaway
