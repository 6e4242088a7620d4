#include "kernel/memory/address_space.h"

#include "base/lists.h"
#include "kernel/file/contents.h"
#include "kernel/kernel.h"
#include "kernel/memory/page_tables.h"
#include "kernel/memory/paging.h"

namespace cutaway::os {
namespace {

constexpr size_t most_areas = 65'530;
constexpr size_t most_areas_in_all = 500'000;
constexpr u64 stack_guard_gap = 1 << 20;

void check_area_count(const Kernel& kernel, const AddressSpace& space) {
    constexpr size_t ordinary_count = 256;
    if (space.areas.size() < ordinary_count) return;
    const size_t total = sum_of(kernel.spaces.ids(), [&](SpaceId id) { return kernel.spaces.view(id).areas.size(); });
    require(space.areas.size() < most_areas && total < most_areas_in_all, ENOMEM);
}

void check_limits(const Process& process, const AddressSpace& space, const VmArea& added) {
    u64 growth = added.size();
    for (const VmArea& replaced : space.parts_within(added.start, added.end)) {
        growth -= replaced.size();
    }
    require(space.mapped_bytes + growth <= process.limits[RLIMIT_AS].soft, ENOMEM);
    if (process.limits[RLIMIT_DATA].soft == unlimited || !added.is_data()) return;
    for (const auto& [start, area] : space.areas) {
        if (area.is_data()) growth += area.size();
    }
    require(growth <= process.limits[RLIMIT_DATA].soft, ENOMEM);
}

VmArea cut(VmArea area, VirtAddr start, VirtAddr end) {
    start = std::max(start, area.start);
    if (exists(area.file)) area.offset = area.offset_of(start);
    area.start = start;
    area.end = std::min(end, area.end);
    return area;
}

void split_at(Kernel& kernel, AddressSpace& space, VirtAddr address) {
    const VmArea* area = space.find(address);
    if (area == nullptr || area->start == address) return;
    if (exists(area->file)) hold(kernel, area->file);
    space.areas.emplace(address, cut(*area, address, area->end));
    space.areas.at(area->start).end = address;
}

// Undoes a split, if the areas on both sides of the address are alike.
void join_at(Kernel& kernel, AddressSpace& space, VirtAddr address) {
    const auto above = space.areas.find(address);
    if (above == space.areas.end() || above == space.areas.begin()) return;
    VmArea& low = std::prev(above)->second;
    const VmArea& high = above->second;
    const auto traits = [](const VmArea& area) {
        return std::tie(area.protection, area.kind, area.file, area.is_shared, area.may_become_writable,
                        area.is_inherited, area.is_locked);
    };
    if (low.end != address || traits(low) != traits(high)) return;
    if (exists(low.file) && low.offset_of(address) != high.offset) return;
    if (exists(high.file)) release(kernel, high.file);
    low.end = high.end;
    space.areas.erase(above);
}

template <typename Change>
void change_range(Kernel& kernel, Process& process, VirtAddr start, VirtAddr end, Change change) {
    AddressSpace& space = kernel.spaces[process.space];
    require(space.is_mapped(start, end), ENOMEM);
    check_area_count(kernel, space);
    split_at(kernel, space, start);
    split_at(kernel, space, end);
    for (const VmArea& part : space.parts_within(start, end)) {
        change(space.areas.at(part.start));
        join_at(kernel, space, part.start);
    }
    join_at(kernel, space, end);
}

}  // namespace

bool VmArea::allows(Access access) const {
    if (access == Access::Read) return protection != PROT_NONE;  // x86 cannot forbid reading alone
    return has(protection, access == Access::Write ? PROT_WRITE : PROT_EXEC);
}

const VmArea* AddressSpace::find(VirtAddr address) const {
    const auto above = areas.upper_bound(address);
    if (above == areas.begin()) return nullptr;
    const VmArea& area = std::prev(above)->second;
    return address < area.end ? &area : nullptr;
}

std::vector<VmArea> AddressSpace::parts_within(VirtAddr start, VirtAddr end) const {
    std::vector<VmArea> parts;
    if (start >= end) return parts;
    const VmArea* first = find(start);
    for (auto row = areas.lower_bound(first ? first->start : start); row != areas.end() && row->first < end; ++row) {
        parts.push_back(cut(row->second, start, end));
    }
    return parts;
}

bool AddressSpace::is_free(VirtAddr start, VirtAddr end) const {
    const auto above = areas.lower_bound(end);
    const bool fits = start >= lowest_address && start < end && end <= top;
    return fits && (above == areas.begin() || std::prev(above)->second.end <= start);
}

bool AddressSpace::is_mapped(VirtAddr start, VirtAddr end) const {
    while (start < end) {
        const VmArea* area = find(start);
        if (area == nullptr) return false;
        start = area->end;
    }
    return true;
}

VirtAddr AddressSpace::find_gap(u64 size, VirtAddr below) const {
    VirtAddr end = below ? below : mapping_top;

    // Among very many areas a search would take long, so the room between them and the heap comes first.
    constexpr size_t very_many = 4096;
    const auto lowest = areas.lower_bound(heap_end);
    if (areas.size() > very_many && lowest != areas.end() && lowest->first < end &&
        (lowest->first - heap_end) / 2 > size) {
        return lowest->first - size;
    }
    for (auto row = std::reverse_iterator(areas.lower_bound(end)); row != areas.rend(); ++row) {
        if (row->second.end <= end && end - row->second.end >= size) break;
        end = row->first;
    }
    require(end - lowest_address >= size, ENOMEM);
    return end - size;
}

SpaceId create_address_space(Kernel& kernel, VirtAddr top) {
    require(reserve_frames(kernel, 1), ENOMEM);
    return kernel.spaces.add({.root = allocate_frame(kernel, {FrameInfo::Use::PageTable}), .top = top});
}

// No page is copied. Both sides share every frame, and those of private areas are read-only until one side writes.
SpaceId copy_address_space(Kernel& kernel, SpaceId original) {
    check_area_count(kernel, kernel.spaces.view(original));
    require(reserve_frames(kernel, kernel.spaces.view(original).table_count), ENOMEM);
    const AddressSpace& parent = kernel.spaces[original];
    const SpaceId id = create_address_space(kernel, parent.top);
    AddressSpace& child = kernel.spaces[id];
    child.mapping_top = parent.mapping_top;
    child.heap_start = parent.heap_start;
    child.heap_end = parent.heap_end;
    for (const auto& [start, area] : parent.areas) {
        if (!area.is_inherited) continue;
        child.areas.emplace_hint(child.areas.end(), start, area)->second.is_locked = false;
        child.mapped_bytes += area.size();
        if (exists(area.file)) hold(kernel, area.file);
        share_pages(kernel, original, id, area);
    }
    return id;
}

void leave_address_space(Kernel& kernel, SpaceId id) {
    AddressSpace& space = kernel.spaces[id];
    if (--space.users > 0) return;
    for (Core& core : kernel.cores.started) {
        if (core.loaded_space == id) core.loaded_space = {};
    }
    free_page_tables(kernel, space.root);
    for (const auto& [start, area] : space.areas) {
        if (exists(area.file)) release(kernel, area.file);
    }
    kernel.spaces.remove(id);
}

void map_area(Kernel& kernel, Process& process, VmArea area) {
    AddressSpace& space = kernel.spaces[process.space];
    check_area_count(kernel, space);
    check_limits(process, space, area);
    area.is_locked = area.is_locked || space.locks_new_areas;
    require(!area.is_locked || may_lock(kernel, process, area.start, area.end), EAGAIN);
    if (exists(area.file)) {
        area.kind = RegionView::Kind::File;
        hold(kernel, area.file);
        note_mapping(kernel, area);
    }
    unmap_range(kernel, process, area.start, area.end);
    space.areas.emplace(area.start, area);
    space.mapped_bytes += area.size();
    join_at(kernel, space, area.start);
    join_at(kernel, space, area.end);
    kernel.observer->raise(&Observer::on_map, {process.id, area.start, area.size()});
}

void unmap_range(Kernel& kernel, Process& process, VirtAddr start, VirtAddr end) {
    AddressSpace& space = kernel.spaces[process.space];
    const VmArea* around = space.find(start);
    if (around != nullptr && around->start < start && end < around->end)
        require(space.areas.size() <= most_areas, ENOMEM);
    for (const VmArea& part : space.parts_within(start, end)) {
        kernel.observer->raise(&Observer::on_unmap, {process.id, part.start, part.size()});
        split_at(kernel, space, part.start);
        split_at(kernel, space, part.end);
        drop_pages(kernel, process.space, part.start, part.end);
        space.areas.erase(part.start);
        space.mapped_bytes -= part.size();
        if (exists(part.file)) release(kernel, part.file);
    }
}

void protect_range(Kernel& kernel, Process& process, VirtAddr start, VirtAddr end, u32 protection) {
    for (const VmArea& part : kernel.spaces.view(process.space).parts_within(start, end)) {
        require(part.may_become_writable || !has(protection, PROT_WRITE), EACCES);
    }
    change_range(kernel, process, start, end, [&](VmArea& area) {
        area.protection = protection;
        if (exists(area.file)) note_mapping(kernel, area);
        refresh_permissions(kernel, process.space, area);
    });
}

void set_inherited(Kernel& kernel, Process& process, VirtAddr start, VirtAddr end, bool is_inherited) {
    change_range(kernel, process, start, end, [&](VmArea& area) { area.is_inherited = is_inherited; });
}

void set_locked(Kernel& kernel, Process& process, VirtAddr start, VirtAddr end, bool is_locked) {
    change_range(kernel, process, start, end, [&](VmArea& area) { area.is_locked = is_locked; });
}

bool may_lock(const Kernel& kernel, const Process& process, VirtAddr start, VirtAddr end) {
    const AddressSpace& space = kernel.spaces.view(process.space);
    const auto locked_within = [&](VirtAddr from, VirtAddr to) {
        return sum_of(space.parts_within(from, to),
                      [](const VmArea& part) { return part.is_locked ? part.size() : 0; });
    };
    const u64 total = locked_within({}, start) + (end - start) + locked_within(end, space.top);
    return process.uid.effective == 0 || total <= process.limits[RLIMIT_MEMLOCK].soft;
}

void move_area(Kernel& kernel, Process& process, const VmArea& part, VirtAddr destination, u64 size) {
    require(reserve_frames(kernel, tables_to_move(kernel, process.space, part)), ENOMEM);
    VmArea moved = part;
    moved.start = destination;
    moved.end = destination + size;
    map_area(kernel, process, moved);
    const u64 kept = std::min(size, part.size());
    move_pages(kernel, process.space, part.start, part.start + kept, destination);
    kernel.observer->raise(&Observer::on_remap, {process.id, part.start, kept}, destination);
    unmap_range(kernel, process, part.start, part.end);
}

std::optional<VmArea> stack_growth(const AddressSpace& space, const Process& process, VirtAddr address) {
    const auto above = space.areas.upper_bound(address);
    if (above == space.areas.end() || above->second.kind != RegionView::Kind::Stack) return std::nullopt;

    VmArea growth = above->second;
    growth.start = address.page_start();
    if (growth.size() > process.limits[RLIMIT_STACK].soft) return std::nullopt;
    growth.end = above->first;
    if (!space.is_free(growth.start - stack_guard_gap, growth.end)) return std::nullopt;
    if (space.mapped_bytes + growth.size() > process.limits[RLIMIT_AS].soft) return std::nullopt;
    return growth;
}

const VmArea* find_or_grow(Kernel& kernel, Process& process, VirtAddr address) {
    if (const VmArea* area = kernel.spaces.view(process.space).find(address)) return area;
    const std::optional<VmArea> growth = stack_growth(kernel.spaces.view(process.space), process, address);
    if (!growth) return nullptr;
    try {
        map_area(kernel, process, *growth);
    } catch (const Failure&) {
        return nullptr;
    }
    return kernel.spaces.view(process.space).find(address);
}

}  // namespace cutaway::os
