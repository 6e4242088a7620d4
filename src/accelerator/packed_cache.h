// A working copy of an LRU cache below the first level, packed so that a whole set fits in one or two of the host's
// vectors. A set is still in order of use, but each line is one 32-bit word:
//
//     |         tag         | dirty | way |
//
// A look-up is then one comparison of vectors, and one shuffle. A set is copied when it is first used, and store() puts
// those sets back.
#pragma once

#include <optional>

#include "accelerator/host_pages.h"
#include "accelerator/x64/set_vectors.h"
#include "hardware/cache.h"

namespace cutaway::accelerator {

class PackedCache {
public:
    // Blocks are numbered below `block_count`.
    static bool suits(const Cache& cache, u64 block_count);

    void attach(Cache& cache);
    void store();

    // The way into the cache for one batch. It is a value, so that its fields can stay in the host's registers.
    template <u32 Ways>
    struct Port {
        struct Outcome {
            u64 has_missed;  // 1 or 0
            u64 evicts_dirty_line;
            u64 evicted;
        };

        Outcome use(u64 block, bool writes) const {
            constexpr unsigned tag_shift = std::bit_width(Ways);
            const u64 set = block & set_mask;
            u32* const first = lines + set * Ways;
            if (first[0] == first[1]) [[unlikely]]
                cache.load(set);
            const u32 word = static_cast<u32>(block >> set_bits) << tag_shift | (writes ? Ways : 0);
            const u32 old = use_packed_set<Ways>(first, word);
            const u64 has_missed = (old ^ word) >> tag_shift != 0;
            return {has_missed, has_missed & old / Ways, u64{old >> tag_shift} << set_bits | set};
        }

        void prefetch(u64 block) const { __builtin_prefetch(lines + (block & set_mask) * Ways); }

        PackedCache& cache;
        u32* lines = cache.lines_of(0);
        u64 set_mask = cache.cache_->sets() - 1;
        unsigned set_bits = std::bit_width(set_mask);
    };

    // Calls `serve` with a Port.
    void open(auto serve) {
        if (cache_->ways() == 4) return open_with<4>(serve);
        if (cache_->ways() == 8) return open_with<8>(serve);
        open_with<16>(serve);
    }

private:
    template <u32 Ways>
    WITH_HOST_VECTORS void open_with(auto serve) {
        serve(Port<Ways>{*this});
    }
    [[gnu::noinline]] void load(u64 set);
    u32* lines_of(u64 set) const { return reinterpret_cast<u32*>(pages_->data()) + set * cache_->ways(); }

    Cache* cache_ = nullptr;
    std::optional<HostPages> pages_;  // a set that is not loaded is all zeros, where otherwise its ways would differ
    u64 line_count_ = 0;
    std::vector<std::pair<u64, std::span<u32>>> loaded_sets_;
};

}  // namespace cutaway::accelerator
