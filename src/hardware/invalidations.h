// A CPU keeps things that it has worked out from memory, such as decoded instructions. This queue tells it which of
// them have gone stale since it last ran. It is no part of the machine's value, and changes no result.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/types.h"

namespace cutaway {

struct Invalidations {
    std::atomic<bool> everything = false;  // several threads of the host may copy one machine at once
    std::vector<VirtAddr> pages;           // whose entries in the page tables have changed
    std::vector<Frame> frames;             // whose bytes have moved in the host's memory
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

    // A new subscriber takes the place of the last. It empties the lists itself.
    std::shared_ptr<Invalidations> subscribe() { return pending_ = std::make_shared<Invalidations>(); }
    bool goes_to(const std::shared_ptr<Invalidations>& subscriber) const { return pending_ && pending_ == subscriber; }

    void add(VirtAddr page) { add_to(&Invalidations::pages, page, 64); }
    void add(Frame frame) { add_to(&Invalidations::frames, frame, 1024); }
    void add_everything() const {
        if (pending_) pending_->everything = true;
    }

private:
    // Past some length of list, it is quicker to forget everything.
    template <typename Item>
    void add_to(std::vector<Item> Invalidations::*list, Item item, size_t longest) {
        if (!pending_) return;
        if ((*pending_.*list).size() == longest) return add_everything();
        (*pending_.*list).push_back(item);
    }

    std::shared_ptr<Invalidations> pending_;
};

}  // namespace cutaway
