// The C library's functions. Each runs in one step, outside the machine, but reaches memory as a program would.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/types.h"

namespace cutaway::cs107 {

struct Machine;
class LibraryCall;

struct LibraryFunction {
    std::string_view header;
    std::string_view result;
    std::string_view name;
    std::string_view parameters;
    u32 (*run)(const LibraryCall& call);
};

std::optional<u32> library_address(std::string_view name);
const LibraryFunction* library_function_at(u32 address);

// SP is at the saved PC, with the arguments above it. Returns the result, or throws a Trap.
u32 call_library(const LibraryFunction& function, Machine& machine);

// The headers that declare them, by path in this folder, which does not exist.
constexpr const char* header_folder = "/cs107";
std::map<std::string, std::string> library_headers();

}  // namespace cutaway::cs107
