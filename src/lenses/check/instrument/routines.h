// The functions that the checker knows by name, and is told of when they are entered.
#pragma once

#include <optional>

#include "inspect/c_library.h"

namespace cutaway::check {

struct Routine {
    enum class Kind : u8 {
        Allocator,
        String,

        // C++'s operators, which go on to malloc and free.
        New,
        NewArray,
        Delete,
        DeleteArray,
        ReplacedOperator,

        Main,
        Exit,
        MakeContext,
    };

    std::string_view name;
    Kind kind = Kind::Main;
    const AllocatorFunction* allocator = nullptr;  // each of these two is set for its kind
    const StringRoutine* string = nullptr;

    bool is_allocator() const { return kind == Kind::Allocator; }
    bool is_string_routine() const { return kind == Kind::String; }
    bool takes_block() const { return is_allocator() && allocator->takes_block(); }
};

std::optional<Routine> find_c_routine(std::string_view linker_name);
std::optional<Routine> find_operator(std::string_view linker_name, bool is_replacement);

// Whether a function of this name hands out heap blocks, whoever wrote it.
bool names_allocation(std::string_view linker_name);

}  // namespace cutaway::check
