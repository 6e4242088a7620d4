// Follows each of the next accesses through the caches.
#include "base/text.h"
#include "inspect/translation.h"
#include "view/program/panes.h"
#include "view/program/picture.h"

namespace cutaway::view {
namespace {

constexpr size_t most_accesses = 16;
constexpr u64 most_sets_drawn = 64;
constexpr u32 most_ways_drawn = 32;

// The history is just before the access. `way` is filled in for a miss afterwards.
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

std::vector<answers::LookUp> show_look_ups(Session& session, const ComingAccess& coming) {
    const auto hierarchy = [&]() -> const Hierarchy& { return session.inspector().hardware().hierarchy; };
    session.history().seek(coming.moment);
    std::vector<answers::LookUp> look_ups;
    std::vector<CacheLevel> missed;
    for (const CacheLevel level : {L1d, L2, L3}) {
        if (hierarchy().cache(level) == nullptr) continue;
        look_ups.push_back(show_look_up(hierarchy(), level, coming.access.physical));
        if (look_ups.back().hit) break;
        missed.push_back(level);
    }
    if (!missed.empty()) session.history().seek(coming.moment + 1);
    for (size_t index = 0; index < missed.size(); index++) {
        look_ups[index].way = view_set(hierarchy(), missed[index], coming.access.physical).way;
    }
    return look_ups;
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
                                 totals.accesses, totals.misses});
    }
    const Picture picture = draw_picture(session, focus);
    const std::vector<ComingAccess> coming = look_ahead(session, focus, most_accesses);
    for (const auto& [moment, access] : coming) {
        const std::string name = name_place(session, focus, picture, access.address);
        caches.accesses.push_back({access.address, access.physical, access.access == Access::Write, name});
    }
    for (size_t index = 0; index < coming.size(); index++) {
        caches.accesses[index].look_ups = show_look_ups(session, coming[index]);
    }
    return caches;
}

}  // namespace cutaway::view
