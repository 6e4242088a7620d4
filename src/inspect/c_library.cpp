#include "inspect/c_library.h"

#include <algorithm>
#include <array>

namespace cutaway {
namespace {

using enum AllocatorFunction::Kind;
using enum StringRoutine::Kind;

constexpr auto allocator_functions = std::to_array<AllocatorFunction>({
    {"malloc", Allocates, 0},
    {"calloc", AllocatesZeroed, 1, 0},
    {"valloc", Allocates, 0},
    {"pvalloc", Allocates, 0, {}, page_size},
    {"memalign", Allocates, 1},
    {"aligned_alloc", Allocates, 1},
    {"posix_memalign", AllocatesThroughPointer, 2},
    {"realloc", Resizes, 1},
    {"malloc_usable_size", Measures},
    {"free", Frees},
    {"cfree", Frees},
});

constexpr bool limited = true;
constexpr u8 wide = 4;

constexpr auto string_routines = std::to_array<StringRoutine>({
    {"strlen", Length},
    {"strnlen", Length, limited},
    {"strrchr", Length},
    {"rindex", Length},
    {"strchr", FindCharacter},
    {"strchrnul", FindCharacter},
    {"index", FindCharacter},
    {"memchr", FindByte, limited},
    {"rawmemchr", FindByte},
    {"memrchr", FindLastByte, limited},
    {"strstr", FindString},
    {"strspn", Span},
    {"strcspn", SpanOutside},
    {"strpbrk", SpanOutside},
    {"strcmp", CompareStrings},
    {"strncmp", CompareStrings, limited},
    {"strcasecmp", CompareIgnoringCase},
    {"strncasecmp", CompareIgnoringCase, limited},
    {"memcmp", CompareBytes, limited},
    {"memcmpeq", CompareBytes, limited},
    {"bcmp", CompareBytes, limited},
    {"strcpy", CopyString},
    {"stpcpy", CopyString},
    {"strncpy", CopyString, limited},
    {"stpncpy", CopyString, limited},
    {"strcat", AppendString},
    {"strncat", AppendString, limited},
    {"memcpy", CopyBytes, limited},
    {"memmove", CopyBytes, limited},
    {"mempcpy", CopyBytes, limited},
    {"memset", SetBytes, limited},
    {"wcslen", Length, !limited, wide},
    {"wcsnlen", Length, limited, wide},
    {"wcsrchr", Length, !limited, wide},
    {"wcschr", FindCharacter, !limited, wide},
    {"wmemchr", FindByte, limited, wide},
    {"wcscmp", CompareStrings, !limited, wide},
    {"wcsncmp", CompareStrings, limited, wide},
    {"wmemcmp", CompareBytes, limited, wide},
    {"wcscpy", CopyString, !limited, wide},
    {"wmemset", SetBytes, limited, wide},
});

constexpr auto variant_suffixes = std::to_array<std::string_view>(
    {"_sse", "_ssse", "_avx", "_evex", "_erms", "_generic", "_ia32", "_i386", "_i586", "_i686", "_l", "_chk"});

std::string_view without_underscores(std::string_view name) {
    return name.substr(std::min(name.find_first_not_of('_'), name.size()));
}

}  // namespace

const AllocatorFunction* find_allocator_function(std::string_view linker_name) {
    for (const std::string_view prefix : {"__libc_", "__"}) {
        if (linker_name.starts_with(prefix)) linker_name.remove_prefix(prefix.size());
    }
    const auto* found = std::ranges::find(allocator_functions, linker_name, &AllocatorFunction::name);
    return found != allocator_functions.end() ? found : nullptr;
}

const StringRoutine* find_string_routine(std::string_view linker_name) {
    const std::string_view bare = without_underscores(linker_name);
    const auto* found = std::ranges::find_if(string_routines, [&](const StringRoutine& routine) {
        if (!bare.starts_with(routine.name)) return false;
        const std::string_view suffix = bare.substr(routine.name.size());
        return suffix.empty() ||
               std::ranges::any_of(variant_suffixes, [&](std::string_view known) { return suffix.starts_with(known); });
    });
    return found != string_routines.end() ? found : nullptr;
}

bool is_string_function(std::string_view linker_name) {
    constexpr std::array starts = {"str", "stp", "mem", "rawmem", "wcs", "wmem", "index", "rindex", "bcmp"};
    const std::string_view bare = without_underscores(linker_name);
    return std::ranges::any_of(starts, [&](std::string_view start) { return bare.starts_with(start); });
}

}  // namespace cutaway
