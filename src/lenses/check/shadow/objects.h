// The heap blocks and local variables of one address space, found by tag or by address.
//
// Tags follow the guest's additions and subtractions, so `p + (q - r)` comes out right. Other sums of tags must then be
// told from real ones, so a tag is an object's number thoroughly scrambled.
#pragma once

#include <functional>
#include <vector>

#include "base/sparse_array.h"
#include "lenses/check/shadow/shadow_cache.h"

namespace cutaway::check {

// A backtrace; see instrument/stack_traces.h.
enum class StackTraceId : u32 {};

struct Pointer {
    VirtAddr address;
    Tag tag = 0;
};

struct Object {
    enum class Kind : u8 {
        Malloc,
        New,
        NewArray,
        Pool,  // a part of other memory, which a client request has called a block
        Local,
        Global,
        Element,  // that a container does not have; it has no bytes, so each access is looked at
    };
    enum class State : u8 {
        Forgotten,
        Live,
        Dead,        // freed, or its function returned
        Abandoned,   // its function was left by longjmp or an exception, or is only waiting on another stack
        OutOfScope,  // its block or its statement has ended
    };

    u64 start : 48 = 0;
    u64 generation : 8 = 0;  // of its row in the table
    Kind kind : 4 = Kind::Malloc;
    State state : 4 = State::Forgotten;
    u64 size : 48 = 0;
    u64 fork_depth : 14 = 0;      // of the process that made it
    u64 is_foreign : 1 = 0;       // it comes from another allocator than glibc's
    u64 is_librarys_own : 1 = 0;  // as is the buffer that printf allocates
    u32 birth = 0;                // a block's StackTraceId, or a variable's number in the CodeMap
    StackTraceId death{};

    VirtAddr begin() const { return VirtAddr(start); }
    VirtAddr end() const { return begin() + size; }
    bool is_block() const {
        return kind == Kind::Malloc || kind == Kind::New || kind == Kind::NewArray || kind == Kind::Pool;
    }
    bool is_live() const { return state == State::Live; }
    bool contains(VirtAddr address, u64 bytes = 1) const { return bytes <= size && address - begin() <= size - bytes; }
};

// Globals are the same in every process that runs the code, so the CodeMap numbers them.
Tag tag_of_global(u32 number);
u32 global_of_tag(Tag tag);  // 0 if it is no global's

class Objects {
public:
    // Zero if there are too many.
    Tag add(Object object);
    Tag add_local(VirtAddr start, u64 size, u32 variable);
    const Object* find(Tag tag) const;
    void resize(Tag tag, u64 size, StackTraceId birth);

    // The object is remembered for a good while, so that a dangling pointer has a story.
    void retire(Tag tag, Object::State state, StackTraceId death = {});
    void forget_retired(Tag tag);

    // The live block that starts at this address, and the one that holds it.
    Tag block_starting_at(VirtAddr address) const;
    Tag block_holding(VirtAddr address) const;  // a pool's block before the one that the pool lies in
    Tag allocated_block_holding(VirtAddr address) const;

    std::vector<Tag> pool_blocks_within(VirtAddr start, VirtAddr end) const;
    const Object* pool_block_near(VirtAddr address) const;

    // Each object has a number below this one, for tables beside them.
    u32 row_count() const { return row_count_; }
    static u32 row_of(Tag tag);
    const Object& row(u32 number) const { return (*rows_[number / rows_per_page])[number % rows_per_page]; }

    // For reports, as these go through all objects.
    void for_each_live_block(const std::function<void(Tag)>& visit) const;
    const Object* last_freed_block_at(VirtAddr address) const;
    const Object* nearest_live_block(VirtAddr address) const;

private:
    static constexpr u32 rows_per_page = 512;
    static constexpr u64 block_alignment = 16;
    static constexpr u64 starts_per_page = page_size / block_alignment;

    // The rows of dead objects wait in this ring before they are reused. AddressSanitizer's quarantine holds back the
    // memory itself, but here only the record is kept.
    struct Quarantine {
        u32 capacity = 0;
        std::vector<std::shared_ptr<std::array<u32, 1024>>> pages;
        u64 added = 0;

        u32 row(u64 position) const;
        u32 add(u32 row);  // returns the row that this pushes out, or 0
    };

    u32 take_row();
    Object& edit_row(u32 number);
    Tag tag_of_row(u32 number) const;
    void index_block(const Object& block, u32 number);

    std::vector<std::shared_ptr<std::array<Object, rows_per_page>>> rows_;
    u32 row_count_ = 1;  // row 0 stands for no object
    std::vector<u32> free_rows_;
    Quarantine dead_blocks_{1 << 18};
    Quarantine dead_locals_{1 << 14};

    SparseArray<std::array<u32, starts_per_page>> block_starts_;
    std::map<VirtAddr, u32> long_blocks_;  // those too long for a look backwards to find their start
    std::map<VirtAddr, u32> odd_blocks_;   // those that another allocator has aligned less than glibc's does
    std::map<VirtAddr, u32> pool_blocks_;
};

}  // namespace cutaway::check
