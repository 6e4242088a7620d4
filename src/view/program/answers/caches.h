// What the page is told of the caches.
#pragma once

#include "view/program/answers/answer.h"

namespace cutaway::view::answers {

struct CacheLevel {
    std::string level;
    u64 sets = 0;
    u64 ways = 0;
    u64 line = 0;
    u64 accesses = 0;
    u64 misses = 0;
    bool is_lru = false;
};

struct Way {
    std::string tag;  // empty for an empty way
    bool dirty = false;
    u32 age = 0;
};

// Of a TLB, only the first four members are given.
struct LookUp {
    std::string level;
    u64 set = 0;
    std::string tag;
    bool hit = false;
    std::optional<u32> way;  // that holds the line, or that a miss fills
    std::vector<Way> ways;
    u64 first_set = 0;
    std::vector<std::string> sets;  // from the first one on, with a letter for each way: empty, clean or dirty
};

struct LineInCore {
    enum class State : u8 { Invalid, Shared, Exclusive, Modified };  // as LineState

    State before = State::Invalid;
    State after = State::Invalid;
};

struct DramCell {
    u64 bank = 0;
    u64 row = 0;
    u64 column = 0;
    u64 banks = 0;
    u64 row_size = 0;
};

struct WriteBack {
    std::string level;  // that evicts it
    PhysAddr line;
    std::optional<DramCell> dram;  // unless it stops at the L3
};

// What an access does below the core's own caches.
struct BusPath {
    enum class Request : u8 { None, Read, ReadForOwnership, Upgrade };

    u32 core = 0;
    PhysAddr line;
    Request request = Request::None;
    std::vector<LineInCore> states;  // by core
    std::optional<DramCell> dram;    // if the line comes from there
    std::vector<WriteBack> write_backs;
    u64 stall_cycles = 0;
};

// The bytes of an access that lie in one line.
struct AccessPart {
    PhysAddr physical;
    u64 size = 0;
    std::vector<LookUp> look_ups;
    BusPath path;
};

struct Access {
    enum class Kind : u8 { Read, Write, Modify };

    VirtAddr address;
    Kind kind = Kind::Read;
    std::string name;
    std::vector<AccessPart> parts;  // none if it raises a signal, and so reaches no cache
    bool follows_others = false;    // other cores have their turns before it
};

struct Caches {
    std::vector<CacheLevel> levels;
    std::vector<Access> accesses;
};

struct ArrayChoice {
    std::string name;
    VirtAddr address;
    u64 size = 0;
};

struct ArrayMap {
    std::vector<ArrayChoice> choices;
    VirtAddr address;
    u64 element_size = 0;
    u64 row_length = 0;
    u64 elements = 0;
    u64 accesses = 0;
    u64 misses = 0;
    bool is_complete = false;
    std::vector<std::string> rows;  // with a letter for each element
};

}  // namespace cutaway::view::answers
