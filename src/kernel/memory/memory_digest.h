// The private memory of each address space, hashed a page at a time. Shared memory is a file, and is hashed as one.
// Only a search of schedules needs this (kernel/digest.h). It copies machines, and hashes each copy by what has changed
// since the machine that it was copied from, its ancestor.
#pragma once

#include "kernel/digest.h"
#include "kernel/memory/address_space.h"

namespace cutaway::os {

struct SpaceDigest {
    struct Page {
        VirtAddr address;
        Frame frame{};
        u64 digest = 0;
    };

    std::vector<Page> pages;  // those that the program may have written, in order
    u64 layout = 0;
    bool has_shared_areas = false;
    u64 whole = 0;
};

// `moved` is the address space of the thread that has run since the ancestor.
std::map<u32, std::shared_ptr<const SpaceDigest>> digest_spaces(const Kernel& kernel, const DigestedAncestor& ancestor,
                                                                SpaceId moved, std::span<const DeadStack> retired);

u64 digest_layout(const Kernel& kernel, const AddressSpace& space);

// The digests of pages are summed. A page of zeros gives 0, and so counts the same as one that was never touched.
u64 digest_page(u64 position, const void* bytes);

}  // namespace cutaway::os
