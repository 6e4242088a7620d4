// Where one thread's stamps for an address go. It is to access_history.h what a TLB is to the page tables, and
// instrumented code reads it directly.
#pragma once

#include <array>
#include <bit>

#include "lenses/races/model/stamp.h"

namespace cutaway::races {

// The history is kept in chunks of so many bytes of the guest's memory.
constexpr unsigned chunk_bits = 11;
constexpr u64 chunk_size = u64{1} << chunk_bits;

// One stamp stands for a unit of 1, 2, 4 or 8 bytes, and a vector gets several.
constexpr u64 widest_unit = 8;
constexpr u64 most_stamps_at_once = 4;

class LayerCache {
public:
    static constexpr u64 entries_per_table = 2048;

    struct alignas(32) Entry {
        u64 chunk = ~u64{0};  // its address
        Stamp* stamps = nullptr;
        u64 licence = 0;  // all ones, if the thread may stamp the chunk without any check
    };

    LayerCache() { clear(); }
    LayerCache(const LayerCache&) = delete;
    LayerCache& operator=(const LayerCache&) = delete;

    // Reads and writes of each unit have a table of their own.
    static constexpr u64 table_start(bool writes, u64 unit) {
        return (2 * std::countr_zero(unit) + (writes ? 1 : 0)) * entries_per_table;
    }

    const Entry* entries() const { return entries_.data(); }
    Entry& entry_for(VirtAddr address, bool writes, u64 unit) {
        return entries_[table_start(writes, unit) + (address.value >> chunk_bits) % entries_per_table];
    }

    // Instrumented code reads a stamp before it knows whether the entry is the right one, and then puts it back. So
    // even an empty entry must point somewhere.
    void empty(Entry& entry) { entry = {.stamps = nowhere_.data()}; }
    void clear() { entries_.fill({.stamps = nowhere_.data()}); }

private:
    static constexpr u64 table_count = 8;

    std::array<Entry, table_count * entries_per_table> entries_;
    std::array<Stamp, chunk_size + most_stamps_at_once> nowhere_{};
};

}  // namespace cutaway::races
