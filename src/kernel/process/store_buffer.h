// Store buffers, which give x86 its memory model, total store order (TSO). store_buffer.cpp tells the idea.
#pragma once

#include "kernel/types.h"

namespace cutaway::os {

struct StoreBuffer {
    // A real core has room for fewer. The bound keeps a loop of stores from filling the host's memory.
    static constexpr size_t capacity = 256;

    std::vector<BufferedStore> stores;  // oldest first

    void digest(auto& into) const { into.fields(*this, counted_as(stores, into.stores_digest(stores))); }
};

// Does what Cpu::run() does, but the first instruction's stores join the buffer, and so do all that follow them.
// It stops before a fence, and a fence that comes first empties the buffer.
Stop run_with_store_buffer(Kernel& kernel, Cpu& cpu, Thread& thread, u64 budget);

void drain_oldest_store(Kernel& kernel, Thread& thread);
void drain_stores(Kernel& kernel, Thread& thread);

// Lays each thread's buffered stores to its own stack over these bytes of memory, so that its calls can be unwound.
void show_buffered_frames(const Kernel& kernel, Pid process, VirtAddr address, std::span<u8> bytes);

// To be called before a page's entry changes. A real kernel then interrupts each core that may be using the old one,
// and an interrupt drains that core's buffer.
void drain_stores_to_page(Kernel& kernel, SpaceId space, VirtAddr page);

}  // namespace cutaway::os
