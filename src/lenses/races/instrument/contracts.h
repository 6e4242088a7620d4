// What the libraries' functions do to their caller's memory.
//
// Their instructions are not watched, since they also work on state of the library's own, under locks that promise
// nothing to a program. So each function that is given a pointer has a contract, in the words of its manual:
//
//     {"localtime_r", {reads(0, one_word), fills(1, broken_down_time)}, NotZero}
//
// The allocator, the string routines and the common functions for input and output are in inspect/c_library.h instead.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "lenses/races/model/stamp.h"

namespace cutaway::races {

struct Extent {
    enum class Kind : u8 {
        Fixed,
        String,  // with its NUL
        Digits,  // of a number, with the spaces before it and the character after it
        Result,  // the call's result counts the items
    };

    Kind kind = Kind::Fixed;

    // The size of an item. A structure has some members that are as wide as a word, and some that are not.
    u8 bytes = 0;
    u8 words = 0;

    // The size is multiplied by the arguments at these positions.
    std::optional<u8> count;
    std::optional<u8> second_count;
};

// One use of memory.
struct Clause {
    enum class Where : u8 {
        Nowhere,
        Argument,        // where it points
        BehindArgument,  // it points to a pointer, as getline's does
        Result,
        HiddenState,  // that the library keeps between calls, which has a number in place of the argument
    };

    Where where = Where::Nowhere;
    u8 argument = 0;
    AccessKind kind = AccessKind::Read;
    Extent extent;
    bool follows_success = false;  // otherwise it is made as the call begins
};

// The arguments of scanf and its family.
struct ScanArguments {
    u8 format = 0;
    bool are_in_list = false;  // a va_list follows the format
};

struct Contract {
    enum class Success : u8 { Always, Zero, NotZero, Positive };

    std::string_view name;
    std::array<Clause, 3> clauses;
    Success success = Success::Always;
    std::string_view safe_version;  // for a function that has one state or result for all threads (CS:APP 12.7.1)
    std::optional<ScanArguments> scans;
};

// Null for other functions. Those that the headers put in their place, such as "__isoc99_scanf", count.
const Contract* find_contract(std::string_view linker_name);

}  // namespace cutaway::races
