#include "lenses/races/model/access_history.h"

#include <utility>

#include "base/bits.h"

namespace cutaway::races {
namespace {

constexpr u64 most_history_bytes = u64{1} << 30;

// Each takes half a megabyte, and a program may have thousands of threads.
constexpr size_t most_caches = 64;

// To take a licence back means reading the whole layer, so one that was lost is not given again at once.
constexpr u8 probation_length = 64;

VirtAddr chunk_start(VirtAddr address) {
    return VirtAddr(align_down(address.value, chunk_size));
}

}  // namespace

std::span<Stamp> AccessHistory::Layer::stamps_for(VirtAddr start, u64 size) const {
    const u64 offset = start.value % chunk_size;
    const u64 first = offset >> unit_bits;
    const u64 last = (offset + size - 1) >> unit_bits;
    return {stamps.get() + first, last - first + 1};
}

// A range is cut where a chunk ends, and each piece gets the widest unit that fits it.
void AccessHistory::record(const Accessor& who, const MemoryUse& use, std::vector<Conflict>& conflicts) {
    if (bytes_ > most_history_bytes) start_afresh();
    VirtAddr next = use.address;
    for (u64 left = use.size; left > 0;) {
        u64 size = std::min(left, chunk_size - next.value % chunk_size);
        u64 unit = chunk_size;
        if (size < chunk_size) {
            unit = u64{1} << std::countr_zero(next.value | widest_unit);
            if (unit < widest_unit || size < widest_unit) {
                // A ragged end goes to one layer, since every further layer would cost memory.
                size = std::min(size, widest_unit - next.value % widest_unit);
                unit = u64{1} << std::countr_zero(next.value | size);
            }
            size = align_down(size, unit);
        }
        record_units(who, {next, size, use.kind}, unit, conflicts);
        next += size;
        left -= size;
    }
}

void AccessHistory::record_units(const Accessor& who, const MemoryUse& use, u64 unit,
                                 std::vector<Conflict>& conflicts) {
    Chunk& chunk = chunks_.edit(use.address.value >> chunk_bits);
    Layer& layer = own_layer(chunk, who.thread, use.kind, unit);
    const std::span<Stamp> stamps = edit(layer).stamps_for(use.address, use.size);
    const Epoch epoch = epoch_in(who.stamp);
    if (!layer.has_licence) {
        const bool is_repeat = std::ranges::all_of(stamps, [&](Stamp stamp) { return epoch_in(stamp) == epoch; });
        const bool has_rivals = check_rivals(chunk, who, use, is_repeat ? nullptr : &conflicts);
        if (!has_rivals && layer.probation > 0) layer.probation--;
        layer.has_licence = !has_rivals && layer.probation == 0 && layer.is_cacheable() && !chunk.has_atomics;
    }
    std::ranges::fill(stamps, who.stamp);
    layer.newest = epoch;
    if (!layer.is_cacheable()) return;
    cache_of(who.thread).entry_for(use.address, is_write(use.kind), unit) = {
        chunk_start(use.address).value, layer.stamps.get(), layer.has_licence ? ~u64{0} : 0};
}

AccessHistory::Layer& AccessHistory::own_layer(Chunk& chunk, ThreadIndex thread, AccessKind kind, u64 unit) {
    const auto unit_bits = static_cast<u8>(std::countr_zero(unit));
    for (Layer& layer : chunk.layers) {
        if (layer.thread == thread && layer.kind == kind && layer.unit_bits == unit_bits) return layer;
    }
    Layer added = {.thread = thread, .kind = kind, .unit_bits = unit_bits, .generation = generation_};
    added.stamps = std::make_shared<Stamp[]>(added.count());
    bytes_ += added.bytes();
    return chunk.layers.emplace_back(std::move(added));
}

// To ask who else has the stamps would cost a cache miss, so that is done only once after each copy.
AccessHistory::Layer& AccessHistory::edit(Layer& layer) const {
    if (std::exchange(layer.generation, generation_) == generation_ || layer.stamps.use_count() == 1) return layer;
    const std::shared_ptr<Stamp[]> shared = std::exchange(layer.stamps, std::make_shared<Stamp[]>(layer.count()));
    std::copy_n(shared.get(), layer.count(), layer.stamps.get());
    return layer;
}

// No cache may point at stamps that are shared.
void AccessHistory::prepare_to_copy() {
    caches_.clear();
    cached_threads_.clear();
    generation_++;
}

// Returns whether anything in the chunk conflicts with such an access and is not ordered before it.
bool AccessHistory::check_rivals(Chunk& chunk, const Accessor& who, const MemoryUse& use,
                                 std::vector<Conflict>* conflicts) {
    bool has_rivals = false;
    for (Layer& rival : chunk.layers) {
        if (rival.thread == who.thread || !are_conflicting(rival.kind, use.kind)) continue;
        if (rival.has_licence) revoke(rival, use.address);
        const Epoch known = who.clock[rival.thread];
        if (rival.newest <= known) continue;
        has_rivals = true;
        if (conflicts == nullptr) continue;

        Stamp previous = 0;
        VirtAddr start(align_down(use.address.value, rival.unit()));
        for (const Stamp stamp : rival.stamps_for(use.address, use.size)) {
            if (epoch_in(stamp) > known && stamp != previous) {
                conflicts->push_back(
                    {rival.thread, stamp, {start, rival.unit(), rival.kind}, std::max(start, use.address)});
            }
            previous = stamp;
            start += rival.unit();
        }
    }
    return has_rivals;
}

void AccessHistory::revoke(Layer& layer, VirtAddr address) {
    layer.has_licence = false;
    layer.probation = probation_length;
    layer.newest = epoch_in(std::ranges::max(std::span(layer.stamps.get(), layer.count())));
    uncache(layer, address);
}

void AccessHistory::uncache(const Layer& layer, VirtAddr address) {
    if (!layer.is_cacheable() || layer.thread >= caches_.size() || !caches_[layer.thread]) return;
    LayerCache& cache = *caches_[layer.thread];
    LayerCache::Entry& entry = cache.entry_for(address, is_write(layer.kind), layer.unit());
    if (entry.chunk == chunk_start(address).value) cache.empty(entry);
}

void AccessHistory::forget(VirtAddr start, u64 size) {
    if (size == 0) return;
    const VirtAddr end = start + size;
    const auto erase_in = [&](u64 number) {
        const VirtAddr from = std::max(start, VirtAddr(number << chunk_bits));
        const u64 count = std::min(end, chunk_start(from) + chunk_size) - from;
        const bool is_whole = count == chunk_size;
        for (Layer& layer : chunks_.edit(number).layers) {
            if (is_whole) {
                uncache(layer, from);
                bytes_ -= layer.bytes();
            } else {
                std::ranges::fill(edit(layer).stamps_for(from, count), 0);
            }
        }
        if (is_whole) chunks_.slot(number).reset();
    };
    chunks_.for_each(start.value >> chunk_bits, ((end.value - 1) >> chunk_bits) + 1, erase_in);
}

void AccessHistory::note_atomic(VirtAddr address) {
    Chunk& chunk = chunks_.edit(address.value >> chunk_bits);
    chunk.has_atomics = true;
    for (Layer& layer : chunk.layers) {
        if (layer.has_licence) revoke(layer, address);
    }
}

bool AccessHistory::may_hold_atomic(VirtAddr address) const {
    const Chunk* chunk = chunks_.find(address.value >> chunk_bits);
    return chunk != nullptr && chunk->has_atomics;
}

LayerCache& AccessHistory::cache_of(ThreadIndex thread) {
    if (thread >= caches_.size()) caches_.resize(thread + 1);
    if (caches_[thread]) return *caches_[thread];
    if (cached_threads_.size() < most_caches) {
        caches_[thread] = std::make_shared<LayerCache>();
    } else {
        caches_[thread] = std::move(caches_[cached_threads_.front()]);
        caches_[thread]->clear();
        cached_threads_.pop_front();
    }
    cached_threads_.push_back(thread);
    return *caches_[thread];
}

// To forget an access can only hide a race, and never makes one up. The atomic variables must stay known.
void AccessHistory::start_afresh() {
    constexpr u64 chunk_count = ~u64{0} >> chunk_bits;
    chunks_.for_each(0, chunk_count, [&](u64 number) {
        Chunk& chunk = chunks_.edit(number);
        for (const Layer& layer : chunk.layers) {
            uncache(layer, VirtAddr(number << chunk_bits));
        }
        chunk.layers.clear();
    });
    bytes_ = 0;
    has_overflowed_ = true;
}

}  // namespace cutaway::races
