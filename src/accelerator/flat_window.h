// A place in the host's memory where guest pages lie in the order of their virtual addresses.
//
// Each frame of RAM is wherever the host put it, so a load must first load its page's place from the soft TLB. That
// doubles the time that a chain of pointers takes to follow. But a page in the window is at the window's start plus the
// low 32 bits of its address. Compiled code can go there at once, while it checks the soft TLB on the side.
//
// A frame is moved here if it can be, and many cannot: two processes want the same places, and a frame that is shared
// with a copy of the machine must stay where it is. A trace that keeps meeting those is compiled again the plain way.
#pragma once

#include <map>

#include "accelerator/context.h"
#include "accelerator/host_pages.h"
#include "hardware/ram.h"

namespace cutaway::accelerator {

class FlatWindow {
public:
    // Returns false if the host has no room for it.
    bool open();
    bool is_open() const { return pages_ != nullptr; }

    // Just before it lies a copy of the soft TLB, with only the entries for pages that are in their places.
    u8* start() const { return pages_->data() + soft_tlb_bytes; }
    u8* place_of(VirtAddr page) const { return start() + static_cast<u32>(page.value); }

    // Moves the frame to the page's place, if that is free. Nothing may point at the frame's bytes.
    void take_in(Ram& ram, Frame frame, VirtAddr page);

private:
    bool pay_for(u8* place);

    std::shared_ptr<HostPages> pages_;  // each frame in it keeps it, since a machine can outlive its CPU
    std::map<u8*, std::weak_ptr<Ram::Page>> occupants_;
    std::map<u8*, size_t> paid_by_huge_page_;  // the places that take the host's memory
    size_t paid_places_ = 0;
};

}  // namespace cutaway::accelerator
