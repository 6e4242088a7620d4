// The contents of a TLB, a page table, a cache and a segment table, as an exercise prints them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace cutaway::explain {

// One valid entry a line, in hexadecimal:
//   tlb SET TAG PPN      page VPN PPN      cache SET TAG BYTE...      segment NUMBER BASE LIMIT
class AddressTables {
public:
    // Throws an Error that names the line.
    void read(std::string_view text, const std::string& source);

    bool has(std::string_view table) const;

    // The rest of the entry that starts with these numbers.
    std::optional<std::vector<u64>> find(std::string_view table, const std::vector<u64>& key) const;

private:
    struct Entry {
        std::string table;
        std::vector<u64> numbers;
    };

    static std::optional<Entry> read_entry(std::string_view text);

    std::vector<Entry> entries_;
};

}  // namespace cutaway::explain
