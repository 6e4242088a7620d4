// Remembers each thread's last read and last write of every byte, to find the ones that a new access races with.
//
// The last is enough: if it happens before the new access, then so do all the thread's earlier ones. Memory is cut into
// chunks, and a chunk has a layer of stamps for each thread, kind and size of access that it has met. So an aligned
// access leaves one stamp, in a layer that only its own thread writes, and is checked against the layers of the others.
//
//     the chunk's bytes         | 0 1 2 3 | 4 5 6 7 | 8 9 a b | c d e f |
//     thread 0 writes, by 8     |      epoch 1      |                   |
//     thread 1 reads, by 4      |         | epoch 3 | epoch 3 |         |
//
// Two shortcuts let most accesses go without a check, and neither changes what is found:
//   - If the thread has made the same access in this epoch, that one was checked, and whatever another thread has done
//     since was checked against it. This is the first rule of FastTrack (Flanagan and Freund).
//   - If all that conflicts in the whole chunk happens before the thread, its layer gets a licence. That lasts until
//     another thread wants the chunk for something that conflicts.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "base/sparse_array.h"
#include "lenses/races/model/layer_cache.h"

namespace cutaway::races {

// An earlier access that nothing orders with a new one.
struct Conflict {
    ThreadIndex thread = 0;
    Stamp stamp = 0;
    MemoryUse use;   // its part that has this stamp
    VirtAddr first;  // the first byte that the two have in common
};

class AccessHistory {
public:
    struct Accessor {
        ThreadIndex thread = 0;
        const VectorClock& clock;
        Stamp stamp = 0;
    };

    // Adds to `conflicts`, and leaves the stamp. The thread's cache then serves the next such access, if it can.
    void record(const Accessor& who, const MemoryUse& use, std::vector<Conflict>& conflicts);

    // For memory that starts a new life. Stamps that reach into the range are dropped as a whole.
    void forget(VirtAddr start, u64 size);

    // A plain instruction may be an atomic load or store of such a variable, so its chunk gives no licences.
    void note_atomic(VirtAddr address);
    bool may_hold_atomic(VirtAddr address) const;

    // It stays where it is until another thread's is asked for, or a copy is prepared.
    LayerCache& cache_of(ThreadIndex thread);

    // Must come before each copy, which shares the stamps until one side changes them.
    void prepare_to_copy();

    // Whether it has ever grown too large, and started afresh.
    bool has_overflowed() const { return has_overflowed_; }

private:
    struct Layer {
        ThreadIndex thread = 0;
        AccessKind kind = AccessKind::Read;
        u8 unit_bits = 0;
        bool has_licence = false;
        u8 probation = 0;    // how many more accesses must find no rival before it gets one
        Epoch newest = 0;    // of its stamps; a licence lets it fall behind
        u64 generation = 0;  // in which the stamps were last known to be this history's alone
        std::shared_ptr<Stamp[]> stamps;

        u64 unit() const { return u64{1} << unit_bits; }
        u64 bytes() const { return count() * sizeof(Stamp); }
        bool is_cacheable() const { return !is_atomic(kind) && unit() <= widest_unit; }

        // Instrumented code may touch a few stamps past the end, for a vector that runs over into the next chunk.
        u64 count() const { return (chunk_size >> unit_bits) + most_stamps_at_once; }

        // Those that stand for any of these bytes, which lie in its chunk.
        std::span<Stamp> stamps_for(VirtAddr start, u64 size) const;
    };

    struct Chunk {
        std::vector<Layer> layers;
        bool has_atomics = false;
    };

    void record_units(const Accessor& who, const MemoryUse& use, u64 unit, std::vector<Conflict>& conflicts);
    Layer& own_layer(Chunk& chunk, ThreadIndex thread, AccessKind kind, u64 unit);
    Layer& edit(Layer& layer) const;
    bool check_rivals(Chunk& chunk, const Accessor& who, const MemoryUse& use, std::vector<Conflict>* conflicts);
    void revoke(Layer& layer, VirtAddr address);
    void uncache(const Layer& layer, VirtAddr address);
    void start_afresh();

    SparseArray<Chunk> chunks_;
    std::vector<std::shared_ptr<LayerCache>> caches_;  // by thread
    std::deque<ThreadIndex> cached_threads_;           // oldest first
    u64 generation_ = 0;                               // counts the copies
    u64 bytes_ = 0;
    bool has_overflowed_ = false;
};

}  // namespace cutaway::races
