// What is remembered of an access: when its thread made it, and where in the program. That fits in one word, so that
// instrumented code can leave it with a single store.
#pragma once

#include "lenses/races/model/vector_clock.h"

namespace cutaway::races {

enum class SiteId : u32 {};     // an instruction; see instrument/code_table.h
enum class ContextId : u32 {};  // the calls that led to it; see instrument/call_tree.h

struct Place {
    ContextId context{};
    SiteId site{};

    auto operator<=>(const Place&) const = default;
};

// The epoch is in the top bits, so a later stamp of a thread is a larger number. Zero stands for no access.
using Stamp = u64;

constexpr unsigned site_bits = 18;
constexpr unsigned context_bits = 18;
constexpr unsigned epoch_shift = site_bits + context_bits;
constexpr u32 site_limit = 1 << site_bits;
constexpr u32 context_limit = 1 << context_bits;
constexpr Epoch last_epoch = (1 << (64 - epoch_shift)) - 1;

// These three add up to a stamp. A site whose number does not fit is left out.
constexpr Stamp stamp_of(Epoch epoch) {
    return Stamp{epoch} << epoch_shift;
}
constexpr Stamp stamp_of(ContextId context) {
    return static_cast<Stamp>(context) << site_bits;
}
constexpr Stamp stamp_of(SiteId site) {
    return static_cast<u32>(site) < site_limit ? static_cast<Stamp>(site) : 0;
}

constexpr Epoch epoch_in(Stamp stamp) {
    return stamp >> epoch_shift;
}
constexpr Place place_in(Stamp stamp) {
    return {static_cast<ContextId>((stamp >> site_bits) % context_limit), static_cast<SiteId>(stamp % site_limit)};
}

enum class AccessKind : u8 { Read, Write, AtomicRead, AtomicWrite };

constexpr bool is_write(AccessKind kind) {
    return kind == AccessKind::Write || kind == AccessKind::AtomicWrite;
}
constexpr bool is_atomic(AccessKind kind) {
    return kind == AccessKind::AtomicRead || kind == AccessKind::AtomicWrite;
}

// Whether two such accesses to one byte need an order between them.
constexpr bool are_conflicting(AccessKind one, AccessKind other) {
    return (is_write(one) || is_write(other)) && !(is_atomic(one) && is_atomic(other));
}

struct MemoryUse {
    VirtAddr address;
    u64 size = 0;
    AccessKind kind = AccessKind::Read;
};

}  // namespace cutaway::races
