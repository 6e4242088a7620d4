// What the program calls the byte at an address.
#pragma once

#include "inspect/inspector.h"

namespace cutaway {

// What a byte is part of. Of memory that a pointer leads to, only as much is known as reaches the byte.
struct Enclosure {
    std::string object;  // the whole variable, or "*pointer"
    VirtAddr object_start;
    bool is_static = false;

    // The outermost array within the object that holds the byte. Without one, the size of an element is 0.
    VirtAddr array_start;
    u64 array_size = 0;
    u64 element_size = 0;
};

struct NamedVariable {
    std::string name;   // as "jobs[2].state" or "account->balance"; empty if it has none
    std::string types;  // the qualifiers and names of its type and of those that hold it
    bool is_part = false;

    Enclosure around;
};

// Any thread's vectors and smart pointers lend their names to what they own. Failing that, pointers in this thread's
// innermost frames, and then global ones, lend theirs to what they point at.
NamedVariable name_variable(Inspector& inspector, const ThreadView& thread, VirtAddr address);

// The name of a lock's first byte goes on into the library's own members, as in "queue.lock.__data.__lock".
std::string without_library_members(std::string name);

}  // namespace cutaway
