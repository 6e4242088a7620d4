// explain address: the fields that each part of the memory system cuts an address into.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/types.h"
#include "explain/page.h"

namespace cutaway::explain {

struct AddressSplit {
    std::string part;  // segment, tlb, pages, physical, cache or dram
    std::string title;
    std::vector<BitField> fields;  // each one's meaning is its value
    std::string outcome;           // of looking it up in the given tables
};

struct AddressAnswer {
    std::string address;
    u64 address_bits = 0;
    std::optional<std::string> linear;    // after segmentation
    std::optional<std::string> physical;  // by the given tables
    std::optional<bool> tlb_hit;
    std::optional<bool> page_fault;
    std::optional<bool> cache_hit;
    std::optional<std::string> byte;
    std::vector<AddressSplit> splits;
    std::vector<std::string> notes;
};

// The question's options describe the memory system.
AddressAnswer explain_address(const std::string& address, const Question& question);

}  // namespace cutaway::explain
