// One data cache, counted as the Cache Lab counts: LRU, write-back, write-allocate, and a modify is two accesses.
#pragma once

#include "courses/cache/trace.h"
#include "hardware/cache.h"

namespace cutaway::cachelab {

struct Geometry {
    u64 sets = 1;
    u32 ways = 1;
    unsigned line_bits = 0;

    // These throw an Error for a cache that cannot be built. The first takes the lab's s, E and b.
    static Geometry from_bits(u64 set_bits, u64 ways, u64 line_bits);
    static Geometry from_sizes(u64 size, u64 ways, u64 line);

    u64 lines() const { return sets * ways; }
    u64 line_size() const { return u64{1} << line_bits; }
    bool operator==(const Geometry&) const = default;
};

struct Counts {
    u64 hits = 0;
    u64 misses = 0;
    u64 evictions = 0;
    u64 dirty_bytes_evicted = 0;
    u64 dirty_bytes_in_cache = 0;

    double miss_rate() const {
        return misses == 0 ? 0 : static_cast<double>(misses) / static_cast<double>(hits + misses);
    }
    bool operator==(const Counts&) const = default;
};

struct AccessOutcome {
    u64 address = 0;
    bool hits = false;
    Cache::Line victim;  // Empty unless one was evicted
};

// Dinero's copy-back and invalidate, which with a size of 0 mean the whole cache. Returns how many dirty lines were
// copied back.
u64 maintain(Cache& cache, unsigned line_bits, const Reference& reference);

class LabCache {
public:
    explicit LabCache(const Geometry& geometry)
        : geometry_(geometry), lines_(geometry.sets, geometry.ways, Replacement::Lru) {}

    const Geometry& geometry() const { return geometry_; }
    Counts counts() const;

    [[gnu::always_inline]] AccessOutcome access(u64 address, bool writes) {
        const u64 block = address >> geometry_.line_bits;
        AccessOutcome outcome{address};
        Cache::Line* line = lines_.use(block);
        outcome.hits = line != nullptr;
        if (outcome.hits) {
            counts_.hits++;
        } else {
            const Cache::Insertion insertion = lines_.insert(block);
            line = &insertion.line;
            outcome.victim = insertion.victim;
            counts_.misses++;
            counts_.evictions += outcome.victim.state != Cache::State::Empty ? 1 : 0;
            counts_.dirty_bytes_evicted += outcome.victim.state == Cache::State::Dirty ? geometry_.line_size() : 0;
        }
        if (writes) line->state = Cache::State::Dirty;
        return outcome;
    }

    // Makes the accesses that one line of a trace stands for, and shows each outcome to `watch`.
    template <typename Watch>
    [[gnu::always_inline]] void replay(const Reference& reference, bool splits, const Watch& watch) {
        using Kind = Reference::Kind;
        if (reference.kind == Kind::CopyBack || reference.kind == Kind::Invalidate) [[unlikely]] {
            counts_.dirty_bytes_evicted += maintain(lines_, geometry_.line_bits, reference) * geometry_.line_size();
            return;
        }
        const bool writes = reference.kind == Kind::Store;
        watch(access(reference.address, writes));
        if (reference.kind == Kind::Modify) watch(access(reference.address, true));
        if (!splits) return;
        const unsigned bits = geometry_.line_bits;
        for (u64 block = reference.address >> bits; block < reference.last_byte() >> bits;) {
            watch(access(++block << bits, writes));
        }
    }

    void replay(std::span<const Reference> references, bool splits);

private:
    Geometry geometry_;
    Cache lines_;
    Counts counts_;
};

}  // namespace cutaway::cachelab
