#include "program/type_names.h"

#include <fmt/format.h>

#include "program/dwarf_entries.h"

namespace cutaway {
namespace {

// Damaged DWARF can make a type contain itself. A function type branches, so it uses up more of the allowance.
constexpr unsigned deepest_spelling = 32;
constexpr unsigned cost_of_function = 8;

std::string with_blank(const std::string& left, const std::string& right) {
    return right.empty() ? left : left + ' ' + right;
}

bool is_written_in_cpp(Dwarf_Die entry) {
    Dwarf_Die unit;
    const int language = dwarf_srclang(dwarf_diecu(&entry, &unit, nullptr, nullptr));
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

// DWARF lists a type from the outside in, as "pointer to array of int". C writes it from the inside out, as
// "int (*)[4]". So `inner` is the declarator so far, and each entry wraps it before passing it on.
class Speller {
public:
    explicit Speller(Spelling spelling) : is_cast_(spelling == Spelling::Cast) {}

    std::string spell(std::optional<Dwarf_Die> type, const std::string& inner, unsigned depth) const {
        if (!type) return with_blank("void", inner);
        if (depth > deepest_spelling) return with_blank("?", inner);
        const std::optional<Dwarf_Die> next = type_entry_of(*type);
        const auto wrap = [&](const std::string& wrapped) { return spell(next, wrapped, depth + 1); };
        const std::string bound = inner.starts_with('*') || inner.starts_with('&') ? '(' + inner + ')' : inner;
        switch (dwarf_tag(&*type)) {
        case DW_TAG_pointer_type: return wrap('*' + inner);
        case DW_TAG_reference_type: return wrap('&' + inner);
        case DW_TAG_rvalue_reference_type: return wrap("&&" + inner);
        case DW_TAG_const_type: return qualify("const", next, inner, depth + 1);
        case DW_TAG_volatile_type: return qualify("volatile", next, inner, depth + 1);
        case DW_TAG_restrict_type: return is_cast_ ? qualify("restrict", next, inner, depth + 1) : wrap(inner);
        case DW_TAG_atomic_type: return is_cast_ ? qualify("_Atomic", next, inner, depth + 1) : wrap(inner);
        case DW_TAG_array_type: return wrap(bound + spell_dimensions(children_of(*type, DW_TAG_subrange_type)));
        case DW_TAG_subroutine_type: return spell(next, bound + parameters(*type, depth), depth + cost_of_function);
        default: return with_blank(plain_name(*type), inner);
        }
    }

    std::string parameters(Dwarf_Die function, unsigned depth) const {
        const bool is_definition = dwarf_hasattr(&function, DW_AT_low_pc) != 0;
        if (!has_prototype(function) && !is_definition) return "()";
        std::vector<std::string> types;
        for (const Dwarf_Die parameter : children_of(function, DW_TAG_formal_parameter)) {
            types.push_back(spell(type_entry_of(parameter), "", depth + cost_of_function));
        }
        if (is_variadic(function)) types.emplace_back("...");
        if (types.empty()) return is_cast_ && is_written_in_cpp(function) ? "()" : "(void)";
        return fmt::format("({})", fmt::join(types, ", "));
    }

private:
    std::string qualify(const std::string& word, std::optional<Dwarf_Die> type, const std::string& inner,
                        unsigned depth) const {
        const int tag = type ? dwarf_tag(&*type) : 0;
        if (tag == DW_TAG_array_type) return spell(type, inner, depth);  // its elements have the qualifier too
        if (tag != DW_TAG_pointer_type) return word + ' ' + spell(type, inner, depth);
        const std::string qualified = inner.starts_with('[') ? word + inner : with_blank(word, inner);
        return spell(type, is_cast_ ? ' ' + qualified : qualified, depth);
    }

    std::string plain_name(Dwarf_Die type) const {
        std::string name(text_of(type, DW_AT_name));
        if (is_cast_ && !name.empty() && is_written_in_cpp(type)) return name;
        const std::string tag = name.empty() ? "{...}" : name;
        switch (dwarf_tag(&type)) {
        case DW_TAG_class_type: return is_cast_ ? "struct " + tag : tag;
        case DW_TAG_structure_type: return "struct " + tag;
        case DW_TAG_union_type: return "union " + tag;
        case DW_TAG_enumeration_type: return "enum " + tag;
        default: return is_cast_ && name.empty() ? "?" : tag;
        }
    }

    bool is_cast_;
};

}  // namespace

std::string spell_type(std::optional<Dwarf_Die> type, const std::string& declarator, Spelling spelling) {
    return Speller(spelling).spell(type, declarator, 0);
}

std::string spell_declaration(Dwarf_Die entry) {
    const Speller speller(Spelling::Declaration);
    std::string name(text_of(entry, DW_AT_name));
    if (dwarf_tag(&entry) == DW_TAG_subprogram) name += speller.parameters(entry, 0);
    return speller.spell(type_entry_of(entry), name, 0);
}

std::string spell_dimensions(std::span<const Dwarf_Die> dimensions) {
    std::string text;
    for (const Dwarf_Die dimension : dimensions) {
        const std::optional<u64> length = length_of(dimension);
        text += length ? fmt::format("[{}]", *length) : "[]";
    }
    return text;
}

}  // namespace cutaway
