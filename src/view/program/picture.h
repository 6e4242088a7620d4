// A process's memory as a teacher would draw it: frames, globals and heap blocks, and what each thing in them is.
#pragma once

#include "view/program/session.h"
#include "view/program/stack.h"

namespace cutaway::view {

struct Object {
    using Role = answers::Value::Role;

    Role role = Role::Word;
    std::string name;
    VirtAddr start;
    u64 size = 0;
    const DataType* type = nullptr;  // null for plain bytes
    bool is_unset = false;           // its declaration has not been run
    bool is_damaged = false;         // a return address or a canary that has been overwritten
    std::string operand;             // in a frame, how instructions name it: "-0x8(%rbp)"
    std::string callee;              // of an argument that lies in its caller's frame

    bool holds(VirtAddr address) const { return address == start || address - start < size; }
};

// A variable that the compiler keeps out of memory.
struct LooseVariable {
    const Variable* variable = nullptr;
    Location location;
    std::string bytes;  // empty when it is optimised out
};

struct FramePicture {
    size_t call = 0;            // its index among the calls
    size_t calls_left_out = 0;  // just outside it
    std::vector<Object> slots;  // from the highest address down; none for a library's frame
    std::vector<LooseVariable> loose;
};

struct BlockPicture {
    Object object;
    const HeapBlock* block = nullptr;
    bool is_freed = false;
    bool is_reached = false;  // by the pointers in the picture
};

struct Picture {
    std::vector<Call> calls;
    std::vector<Object> beyond;        // the words above a frame whose caller cannot be found
    std::vector<FramePicture> frames;  // outermost first
    std::vector<Object> globals;
    std::vector<BlockPicture> blocks;  // in order of address
    std::vector<const HeapBlock*> live_blocks;
    size_t globals_left_out = 0;
    size_t blocks_left_out = 0;

    std::vector<const Object*> objects() const;
    const Object* object_at(VirtAddr address) const;
    const HeapBlock* live_block_at(VirtAddr address) const;
};

Picture draw_picture(Session& session, const Focus& focus);

// "grid[2][3]"
std::string name_part(const Object& object, VirtAddr address);

// As name_part() if the picture has the address, or else by its symbol or its region.
std::string name_place(Session& session, const Focus& focus, const Picture& picture, VirtAddr address);

// Whether its members are the C library's own business, as those of a FILE or a pthread_mutex_t are.
bool is_private(const DataType& type);

// How many of an array's elements are drawn.
u64 elements_drawn(const DataType& array, bool is_row);

}  // namespace cutaway::view
