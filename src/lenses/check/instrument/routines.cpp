#include "lenses/check/instrument/routines.h"

#include <algorithm>
#include <array>

namespace cutaway::check {
namespace {

using enum Routine::Kind;

// By the start of their mangled names, which go on with the types of the size, the alignment and so on.
constexpr auto operators = std::to_array<Routine>({
    {"_Znw", New},
    {"_Zna", NewArray},
    {"_Zdl", Delete},
    {"_Zda", DeleteArray},
});

bool is_placement_form(std::string_view name) {
    return name.size() > 6 && name.ends_with(name.starts_with("_Zn") ? "Pv" : "PvS_");
}

}  // namespace

std::optional<Routine> find_c_routine(std::string_view linker_name) {
    if (const auto* allocator = find_allocator_function(linker_name))
        return Routine{allocator->name, Allocator, allocator};
    if (const auto* string = find_string_routine(linker_name)) return Routine{string->name, String, nullptr, string};
    if (linker_name == "exit") return Routine{"exit", Exit};
    if (linker_name == "makecontext") return Routine{"makecontext", MakeContext};
    return std::nullopt;
}

std::optional<Routine> find_operator(std::string_view linker_name, bool is_replacement) {
    const auto* found = std::ranges::find(operators, linker_name.substr(0, 4), &Routine::name);
    if (found == operators.end() || is_placement_form(linker_name)) return std::nullopt;
    return is_replacement ? Routine{"", ReplacedOperator} : *found;
}

bool names_allocation(std::string_view linker_name) {
    if (linker_name.starts_with("_Zn")) return find_operator(linker_name, false).has_value();
    const AllocatorFunction* function = find_allocator_function(linker_name);
    return function != nullptr && function->name == linker_name && function->gives_block();
}

}  // namespace cutaway::check
