// A mistake that the checker found, ready to show.
#pragma once

#include <optional>
#include <string_view>

#include "inspect/diagnose.h"
#include "lenses/check/ci/symptom.h"

namespace cutaway::check {

enum class FindingKind : u8 {
    HeapOverflow,
    StackOverflow,
    GlobalOverflow,
    UseAfterFree,
    UseAfterReturn,
    DoubleFree,
    InvalidFree,
    MismatchedFree,
    Leak,
    Uninitialised,
    NullDereference,
    ReadOnlyWrite,
    StackExhaustion,
    WildAccess,
    MemberOverflow,
    ContainerOverflow,
    UseAfterScope,
    Overlap,
    FormatMismatch,
    UndefinedArithmetic,
    BadSize,
    DataRace,
};

std::string_view name_of(FindingKind kind);  // "heap-overflow"
std::optional<FindingKind> finding_kind_named(std::string_view name);

// Whether Memcheck has a kind of suppression for it.
bool is_known_to_memcheck(FindingKind kind);

struct Finding {
    FindingKind kind = FindingKind::WildAccess;
    Diagnostic diagnostic;
    u64 instructions = 0;  // that had run before it first happened
    VirtAddr start;        // of the bytes at fault, if any
    u64 size = 0;
    VirtAddr object;  // the start of the block or variable that the access was meant for, if that is known
    bool writes = false;
    std::vector<std::string> other_lines;  // that the same cause showed on
    Symptom symptom;
};

enum class ByteState : u8 {
    Fine,
    Undefined,
    Invalid,  // in the heap, but in no live block
};

struct BlockCount {
    u64 blocks = 0;
    u64 bytes = 0;

    void add(u64 size) { *this += {1, size}; }
    void operator+=(const BlockCount& other) {
        blocks += other.blocks;
        bytes += other.bytes;
    }
};

// Of all processes that came to their end.
struct HeapSummary {
    BlockCount allocated;
    BlockCount lost;
    BlockCount lost_indirectly;  // only lost blocks point to them
    BlockCount possibly_lost;    // only if the policy asks; otherwise they count as reachable
    BlockCount suppressed;       // they are in none of the other counts of what was left
    BlockCount reachable;
    BlockCount reachable_by_users;  // of those, the ones that the user's own code asked for
    bool was_searched = false;
};

}  // namespace cutaway::check
