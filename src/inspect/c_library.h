// What Cutaway knows of the C library's functions: the allocator, the string and memory routines, and input and output.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/bits.h"
#include "base/types.h"

namespace cutaway {

// operator new, strdup and the rest all end in one of these.
struct AllocatorFunction {
    enum class Kind : u8 {
        Allocates,
        AllocatesZeroed,
        AllocatesThroughPointer,  // it stores the address where its first argument points, and returns a status

        // The first argument of these three is a block.
        Resizes,
        Measures,
        Frees,
    };

    std::string_view name;
    Kind kind = Kind::Allocates;
    unsigned size_argument = 0;              // its position
    std::optional<unsigned> count_argument;  // likewise, if the size is that of one element
    u64 granule = 1;                         // the size is rounded up to a multiple of this

    bool gives_block() const { return kind != Kind::Measures && kind != Kind::Frees; }
    bool takes_block() const { return kind == Kind::Resizes || !gives_block(); }

    // Of the block that a call asks for. `argument` gives the value at a position.
    template <typename Argument>
    u64 requested_size(Argument argument) const {
        const u64 count = count_argument ? argument(*count_argument) : 1;
        return align_up(count * argument(size_argument), granule);
    }
};

// Null for other functions. Aliases such as "__libc_malloc" count.
const AllocatorFunction* find_allocator_function(std::string_view linker_name);

// The same, and also the names that jemalloc, tcmalloc and mimalloc add, such as "mallocx" and "mi_free".
const AllocatorFunction* find_any_allocators_function(std::string_view linker_name);

// The library's versions of these read whole vectors, often beyond the end of a string. So a tool that watches memory
// must go by what the routine is meant to do, and not by its instructions.
struct StringRoutine {
    enum class Kind : u8 {
        Length,
        FindCharacter,
        FindByte,
        FindLastByte,
        FindString,
        Span,
        SpanOutside,
        CompareStrings,
        CompareIgnoringCase,
        CompareBytes,
        CopyString,
        AppendString,
        CopyBytes,
        SetBytes,
    };

    std::string_view name;
    Kind kind = Kind::Length;
    bool has_limit = false;  // a count as its last argument
    u8 unit = 1;             // the size of a character
};

// Null for other functions. Variants such as "__strlen_sse2" count as their routine.
const StringRoutine* find_string_routine(std::string_view linker_name);

// A function of stdio.h or unistd.h that is given a buffer or a format. Its arguments go by their positions.
struct IoFunction {
    // What it does with its buffer, and how its result says how much of that it used.
    enum class Use : u8 {
        None,
        ReadsString,
        ReadsBytes,    // all that its size says
        WritesString,  // unless the result is null
        WritesBytes,   // as many items as the result
        Prints,        // the result is the length of the text, even if that was cut
    };

    std::string_view name;
    Use use = Use::None;
    u8 buffer = 0;
    std::optional<u8> size;
    std::optional<u8> count;  // of items of that size
    std::optional<u8> format;
    bool has_int_size = false;

    bool scans() const { return name.ends_with("scanf"); }

    // How much of its buffer a call has filled. `room` is the size that it was given, and `measure_string` gives that
    // of the string which the buffer now holds.
    template <typename Measure>
    u64 bytes_written(u64 result, unsigned word_size, u64 item_size, u64 room, Measure measure_string) const {
        const i64 number = sign_extend(result, use == Use::Prints ? 32 : 8 * word_size);
        switch (use) {
        case Use::WritesString: return number != 0 ? measure_string() : 0;
        case Use::WritesBytes: return std::max<i64>(number, 0) * item_size;
        case Use::Prints: return std::min<u64>(std::max<i64>(number + 1, 0), size ? room : ~u64{0});
        default: return 0;
        }
    }
};

// Null for other functions. Those that the headers put in their place, such as "__isoc99_scanf", count.
const IoFunction* find_io_function(std::string_view linker_name);

// Goes by how the name starts, and so covers strtok, strdup and the others that have no StringRoutine.
bool is_string_function(std::string_view linker_name);

}  // namespace cutaway
