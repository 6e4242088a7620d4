#include "inspect/translation.h"

namespace cutaway {

SetView view_set(const Cache& cache, u64 block) {
    SetView view{cache.set_of(block), block / cache.sets()};
    view.ways.resize(cache.ways());
    for (const Cache::Line& line : cache.lines(view.set)) {
        if (line.state == Cache::State::Empty) break;
        view.ways[line.way] = {line.block / cache.sets(), line.state == Cache::State::Dirty, ++view.ways_in_use};
        if (line.block == block) view.way = line.way;
    }
    return view;
}

SetView view_set(const Hierarchy& hierarchy, CacheLevel level, PhysAddr address) {
    return view_set(*hierarchy.cache(level), address.value / hierarchy.config().caches[level]->line);
}

}  // namespace cutaway
