// What an address is, to the person who wrote the program.
#pragma once

#include <optional>
#include <string>

#include "inspect/inspector.h"

namespace cutaway {

// Linux keeps this much unmapped at address 0, so that a member of a null pointer's struct faults too.
constexpr u64 null_zone_size = 64 << 10;

struct AddressPlace {
    enum class Relation : u8 { Inside, After, Before, Nowhere };

    VirtAddr address;
    Relation relation = Relation::Nowhere;
    RegionView region;     // the one that it is inside, or just outside
    u64 distance = 0;      // from the region, when outside
    std::string section;   // of a program or library, as ".rodata"
    std::string variable;  // the global variable that holds it
    u64 offset = 0;        // within the variable

    bool is_writable() const { return relation == Relation::Inside && region.writable; }
};

AddressPlace place_address(Inspector& inspector, Pid process, VirtAddr address);

// "the heap", "the read-only data of a.out"
std::string name_region(const AddressPlace& place);

// A sentence: "0x4052a0 is 16 bytes past the end of the heap."
std::string describe(const AddressPlace& place);

// Whether a call instruction ends at the address, as it does at every true return address.
bool follows_call(const Inspector& inspector, const ThreadView& thread, VirtAddr address);

}  // namespace cutaway
