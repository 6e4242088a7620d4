// The facts of those violations that an address and an object do not tell in full.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "inspect/format_strings.h"
#include "lenses/check/instrument/code_map.h"

namespace cutaway::check {

// An array that the source names, such as a member or a row.
struct ArrayPlace {
    const ArrayNote* array = nullptr;
    VirtAddr start;  // null if it is not known
};

// A call of the library ran past it.
struct PartOverrun : ArrayPlace {};

struct BadIndex : ArrayPlace {
    const SubscriptNote* subscript = nullptr;
    i64 index = 0;
    u64 count = 0;  // 0 if it is not known
};

// An element that a container was asked for, and did not have.
struct MissingElement {
    const ContainerAccess* access = nullptr;
    VirtAddr container;
    i64 index = 0;
    u64 count = 0;
    VirtAddr first;  // where its elements were, if they lie in a row
    Tag whole = 0;   // of the object that holds them
};

// The violation's own bytes are the destination.
struct Overlap {
    VirtAddr source;
    u64 size = 0;
};

struct BadSize {
    i64 claimed = 0;
    std::optional<u64> room;
    const ArrayNote* array = nullptr;
};

struct FormatMismatch {
    using Wanted = Conversion::Wanted;

    std::string conversion;  // "%ld"
    Wanted wanted = Wanted::Integer;
    u64 size = 0;                            // of the number, or of what a pointer points to
    unsigned position = 0;                   // among the call's arguments, from 1
    const ArgumentNote* argument = nullptr;  // null if there is none, or the program has no notes
    bool is_missing = false;
    bool scans = false;
};

struct BadArithmetic {
    enum class Kind : u8 { Overflow, Negation, NegativeCount, LongCount, NegativeShifted, ShiftedOut, Conversion };

    Kind kind = Kind::Overflow;
    char operation = '+';
    std::string left;
    std::string right;
    std::string result;  // the true one, where there is one
    std::string type;
    unsigned bits = 0;
    bool is_signed = true;
};

// delete was told of an object of another size than the block's, or given a pointer to a base class within it.
struct WrongDelete {
    std::optional<u64> size;
};

// The memory belongs to a pool, whose client requests have put it out of bounds.
struct ForbiddenMemory {};

using Details = std::variant<PartOverrun, BadIndex, MissingElement, Overlap, BadSize, FormatMismatch, BadArithmetic,
                             WrongDelete, ForbiddenMemory>;

}  // namespace cutaway::check
