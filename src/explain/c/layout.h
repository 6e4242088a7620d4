// explain layout: where the members of a struct, union or class lie, and where bytes are wasted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/types.h"
#include "explain/c/dialect.h"

namespace cutaway::explain {

struct Member {
    std::string name;
    std::string type;
    u64 offset = 0;
    u64 size = 0;  // the bytes that it touches
    u64 align = 1;
    u64 bit_offset = 0;            // from the start of the whole
    std::optional<u64> bit_width;  // of a bit-field
    std::string base;              // the base class that it comes from
};

struct BaseClass {
    std::string name;
    u64 offset = 0;
    bool is_virtual = false;
};

struct Padding {
    u64 offset = 0;
    u64 size = 0;
    std::string reason;
};

struct SmallerOrder {
    std::vector<std::string> order;
    u64 size = 0;
};

struct Layout {
    std::string type;
    u64 word_bits = 64;
    u64 size = 0;
    u64 align = 1;
    bool is_union = false;
    std::vector<Member> members;  // those of anonymous structs and of base classes too
    std::vector<Member> vtable_pointers;
    std::vector<BaseClass> bases;
    std::vector<Padding> padding;
    std::optional<SmallerOrder> smaller;

    std::vector<Member> parts() const;  // the members and the vtable pointers, in order of place
};

struct LayoutAnswer {
    Layout layout;
    std::optional<Layout> other;  // for the other word size, if the file compiles for it
};

LayoutAnswer explain_layout(const std::string& path, const std::string& type, const Dialect& dialect);

}  // namespace cutaway::explain
