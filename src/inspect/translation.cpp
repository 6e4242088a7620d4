#include "inspect/translation.h"

namespace cutaway {
namespace {

SetView view_set_of_block(const Cache& cache, u64 block) {
    SetView view{cache.set_of(block), block / cache.sets()};
    view.ways.resize(cache.ways());
    for (const Cache::Line& line : cache.lines(view.set)) {
        if (line.state == Cache::State::Empty) break;
        view.ways[line.way] = {line.block / cache.sets(), line.state == Cache::State::Dirty, ++view.ways_in_use};
        if (line.block == block) view.way = line.way;
    }
    return view;
}

}  // namespace

SetView view_set(const Hierarchy& hierarchy, CacheLevel level, PhysAddr address) {
    return view_set_of_block(*hierarchy.cache(level), address.value / hierarchy.config().caches[level]->line);
}

std::optional<SetView> view_tlb_set(const Kernel& kernel, Pid process, TlbLevel level, VirtAddr address) {
    const Cache* tlb = hardware_of(kernel).hierarchy.tlbs.level(level);
    if (tlb == nullptr) return std::nullopt;
    SetView view = view_set_of_block(*tlb, address.page_number());
    if (!is_address_space_loaded(kernel, process)) view.way.reset();
    return view;
}

}  // namespace cutaway
