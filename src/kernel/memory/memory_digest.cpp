#include "kernel/memory/memory_digest.h"

#include "kernel/kernel.h"
#include "kernel/memory/page_tables.h"

namespace cutaway {
namespace os {
namespace {

using Page = SpaceDigest::Page;

SpaceDigest list_pages(const Kernel& kernel, SpaceId id) {
    const AddressSpace& space = kernel.spaces.view(id);
    SpaceDigest listed = {.layout = digest_layout(kernel, space)};
    for (const auto& [start, area] : space.areas) {
        listed.has_shared_areas |= area.is_shared;
        if (area.is_shared) continue;
        for_each_entry(kernel, id, start, area.end, [&](VirtAddr page, PageTableEntry entry) {
            const bool is_own = kernel.frames.view(entry.frame()).use == FrameInfo::Use::Anonymous;
            if (is_own) listed.pages.push_back({page, entry.frame()});
        });
    }
    return listed;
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
        page.digest = is_unchanged ? old->digest : digest_page(page.address.value, ram.readable(page.frame));
    }
}

std::vector<DeadStack> dead_stacks(const Kernel& kernel, SpaceId space, std::span<const DeadStack> retired) {
    std::vector<DeadStack> stacks;
    for (const auto& [id, thread] : kernel.threads) {
        if (kernel.process_of(thread).space == space) stacks.push_back(dead_stack_of(kernel, id));
    }
    for (const DeadStack& stack : retired) {
        if (kernel.processes.at(stack.process).space == space) stacks.push_back(stack);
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

// glibc puts a thread's stack just above a guard page, and the thread's own variables at its top.
bool is_threads_stack(const AddressSpace& space, const VmArea& area, const CpuState& cpu) {
    const VirtAddr own(cpu.mode == CpuMode::Bits32 ? cpu.gs_base : cpu.fs_base);
    const VmArea* guard = space.find(area.start - 1);
    return guard != nullptr && guard->protection == PROT_NONE && own.value > cpu[Rsp] && own < area.end;
}

}  // namespace

u64 digest_page(u64 position, const void* bytes) {
    static const u64 of_zeros = Digest().add_bytes(PageBytes().data(), page_size).value();
    const u64 hash = Digest().add_bytes(bytes, page_size).value();
    return hash == of_zeros ? 0 : digest_of(position, hash);
}

std::map<u32, std::shared_ptr<const SpaceDigest>> digest_spaces(const Kernel& kernel, const DigestedAncestor& ancestor,
                                                                SpaceId moved, std::span<const DeadStack> retired) {
    const Ram& ram = kernel.hardware.ram;
    const auto& known = ancestor.digest.address_spaces;
    std::map<u32, std::shared_ptr<const SpaceDigest>> spaces;
    for (const SpaceId id : kernel.spaces.ids()) {
        // Two kernels share a row of a table until one of them changes it.
        auto old = known.find(number(id));
        const bool has_same_tables = old != known.end() && &kernel.spaces.view(id) == &ancestor.kernel.spaces.view(id);
        if (has_same_tables && id != moved) {
            spaces.insert(*old);
            continue;
        }
        SpaceDigest space = has_same_tables ? *old->second : list_pages(kernel, id);
        if (old == known.end()) old = known.find(number(moved));  // a child has its parent's pages
        const auto old_pages = old != known.end() ? std::span(old->second->pages) : std::span<const Page>();
        digest_pages(space.pages, ram, old_pages, ancestor.kernel.hardware.ram);

        const std::vector<DeadStack> dead = dead_stacks(kernel, id, retired);
        space.whole = space.layout;
        for (const Page& page : space.pages) {
            space.whole += digest_live_part(ram, page, dead);
        }
        spaces[number(id)] = std::make_shared<SpaceDigest>(std::move(space));
    }
    return spaces;
}

}  // namespace os

DeadStack dead_stack_of(const Kernel& kernel, Pid id) {
    constexpr u64 red_zone = 128;
    const os::Thread& thread = kernel.threads.at(id);
    const os::AddressSpace& space = kernel.spaces.view(kernel.process_of(thread).space);
    const VirtAddr top(thread.cpu[Rsp]);
    if (thread.alternate_stack.holds(top.value)) return {thread.process, thread.alternate_stack.start, top - red_zone};
    const os::VmArea* area = space.find(top);
    if (area == nullptr) return {};
    if (area->kind != RegionView::Kind::Stack && !os::is_threads_stack(space, *area, thread.cpu)) return {};
    return {thread.process, area->start, top - red_zone};
}

}  // namespace cutaway
