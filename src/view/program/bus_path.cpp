#include "view/program/bus_path.h"

#include "base/bits.h"

namespace cutaway::view {
namespace {

using Request = answers::BusPath::Request;
using State = answers::LineInCore::State;

answers::DramCell show_cell(const DramConfig& dram, PhysAddr address) {
    const DramPlace place = dram.locate(address);
    return {place.bank, place.row, place.column, dram.banks, dram.row};
}

}  // namespace

BusWatch::BusWatch(const Hardware& hardware, PhysAddr address, bool writes)
    : hardware_(hardware),
      line_(align_down(address.value, u64{1} << hardware.hierarchy.config().line_bits(L1d))),
      writes_(writes),
      states_before_(show_states()) {
    // An access that finds its line in the first cache evicts nothing.
    const Cache* first = hardware.hierarchy.cache(L1d);
    if (first != nullptr && first->find(hardware.bus.block_of(line_)) != nullptr) return;
    for (const CacheLevel level : {L1d, L2, L3}) {
        dirty_before_[level] = dirty_lines_of(level);
    }
}

std::vector<answers::LineInCore> BusWatch::show_states() const {
    std::vector<answers::LineInCore> states(hardware_.core_count());
    for (u32 core = 0; core < states.size(); core++) {
        states[core].before = static_cast<State>(hardware_.bus.state_in(hardware_.hierarchy, core, line_));
    }
    return states;
}

std::vector<PhysAddr> BusWatch::dirty_lines_of(CacheLevel level) const {
    std::vector<PhysAddr> found;
    const Cache* cache = hardware_.hierarchy.cache(level);
    if (cache == nullptr) return found;
    for (const Cache::Line& line : cache->all_lines()) {
        if (line.state == Cache::State::Dirty)
            found.emplace_back(line.block * hardware_.hierarchy.config().caches[level]->line);
    }
    std::ranges::sort(found);
    return found;
}

// Only what leaves the last of the core's own caches goes over the bus, and only what leaves the last of all reaches
// the DRAM.
void BusWatch::add_write_backs(answers::BusPath& path, const DramConfig& dram) const {
    const bool has_l3 = hardware_.hierarchy.cache(L3) != nullptr;
    const CacheLevel last_own = hardware_.hierarchy.cache(L2) != nullptr ? L2 : L1d;
    for (const CacheLevel level : {last_own, L3}) {
        if (dirty_before_[level].empty()) continue;
        std::vector<PhysAddr> gone;
        std::ranges::set_difference(dirty_before_[level], dirty_lines_of(level), std::back_inserter(gone));
        for (const PhysAddr line : gone) {
            const bool reaches_dram = level == L3 || !has_l3;
            path.write_backs.push_back({std::string(cache_names[level]), line,
                                        reaches_dram ? std::optional(show_cell(dram, line)) : std::nullopt});
        }
    }
}

answers::BusPath BusWatch::finish(Miss::Data source, u64 stall_cycles, const DramConfig& dram) const {
    answers::BusPath path = {
        .core = hardware_.running_core(), .line = line_, .states = states_before_, .stall_cycles = stall_cycles};
    const std::vector<answers::LineInCore> now = show_states();
    for (size_t core = 0; core < now.size(); core++) {
        path.states[core].after = now[core].before;
    }

    const State own = states_before_[path.core].before;
    if (source == Miss::Data::L3 || source == Miss::Data::Memory) {
        path.request = writes_ ? Request::ReadForOwnership : Request::Read;
        const bool is_in_dram = source == Miss::Data::Memory;
        if (is_in_dram) path.dram = show_cell(dram, line_);
    } else if (writes_ && own == State::Shared) {
        path.request = Request::Upgrade;
    }
    add_write_backs(path, dram);
    return path;
}

}  // namespace cutaway::view
