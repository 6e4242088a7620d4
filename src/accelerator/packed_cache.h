// A working copy of an LRU cache below the first level, packed so that a whole set fits in one or two of the host's
// vectors. A set is still in order of use, but each line is one 32-bit word:
//
//     |         tag         | dirty | way |
//
// A look-up is then one comparison of vectors, and one shuffle. A set is copied when it is first used, and store() puts
// those sets back.
#pragma once

#include <memory>

#include "hardware/cache.h"

namespace cutaway::accelerator {

// A look-up of the tag in `word`, in the set that starts at the line `first`. The word is dirty if it writes.
struct Probe {
    u32 first;
    u32 word;
};

// The back end's folder defines these two. For each probe, the line with its tag, or else the last one, becomes the
// newest of its set and takes the tag. `replaced` gets that line as it was. A set has 4, 8 or 16 ways.
bool host_can_filter();
void filter_on_host(u32 ways, u32* lines, std::span<const Probe> probes, u32* replaced);

class PackedCache {
public:
    // Blocks are numbered below `block_count`.
    static bool suits(const Cache& cache, u64 block_count);

    void attach(Cache& cache);
    void store();

    Probe probe(u64 block, bool writes) {
        const u32 set = block & set_mask_;
        if (!is_loaded_[set].value) [[unlikely]]
            load(set);
        return {set * ways_, static_cast<u32>(block >> set_bits_) * 2 * ways_ + (writes ? ways_ : 0)};
    }
    void filter(std::span<const Probe> probes, u32* replaced) { filter_on_host(ways_, lines_.get(), probes, replaced); }

    bool has_same_tag(u32 a, u32 b) const { return (a ^ b) < 2 * ways_; }
    bool is_dirty(u32 word) const { return (word & ways_) != 0; }
    u64 block_of(u32 word, u64 set) const { return u64{word >> tag_shift_} << set_bits_ | (set & set_mask_); }

private:
    struct Flag {
        bool value = false;
    };

    void load(u32 set);
    u32 empty_word() const { return ~u32{0} << tag_shift_; }

    Cache* cache_ = nullptr;
    u32 ways_ = 0;
    unsigned tag_shift_ = 0;
    unsigned set_bits_ = 0;
    u64 set_mask_ = 0;
    std::unique_ptr<u32[]> lines_;
    std::vector<Flag> is_loaded_;  // by set; a vector of bool would pack them into bits, which is slower to read
    std::vector<u32> loaded_sets_;
};

}  // namespace cutaway::accelerator
