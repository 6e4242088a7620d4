// The panes that follow the next access: through the page tables and the caches, to its bytes.
#include <nlohmann/json.hpp>

#include "base/messages.h"
#include "base/text.h"
#include "inspect/addresses.h"
#include "inspect/translation.h"
#include "view/program/moves.h"
#include "view/program/panes.h"
#include "view/program/picture.h"

namespace cutaway::view {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_accesses = 16;
constexpr Moment furthest_look = 200;
constexpr u64 most_sets_drawn = 64;
constexpr u32 most_ways_drawn = 32;
constexpr u64 most_cells_across = 64;
constexpr u64 cells_in_a_wrapped_row = 32;
constexpr u64 most_pages_drawn = 48;
constexpr size_t most_regions = 200;
constexpr size_t most_sharers = 8;

struct ComingAccess {
    Moment moment = 0;
    CpuObserver::DataAccess access;
};

class AccessWatcher : public Observer {
public:
    CpuInterests interests() const override { return {.accesses = true}; }
    void on_access(const DataAccess& access) override { seen.push_back({moment, access}); }

    Moment moment = 0;
    std::vector<ComingAccess> seen;
};

// Runs ahead to the end of the line, and further if that makes no access. It stops at the kernel's business.
std::vector<ComingAccess> look_ahead(Session& session, const Focus& focus, size_t most) {
    History& history = session.history();
    const std::vector<Breakpoint> lines = line_breakpoints(session, focus.process());
    const Moment end = std::min(session.last_moment(), focus.moment + furthest_look);
    AccessWatcher watcher;
    while (history.now() < end && watcher.seen.size() < most) {
        if (history.next_step().kind != NextStep::Kind::Instruction || history.next_step().thread != focus.thread.id)
            break;
        const Breakpoint here = {focus.process(), registers_of(session.kernel(), focus.thread.id).rip};
        if (!watcher.seen.empty() && std::ranges::binary_search(lines, here)) break;
        watcher.moment = history.now();
        history.observe(history.now() + 1, watcher);
    }
    return watcher.seen;
}

// With none in sight, the fetch of the next instruction will do.
CpuObserver::DataAccess next_access(Session& session, const Focus& focus) {
    const std::vector<ComingAccess> coming = look_ahead(session, focus, 1);
    session.history().seek(focus.moment);
    return coming.empty() ? CpuObserver::DataAccess{.address = focus.thread.registers.rip, .size = 1}
                          : coming[0].access;
}

std::string name_place(Session& session, const Focus& focus, const Picture& picture, VirtAddr address) {
    const Object* object = picture.object_at(address);
    std::string name = object != nullptr ? name_part(*object, address) : "";
    if (!name.empty()) return name;
    const AddressPlace place = place_address(session.inspector(), focus.process(), address);
    if (!place.variable.empty()) return place.variable;
    return place.relation == AddressPlace::Relation::Inside ? name_region(place) : "";
}

// One letter for each way of each set near this one: empty, clean or dirty.
Json show_sets_around(const Cache& cache, u64 set) {
    const u64 first = set / most_sets_drawn * most_sets_drawn;
    Json sets = Json::array();
    for (u64 index = first; index < std::min(cache.sets(), first + most_sets_drawn); index++) {
        std::string ways(std::min(cache.ways(), most_ways_drawn), '.');
        for (const Cache::Line& line : cache.lines(index)) {
            if (line.way < ways.size()) ways[line.way] = ".cd"[static_cast<size_t>(line.state)];
        }
        sets.push_back(ways);
    }
    return {{"first", first}, {"sets", sets}};
}

// The history is just before the access. `way` is filled in for a miss afterwards.
Json show_look_up(const Hierarchy& hierarchy, CacheLevel level, PhysAddr address) {
    const SetView set = view_set(hierarchy, level, address);
    Json ways = Json::array();
    for (const std::optional<SetView::Line>& line : set.ways) {
        if (ways.size() == most_ways_drawn) break;
        ways.push_back(line ? Json{{"tag", format_hex(line->tag)}, {"dirty", line->is_dirty}, {"age", line->age}}
                            : Json());
    }
    return {{"level", cache_names[level]},
            {"set", set.set},
            {"tag", format_hex(set.tag)},
            {"hit", set.way.has_value()},
            {"way", set.way ? Json(*set.way) : Json()},
            {"ways", ways},
            {"around", show_sets_around(*hierarchy.cache(level), set.set)}};
}

Json show_look_ups(Session& session, const ComingAccess& coming) {
    const auto hierarchy = [&]() -> const Hierarchy& { return session.inspector().hardware().hierarchy; };
    session.history().seek(coming.moment);
    Json look_ups = Json::array();
    std::vector<CacheLevel> missed;
    for (const CacheLevel level : {L1d, L2, L3}) {
        if (hierarchy().cache(level) == nullptr) continue;
        look_ups.push_back(show_look_up(hierarchy(), level, coming.access.physical));
        if (look_ups.back()["hit"]) break;
        missed.push_back(level);
    }
    if (!missed.empty()) session.history().seek(coming.moment + 1);
    for (size_t index = 0; index < missed.size(); index++) {
        const std::optional<u32> way = view_set(hierarchy(), missed[index], coming.access.physical).way;
        if (way) look_ups[index]["way"] = *way;
    }
    return look_ups;
}

// A miss is put down to the first access of the instruction during which the cache's count of misses grew.
class Tallier : public Observer {
public:
    Tallier(Session& session, ArrayTally& tally) : session_(session), tally_(tally), misses_(misses()) {}

    CpuInterests interests() const override { return {.accesses = true}; }

    void on_access(const DataAccess& access) override {
        const u64 before = std::exchange(misses_, misses());
        const ArrayTally::Shape& shape = tally_.shape;
        if (access.address - shape.start >= shape.size) return;
        if (session_.history().next_step().process != shape.process) return;
        const u64 missed = misses_ > before ? 1 : 0;
        tally_.total = {tally_.total.accesses + 1, tally_.total.misses + missed};
        const u64 first = (access.address - shape.start) / shape.element_size;
        const u64 last = (access.address - shape.start + access.size - 1) / shape.element_size;
        for (u64 element = first; element <= last; element++) {
            const u64 row = element / shape.row_length;
            const u64 column = element % shape.row_length;
            if (row >= most_cells_across || column >= most_cells_across) continue;
            ArrayTally::Cell& cell = tally_.cells[row * most_cells_across + column];
            cell = {cell.accesses + 1, cell.misses + (element == first ? missed : 0)};
        }
    }

private:
    u64 misses() const { return session_.inspector().hardware().statistics(L1d).misses; }

    Session& session_;
    ArrayTally& tally_;
    u64 misses_;
};

ArrayTally::Shape shape_of(const Focus& focus, const Object& array) {
    ArrayTally::Shape shape = {focus.process(), array.start, array.size, focus.word_size(), cells_in_a_wrapped_row};
    for (const DataType* type = array.type; type != nullptr && type->kind == DataType::Kind::Array;
         type = type->target) {
        if (type->count == 0 || type->target->size == 0) break;
        shape.element_size = type->target->size;
        if (type != array.type) shape.row_length = type->count;
    }
    return shape;
}

// A dot for an element that was never touched; otherwise its share of misses, from 0 for none to 9 for all.
char shade(const ArrayTally::Cell& cell) {
    if (cell.accesses == 0) return '.';
    if (cell.misses == 0 || cell.misses == cell.accesses) return cell.misses == 0 ? '0' : '9';
    return static_cast<char>('1' + 8 * cell.misses / cell.accesses);
}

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
Json show_region(Session& session, const Focus& focus, const RegionView& region) {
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
    return {{"start", format_hex(region.start.value)},
            {"pages", pages},
            {"resident", resident},
            {"name", name},
            {"rights",
             std::string{region.readable ? 'r' : '-', region.writable ? 'w' : '-', region.executable ? 'x' : '-'}},
            {"pages_per_cell", pages_per_cell},
            {"cells", cells}};
}

Json show_tlbs(const Session& session, const Focus& focus, VirtAddr address, bool is_code) {
    Json tlbs = Json::array();
    const bool is_loaded = is_address_space_loaded(session.kernel(), focus.process());
    for (const TlbLevel level : {is_code ? Itlb : Dtlb, L2Tlb}) {
        const Cache* tlb = hardware_of(session.kernel()).hierarchy.tlbs.level(level);
        if (tlb == nullptr) continue;
        tlbs.push_back({{"level", tlb_names[level]},
                        {"set", tlb->set_of(address.page_number())},
                        {"tag", format_hex(address.page_number() / tlb->sets())},
                        {"hit", is_loaded && tlb->find(address.page_number()) != nullptr}});
    }
    return tlbs;
}

Json show_walk(Session& session, const Focus& focus, VirtAddr address) {
    const Kernel& kernel = session.kernel();
    const PageWalk walk = walk_page_tables(hardware_of(kernel).ram, page_table_root(kernel, focus.process()), address);
    Json levels = Json::array();
    for (unsigned level = 0; level < walk.levels && address < user_space_end; level++) {
        levels.push_back({{"table", format_hex(walk.entries[level].page_start().value)},
                          {"index", table_index(address, level)},
                          {"entry", format_hex(hardware_of(kernel).ram.read_word(walk.entries[level]))}});
    }
    Json sharers = Json::array();
    for (const Pid id : process_ids(kernel)) {
        if (id == focus.process() || threads_of(kernel, id).empty() || sharers.size() == most_sharers) continue;
        if (address >= user_space_end || !walk.page.has(PageTableEntry::present)) break;
        const PageTableEntry theirs = view_page(kernel, id, address).entry;
        if (theirs.has(PageTableEntry::present) && theirs.frame() == walk.page.frame())
            sharers.push_back(number_of(id));
    }
    const AddressPlace place = place_address(session.inspector(), focus.process(), address);
    const bool is_mapped = place.relation == AddressPlace::Relation::Inside;
    return {
        {"address", format_hex(address.value)},
        {"tlbs", show_tlbs(session, focus, address, is_mapped && place.region.executable && !place.region.writable)},
        {"levels", levels},
        {"state",
         is_mapped ? std::string(1, state_of(session, focus, place.region, view_page(kernel, focus.process(), address)))
                   : ""},
        {"sharers", sharers}};
}

}  // namespace

Json show_caches(Session& session, const Focus& focus) {
    const Hardware& hardware = session.inspector().hardware();
    Json levels = Json::array();
    for (const CacheLevel level : {L1d, L2, L3}) {
        const std::optional<CacheConfig>& config = hardware.hierarchy.config().caches[level];
        if (!config) continue;
        levels.push_back({{"level", cache_names[level]},
                          {"sets", config->sets()},
                          {"ways", config->ways},
                          {"line", config->line},
                          {"accesses", hardware.statistics(level).accesses},
                          {"misses", hardware.statistics(level).misses}});
    }
    const Picture picture = draw_picture(session, focus);
    const std::vector<ComingAccess> coming = look_ahead(session, focus, most_accesses);
    session.history().seek(focus.moment);
    Json accesses = Json::array();
    for (const auto& [moment, access] : coming) {
        accesses.push_back({{"at", moment},
                            {"address", format_hex(access.address.value)},
                            {"physical", format_hex(access.physical.value)},
                            {"writes", access.access == Access::Write},
                            {"name", name_place(session, focus, picture, access.address)}});
    }
    for (size_t index = 0; index < coming.size(); index++) {
        accesses[index]["look_ups"] = show_look_ups(session, coming[index]);
    }
    return {{"levels", levels}, {"accesses", accesses}};
}

Json show_array(Session& session, const Focus& focus, std::optional<VirtAddr> datum, ArrayTally& tally) {
    const Picture picture = draw_picture(session, focus);
    const Object* chosen = nullptr;
    Json choices = Json::array();
    for (const Object* object : picture.objects()) {
        const bool is_array = object->type != nullptr
                                  ? object->type->kind == DataType::Kind::Array
                                  : object->role == Object::Role::Global || object->role == Object::Role::Block;
        if (!is_array || object->size <= focus.word_size()) continue;
        const std::string name =
            name_part({.role = object->role, .name = object->name, .start = object->start}, object->start);
        choices.push_back({{"name", name}, {"address", format_hex(object->start.value)}, {"size", object->size}});
        const auto rank = [&](const Object& array) { return std::pair(datum && array.holds(*datum), array.size); };
        if (chosen == nullptr || rank(*object) > rank(*chosen)) chosen = object;
    }
    if (chosen == nullptr || session.inspector().hardware().hierarchy.cache(L1d) == nullptr) return nullptr;

    const ArrayTally::Shape shape = shape_of(focus, *chosen);
    if (shape != tally.shape || focus.moment < tally.reached) {
        const Moment start = std::min(session.notes().main.value_or(0), focus.moment);
        tally = {shape, start, std::vector<ArrayTally::Cell>(most_cells_across * most_cells_across)};
    }
    session.history().seek(tally.reached);
    Tallier tallier(session, tally);
    session.history().observe(focus.moment, tallier, after(100ms));
    tally.reached = session.history().now();

    const u64 elements = shape.size / shape.element_size;
    Json rows = Json::array();
    for (u64 row = 0; row < most_cells_across && row * shape.row_length < elements; row++) {
        std::string cells(std::min({most_cells_across, shape.row_length, elements - row * shape.row_length}), '.');
        std::transform(&tally.cells[row * most_cells_across], &tally.cells[row * most_cells_across] + cells.size(),
                       cells.begin(), shade);
        rows.push_back(cells);
    }
    return {{"choices", choices},
            {"address", format_hex(shape.start.value)},
            {"element_size", shape.element_size},
            {"row_length", shape.row_length},
            {"elements", elements},
            {"rows", rows},
            {"accesses", tally.total.accesses},
            {"misses", tally.total.misses},
            {"reached", tally.reached},
            {"is_complete", tally.reached == focus.moment}};
}

Json show_paging(Session& session, const Focus& focus, std::optional<VirtAddr> address) {
    const bool is_chosen = address.has_value();
    if (!address) address = next_access(session, focus).address;
    Json regions = Json::array();
    const std::vector<RegionView> all = view_regions(session.kernel(), focus.process());
    for (size_t index = all.size(); index-- > 0;) {
        const bool is_near_an_end = index < most_regions / 2 || all.size() - index <= most_regions / 2;
        if (is_near_an_end) regions.push_back(show_region(session, focus, all[index]));
    }
    return {{"regions", regions},
            {"regions_left_out", all.size() - regions.size()},
            {"is_chosen", is_chosen},
            {"name", name_place(session, focus, draw_picture(session, focus), *address)},
            {"walk", show_walk(session, focus, *address)}};
}

// The rows move in jumps, so that most steps leave them where they are.
Json show_dump(Session& session, const Focus& focus, std::optional<VirtAddr> address) {
    constexpr u64 row_size = 16;
    constexpr u64 jump = 8 * row_size;
    const CpuObserver::DataAccess marked =
        address ? CpuObserver::DataAccess{.address = *address, .size = 1} : next_access(session, focus);
    const VirtAddr first((std::max(marked.address.value / jump, u64{1}) - 1) * jump);
    const Picture picture = draw_picture(session, focus);
    Json rows = Json::array();
    for (u64 offset = 0; offset < 3 * jump; offset += row_size) {
        const VirtAddr start = first + offset;
        rows.push_back({{"address", format_hex(start.value)},
                        {"validity", session.validity(focus.process(), start, row_size)},
                        {"bytes", to_hex_digits(session.inspector().read_bytes(focus.process(), start, row_size))}});
    }
    return {{"rows", rows},
            {"address", format_hex(marked.address.value)},
            {"size", marked.size},
            {"is_chosen", address.has_value()},
            {"name", name_place(session, focus, picture, marked.address)}};
}

}  // namespace cutaway::view
