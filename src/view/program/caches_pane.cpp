// Follows each of the next accesses through the caches.
//
// The history stops only between instructions, but one instruction may use the caches several times: it is fetched, it
// may make two accesses, and an access may span two lines. Each use changes what the next one finds. So they are made
// again, one at a time, on a copy of the hardware.
#include "base/text.h"
#include "inspect/translation.h"
#include "view/program/bus_path.h"
#include "view/program/panes.h"
#include "view/program/picture.h"

namespace cutaway::view {
namespace {

constexpr size_t most_accesses = 16;
constexpr u64 most_sets_drawn = 64;
constexpr u32 most_ways_drawn = 32;

// Before the access. For a miss, `way` is filled in afterwards.
answers::LookUp show_look_up(const Hierarchy& hierarchy, CacheLevel level, PhysAddr address) {
    const Cache& cache = *hierarchy.cache(level);
    const u32 ways_drawn = std::min(cache.ways(), most_ways_drawn);
    const SetView set = view_set(hierarchy, level, address);
    answers::LookUp shown = {std::string(cache_names[level]), set.set, format_hex(set.tag), set.way.has_value(),
                             set.way};
    for (const std::optional<SetView::Line>& line : std::span(set.ways).first(ways_drawn)) {
        shown.ways.push_back(line ? answers::Way{format_hex(line->tag), line->is_dirty, line->age} : answers::Way());
    }
    shown.first_set = set.set / most_sets_drawn * most_sets_drawn;
    for (u64 index = shown.first_set; index < std::min(cache.sets(), shown.first_set + most_sets_drawn); index++) {
        std::string& letters = shown.sets.emplace_back(ways_drawn, '.');
        for (const Cache::Line& line : cache.lines(index)) {
            if (line.way < ways_drawn) letters[line.way] = ".cd"[static_cast<size_t>(line.state)];
        }
    }
    return shown;
}

struct LinePart {
    VirtAddr address;
    PhysAddr physical;
    u64 size = 0;
};

answers::AccessPart show_part(Hardware& copy, const LinePart& part, bool writes, const DramConfig& dram) {
    const auto [address, physical, size] = part;
    Hierarchy& hierarchy = copy.hierarchy;
    Costs costs;
    const Miss::Translation translation = hierarchy.tlbs.look_up(Dtlb, address.page_number(), costs);
    if (translation == Miss::Translation::Walk) copy.cache_walk(address, costs);

    const BusWatch watch(copy, physical, writes);
    costs = {};
    copy.use_bus(address, physical, size, writes, costs);
    std::vector<answers::LookUp> look_ups;
    std::vector<CacheLevel> missed;
    for (const CacheLevel level : {L1d, L2, L3}) {
        if (hierarchy.cache(level) == nullptr) continue;
        look_ups.push_back(show_look_up(hierarchy, level, physical));
        if (look_ups.back().hit) break;
        missed.push_back(level);
    }
    const Miss::Data source = hierarchy.look_up(L1d, physical, writes, costs);
    for (size_t index = 0; index < missed.size(); index++) {
        look_ups[index].way = view_set(hierarchy, missed[index], physical).way;
    }
    return {physical, size, look_ups, watch.finish(source, costs.stall_cycles, dram)};
}

std::vector<LinePart> cut_into_lines(const Hardware& hardware, CacheLevel first, VirtAddr start, u64 size) {
    const u64 line_size = u64{1} << hardware.hierarchy.config().line_bits(first);
    std::vector<LinePart> parts;
    for (VirtAddr address = start; address < start + size; address += parts.back().size) {
        const Frame frame = walk_page_tables(hardware.ram, hardware.page_table_root, address).page.frame();
        const u64 length = std::min(start + size - address, line_size - address.value % line_size);
        parts.push_back({address, start_of(frame) + address.page_offset(), length});
    }
    return parts;
}

// The hardware as it is when the instruction has been fetched, and has made no access yet.
Hardware copy_after_fetch(Session& session, const ComingAccess& coming) {
    session.history().seek(coming.moment);
    Hardware copy = session.inspector().hardware();
    Costs costs;
    Miss miss;
    for (const LinePart& part : cut_into_lines(copy, L1i, coming.instruction, coming.instruction_length)) {
        copy.look_up(part.address, part.physical, Access::Execute, true, costs, miss);
    }
    return copy;
}

std::vector<answers::AccessPart> show_parts(Hardware& copy, const CpuObserver::DataAccess& access,
                                            const DramConfig& dram) {
    std::vector<answers::AccessPart> parts;
    for (const LinePart& part : cut_into_lines(copy, L1d, access.address, access.size)) {
        parts.push_back(show_part(copy, part, access.access == Access::Write, dram));
    }
    return parts;
}

answers::Access::Kind kind_of(const CpuObserver::DataAccess& access) {
    using Kind = answers::Access::Kind;
    if (access.modifies) return Kind::Modify;
    return access.access == Access::Write ? Kind::Write : Kind::Read;
}

}  // namespace

answers::Caches show_caches(Session& session, const Focus& focus) {
    const Hardware& hardware = session.inspector().hardware();
    answers::Caches caches;
    for (const CacheLevel level : {L1d, L2, L3}) {
        const std::optional<CacheConfig>& config = hardware.hierarchy.config().caches[level];
        if (!config) continue;
        const CacheStatistics totals = hardware.statistics(level);
        caches.levels.push_back({std::string(cache_names[level]), config->sets(), config->ways, config->line,
                                 totals.accesses, totals.misses, config->replacement == Replacement::Lru});
    }
    if (caches.levels.empty()) return caches;

    const Picture picture = draw_picture(session, focus);
    std::vector<ComingAccess> coming = look_ahead(session, focus, most_accesses);
    std::erase_if(coming, [](const ComingAccess& one) {
        return one.fate == ComingAccess::Fate::Repaired || one.access.access == Access::Execute;
    });
    for (const ComingAccess& one : coming) {
        const VirtAddr address = one.access.address;
        caches.accesses.push_back({address, kind_of(one.access), name_place(session, focus, picture, address)});
    }
    std::optional<Hardware> copy;
    for (size_t index = 0; index < coming.size() && coming[index].fate == ComingAccess::Fate::Done; index++) {
        const bool is_new_instruction = index == 0 || coming[index].moment != coming[index - 1].moment;
        if (is_new_instruction) copy = copy_after_fetch(session, coming[index]);
        caches.accesses[index].parts = show_parts(*copy, coming[index].access, session.subject().dram);
        caches.accesses[index].follows_others = coming[index].follows_others;
    }
    return caches;
}

}  // namespace cutaway::view
