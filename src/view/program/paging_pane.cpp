// Follows an address through the TLBs and the page tables, and shows the state of each page of the address space.
#include "base/messages.h"
#include "base/text.h"
#include "inspect/addresses.h"
#include "inspect/translation.h"
#include "view/program/panes.h"
#include "view/program/picture.h"

namespace cutaway::view {
namespace {

constexpr u64 most_pages_drawn = 48;
constexpr size_t most_regions = 200;
constexpr size_t most_sharers = 8;

// One letter: not in RAM, in swap, its own, its own since it was copied, shared until written, shared, or a file's.
char state_of(Session& session, const Focus& focus, const RegionView& region, const PageView& page) {
    if (!page.entry.has(PageTableEntry::present)) return page.swap_slot != 0 ? 'w' : '.';
    if (region.shared) return 's';
    if (page.is_in_page_cache) return 'f';
    if (page.references > 1) return 'u';
    const auto copied = session.notes().copied_pages.find({focus.process(), page.address});
    return copied != session.notes().copied_pages.end() && copied->second < focus.moment ? 'c' : 'o';
}

// In a large region a cell stands for several pages, and shows the last of them that has an entry.
answers::Region show_region(Session& session, const Focus& focus, const RegionView& region) {
    const u64 pages = (region.end - region.start) / page_size;
    const u64 pages_per_cell = (pages + most_pages_drawn - 1) / most_pages_drawn;
    std::string cells((pages + pages_per_cell - 1) / pages_per_cell, '.');
    u64 resident = 0;
    for_each_page(session.kernel(), focus.process(), region.start, region.end, [&](const PageView& page) {
        cells[(page.address - region.start) / page_size / pages_per_cell] = state_of(session, focus, region, page);
        resident += page.entry.has(PageTableEntry::present) ? 1 : 0;
    });
    std::string name = region.path.substr(region.path.rfind('/') + 1);
    if (region.kind == RegionView::Kind::Heap) name = tr("heap");
    if (region.kind == RegionView::Kind::Stack) name = tr("stack");
    const std::string rights = format_rights(region.readable, region.writable, region.executable);
    return {region.start, name, rights, pages, resident, pages_per_cell, cells};
}

answers::Walk show_walk(Session& session, const Focus& focus, VirtAddr address) {
    const Kernel& kernel = session.kernel();
    const AddressPlace place = place_address(session.inspector(), focus.process(), address);
    const bool is_mapped = place.relation == AddressPlace::Relation::Inside;
    answers::Walk shown = {address};
    if (is_mapped) shown.state = state_of(session, focus, place.region, view_page(kernel, focus.process(), address));

    const bool is_code = is_mapped && place.region.executable && !place.region.writable;
    for (const TlbLevel level : {is_code ? Itlb : Dtlb, L2Tlb}) {
        const std::optional<SetView> set = view_tlb_set(kernel, focus.process(), level, address);
        if (set)
            shown.tlbs.push_back({std::string(tlb_names[level]), set->set, format_hex(set->tag), set->way.has_value()});
    }
    if (address >= user_space_end) return shown;

    const PageWalk walk = walk_page_tables(hardware_of(kernel).ram, page_table_root(kernel, focus.process()), address);
    for (unsigned level = 0; level < walk.levels; level++) {
        const u64 entry = hardware_of(kernel).ram.read_word(walk.entries[level]);
        shown.levels.push_back({walk.entries[level].page_start(), table_index(address, level), format_hex(entry)});
    }
    if (!walk.page.has(PageTableEntry::present)) return shown;
    for (const Pid id : process_ids(kernel)) {
        if (id == focus.process() || threads_of(kernel, id).empty() || shown.sharers.size() == most_sharers) continue;
        const PageTableEntry theirs = view_page(kernel, id, address).entry;
        if (theirs.has(PageTableEntry::present) && theirs.frame() == walk.page.frame()) shown.sharers.push_back(id);
    }
    return shown;
}

}  // namespace

answers::Paging show_paging(Session& session, const Focus& focus, std::optional<VirtAddr> chosen) {
    const VirtAddr address = chosen ? *chosen : next_access(session, focus).address;
    const std::string name = name_place(session, focus, draw_picture(session, focus), address);
    answers::Paging paging = {chosen.has_value(), name, show_walk(session, focus, address)};
    const std::vector<RegionView> all = view_regions(session.kernel(), focus.process());
    for (size_t index = all.size(); index-- > 0;) {
        const bool is_near_an_end = index < most_regions / 2 || all.size() - index <= most_regions / 2;
        if (is_near_an_end) paging.regions.push_back(show_region(session, focus, all[index]));
    }
    paging.regions_left_out = all.size() - paging.regions.size();
    return paging;
}

}  // namespace cutaway::view
