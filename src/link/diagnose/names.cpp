#include "link/diagnose/names.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "base/text.h"
#include "base/types.h"
#include "program/symbols.h"

namespace cutaway::link {
namespace {

// The first of the `wanted` letters that no bracket encloses, or else the end.
size_t find_outside_brackets(std::string_view text, size_t start, std::string_view wanted) {
    int depth = 0;
    for (size_t at = start; at < text.size(); at++) {
        if (depth == 0 && wanted.find(text[at]) != std::string_view::npos) return at;
        if (text[at] == '<' || text[at] == '(') depth++;
        if (text[at] == '>' || text[at] == ')') depth--;
    }
    return text.size();
}

// An operator's name may hold brackets and spaces: "operator<<", "operator()", "operator new[]".
size_t length_of_operator(std::string_view text) {
    constexpr std::string_view word = "operator";
    if (!text.starts_with(word) || text.size() == word.size()) return 0;
    const u8 next = text[word.size()];
    if (std::isalnum(next) != 0 || next == '_') return 0;
    if (next == ' ') return find_outside_brackets(text, word.size(), "(");

    const size_t parameters = std::min(text.find('(', word.size() + 1), text.size());
    const size_t past_repeats = text.find_first_not_of(static_cast<char>(next), word.size());
    return std::min(parameters, text.find_first_of(" <", past_repeats));
}

// A checked iterator wraps the ordinary one, which is its first template argument.
void unwrap_checked_iterators(std::string& name) {
    constexpr std::string_view wrapper = "__gnu_debug::_Safe_iterator<";
    for (size_t at = name.find(wrapper); at != std::string_view::npos; at = name.find(wrapper, at)) {
        const size_t first = at + wrapper.size();
        const std::string inner = name.substr(first, find_outside_brackets(name, first, ",>") - first);
        name.replace(at, find_outside_brackets(name, first, ">") + 1 - at, inner);
    }
}

}  // namespace

NameParts take_apart(std::string_view linker_name) {
    NameParts parts{.full = demangle(linker_name), .is_mangled = linker_name.starts_with("_Z")};
    parts.is_special = linker_name.starts_with("_ZT") || linker_name.starts_with("_ZG");
    if (!parts.is_mangled || parts.is_special) {
        parts.bare = parts.full;
        return parts;
    }
    std::string plain = parts.full;
    replace_all(plain, "(anonymous namespace)::", "");
    replace_all(plain, "[abi:cxx11]", "");

    // Words end at "::" after a scope, and at a space after the type that a function template returns.
    for (std::string_view rest = plain;;) {
        const size_t length = length_of_operator(rest);
        const size_t end =
            length > 0 ? find_outside_brackets(rest, length, "(") : find_outside_brackets(rest, 0, ": (");
        const std::string_view word = rest.substr(0, end);
        rest.remove_prefix(end);
        if (rest.starts_with("::")) {
            parts.scope += std::string(word) + "::";
            rest.remove_prefix(2);
        } else if (rest.starts_with(' ')) {
            parts.scope.clear();
            rest.remove_prefix(1);
        } else {
            parts.bare = word.substr(0, length > 0 ? length : word.find('<'));
            parts.arguments = trim(word.substr(parts.bare.size()));
            parts.parameters = rest;
            return parts;
        }
    }
}

std::string without_library_modes(std::string name) {
    unwrap_checked_iterators(name);
    for (const std::string_view mark : {"[abi:cxx11]", "__cxx11::", "__debug::", "__cxx1998::", " "}) {
        replace_all(name, mark, "");
    }
    replace_all(name, "std::basic_string<char,std::char_traits<char>,std::allocator<char>>", "std::string");
    return name;
}

bool names_debug_mode(std::string_view name) {
    return name.find("std::__debug::") != std::string_view::npos ||
           name.find("__gnu_debug::") != std::string_view::npos;
}

bool names_new_abi_type(std::string_view name) {
    return name.find("::__cxx11::") != std::string_view::npos;
}

bool names_old_abi_type(std::string_view name) {
    constexpr std::string_view types[] = {"std::string", "std::basic_string<", "std::list<", "std::_List_base<"};
    return std::ranges::any_of(types, [&](std::string_view type) { return name.find(type) != std::string_view::npos; });
}

size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same = [&](size_t i, size_t j) { return std::tolower(u8(a[i - 1])) == std::tolower(u8(b[j - 1])); };
    std::vector<size_t> older(b.size() + 1);
    std::vector<size_t> old(b.size() + 1);
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (size_t i = 1; i <= a.size(); i++) {
        older.swap(old);
        old.swap(row);
        row[0] = i;
        for (size_t j = 1; j <= b.size(); j++) {
            row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
            if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

}  // namespace cutaway::link
