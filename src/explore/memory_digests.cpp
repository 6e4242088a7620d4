#include "explore/memory_digests.h"

#include "explore/digest.h"
#include "kernel/memory/page_tables.h"

namespace cutaway::explore {
namespace {

using namespace os;
using Page = SpaceDigest::Page;

SpaceDigest list_pages(const Kernel& kernel, SpaceId id) {
    const AddressSpace& space = kernel.spaces.view(id);
    SpaceDigest listed;
    Digest layout;
    for (const auto& [start, region] : space.regions) {
        const bool grows = region.kind == RegionView::Kind::Stack;
        layout.add(grows ? VirtAddr() : start, region.end, region.protection, region.file, region.offset);
        listed.has_shared_regions |= region.is_shared;
        if (region.is_shared) continue;
        for_each_entry(kernel, id, start, region.end, [&](VirtAddr page, PageTableEntry entry) {
            const bool is_own = kernel.frames.view(entry.frame()).use == FrameInfo::Use::Anonymous;
            if (is_own) listed.pages.push_back({page, entry.frame()});
        });
    }
    listed.layout = layout.add(space.heap_end).value();
    return listed;
}

// A page of zeros counts the same as one that was never touched.
u64 digest_page(const Ram& ram, const Page& page) {
    static const u64 of_zeros = Ram().hash(Frame{});
    const u64 hash = ram.hash(page.frame);
    return hash == of_zeros ? 0 : digest_of(page.address, hash);
}

// The two machines' RAMs still share each page that has not been written.
void digest_pages(std::vector<Page>& pages, const Ram& ram, std::span<const Page> old_pages, const Ram& old_ram) {
    auto old = old_pages.begin();
    for (Page& page : pages) {
        while (old != old_pages.end() && old->address < page.address) {
            ++old;
        }
        const bool is_unchanged = old != old_pages.end() && old->address == page.address &&
                                  old_ram.readable(old->frame) == ram.readable(page.frame);
        page.digest = is_unchanged ? old->digest : digest_page(ram, page);
    }
}

std::vector<DeadStack> dead_stacks(const State& state, SpaceId space) {
    const Kernel& kernel = state.kernel();
    std::vector<DeadStack> stacks;
    for (const auto& [id, thread] : kernel.threads) {
        if (kernel.process_of(thread).space == space) stacks.push_back(dead_stack_of(kernel, thread));
    }
    for (const DeadStack& retired : state.retired_stacks) {
        if (kernel.processes.at(retired.process).space == space) stacks.push_back(retired);
    }
    return stacks;
}

u64 digest_live_part(const Ram& ram, const Page& page, std::span<const DeadStack> dead) {
    for (const DeadStack& stack : dead) {
        if (page.address < stack.start || page.address >= stack.end) continue;
        const u64 skipped = stack.end - page.address;
        if (skipped >= page_size) return 0;
        return Digest().add(stack.end).add_bytes(ram.readable(page.frame) + skipped, page_size - skipped).value();
    }
    return page.digest;
}

}  // namespace

void update_space_digests(State& state, const State& before, SpaceId moved) {
    const Kernel& kernel = state.kernel();
    const Ram& ram = kernel.hardware.ram;
    std::erase_if(state.spaces, [&](const auto& row) { return !kernel.spaces.contains(row.first); });
    for (const SpaceId id : kernel.spaces.ids()) {
        auto old = before.spaces.find(id);
        const bool has_same_tables =
            old != before.spaces.end() && &kernel.spaces.view(id) == &before.kernel().spaces.view(id);
        if (has_same_tables && id != moved) continue;

        SpaceDigest space = has_same_tables ? *old->second : list_pages(kernel, id);
        if (old == before.spaces.end()) old = before.spaces.find(moved);  // a child has its parent's pages
        const auto old_pages = old != before.spaces.end() ? std::span(old->second->pages) : std::span<const Page>();
        digest_pages(space.pages, ram, old_pages, before.kernel().hardware.ram);

        const std::vector<DeadStack> dead = dead_stacks(state, id);
        space.whole = space.layout;
        for (const Page& page : space.pages) {
            space.whole += digest_live_part(ram, page, dead);
        }
        state.spaces[id] = std::make_shared<SpaceDigest>(std::move(space));
    }
}

}  // namespace cutaway::explore
