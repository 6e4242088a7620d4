// C and C++ types, as DWARF describes them.
#include <dwarf.h>

#include <set>

#include "base/lists.h"
#include "link/diagnose/object_dwarf.h"
#include "program/dwarf_entries.h"
#include "program/system_files.h"
#include "program/type_names.h"

namespace cutaway::link {
namespace {

using Type = std::optional<Dwarf_Die>;  // none for void
using Kind = Disagreement::Kind;

constexpr int deepest_type = 24;

int tag_of(Type type) {
    return type ? dwarf_tag(&*type) : 0;
}

// Without typedefs and qualifiers.
Type peel(Type type) {
    Dwarf_Die peeled;
    return type && dwarf_peel_type(&*type, &peeled) == 0 ? Type(peeled) : std::nullopt;
}

bool is_pointer(int tag) {
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

bool is_record(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool is_const(Type type) {
    for (int depth = 0; type && depth < deepest_type; depth++, type = type_entry_of(*type)) {
        const int tag = tag_of(type);
        if (tag == DW_TAG_const_type) return true;
        if (tag != DW_TAG_typedef && tag != DW_TAG_volatile_type && tag != DW_TAG_array_type) break;
    }
    return false;
}

// A type that was described in another unit, which an object file does not let us read, counts as agreeing.
bool is_unreadable(Dwarf_Die die) {
    return dwarf_hasattr_integrate(&die, DW_AT_type) != 0 && !type_entry_of(die);
}

u64 encoding_of(Dwarf_Die type) {
    const u64 encoding = constant_of(type, DW_AT_encoding).value_or(0);
    if (encoding == DW_ATE_signed_char) return DW_ATE_signed;
    return encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF ? u64{DW_ATE_unsigned} : encoding;
}

// An array's lengths, outermost first, and its element.
std::pair<std::vector<std::optional<u64>>, Type> shape_of(Type type) {
    std::vector<std::optional<u64>> lengths;
    for (int depth = 0; tag_of(type) == DW_TAG_array_type && depth < deepest_type; depth++) {
        for (const Dwarf_Die subrange : children_of(*type, DW_TAG_subrange_type)) {
            lengths.push_back(length_of(subrange));
        }
        type = peel(type_entry_of(*type));
    }
    return {lengths, type};
}

std::vector<Dwarf_Die> fields_of(Dwarf_Die record) {
    const auto is_in_object = [](Dwarf_Die field) { return !flag_of(field, DW_AT_declaration); };  // and not static
    return filtered(children_of(record, DW_TAG_member), is_in_object);
}

class Comparison {
public:
    std::string differing_record;

    // Whether the types of two variables, members or parameters, or the results of two functions, agree.
    bool same_type_of(Dwarf_Die a, Dwarf_Die b) {
        if (is_unreadable(a) || is_unreadable(b) || depth_ > deepest_type) return true;
        depth_++;
        const bool same = agree(peel(type_entry_of(a)), peel(type_entry_of(b)));
        depth_--;
        return same;
    }

    bool same_parameters(Dwarf_Die declared, Dwarf_Die defined) {
        const auto given = children_of(declared, DW_TAG_formal_parameter);
        const auto taken = children_of(defined, DW_TAG_formal_parameter);
        if (!has_prototype(declared)) {
            // Without a prototype a float is passed as a double.
            return !has_prototype(defined) || std::ranges::none_of(taken, is_float);
        }
        if (!has_prototype(defined)) return dwarf_tag(&defined) != DW_TAG_subprogram || given.size() == taken.size();
        return is_variadic(declared) == is_variadic(defined) &&
               std::ranges::equal(given, taken, [&](Dwarf_Die a, Dwarf_Die b) { return same_type_of(a, b); });
    }

private:
    static bool is_float(Dwarf_Die parameter) {
        const Type type = peel(type_entry_of(parameter));
        return type && text_of(*type, DW_AT_name) == "float";
    }

    bool agree(Type a, Type b) {
        const int tag_a = tag_of(a);
        const int tag_b = tag_of(b);
        if (tag_a == DW_TAG_unspecified_type || tag_b == DW_TAG_unspecified_type) return true;
        if (!a || !b) return !a && !b;
        if (is_pointer(tag_a) && is_pointer(tag_b)) {
            return !peel(type_entry_of(*a)) || !peel(type_entry_of(*b)) || same_type_of(*a, *b);  // void * fits any
        }
        if (is_record(tag_a) && is_record(tag_b)) return same_record(*a, *b);
        if (tag_a == DW_TAG_enumeration_type || tag_b == DW_TAG_enumeration_type) {
            return is_integer(*a) && is_integer(*b) && dwarf_bytesize(&*a) == dwarf_bytesize(&*b);
        }
        if (tag_a != tag_b) return false;
        switch (tag_a) {
        case DW_TAG_base_type: return dwarf_bytesize(&*a) == dwarf_bytesize(&*b) && encoding_of(*a) == encoding_of(*b);
        case DW_TAG_array_type: return same_array(a, b);
        case DW_TAG_subroutine_type: return same_type_of(*a, *b) && same_parameters(*a, *b);
        default: return true;
        }
    }

    static bool is_integer(Dwarf_Die type) {
        const int tag = dwarf_tag(&type);
        return tag == DW_TAG_enumeration_type || (tag == DW_TAG_base_type && encoding_of(type) != DW_ATE_float);
    }

    bool same_array(Type a, Type b) {
        const auto [lengths_a, element_a] = shape_of(a);
        const auto [lengths_b, element_b] = shape_of(b);
        const auto same_length = [](auto x, auto y) { return x.value_or(0) == 0 || y.value_or(0) == 0 || x == y; };
        if (!element_a || !element_b) return true;
        return std::ranges::equal(lengths_a, lengths_b, same_length) && agree(element_a, element_b);
    }

    bool same_record(Dwarf_Die a, Dwarf_Die b) {
        if (dwarf_bytesize(&a) < 0 || dwarf_bytesize(&b) < 0) return true;  // opaque
        if (!compared_.emplace(a.addr, b.addr).second) return true;         // a record may lead back to itself
        const bool is_union = dwarf_tag(&a) == DW_TAG_union_type;
        bool same = dwarf_bytesize(&a) == dwarf_bytesize(&b) && is_union == (dwarf_tag(&b) == DW_TAG_union_type);
        // The system's headers vary their members with feature macros, and the C++ library with the standard.
        if (same && !is_union && !is_from_system_header(a)) same = same_fields(fields_of(a), fields_of(b));
        if (!same && differing_record.empty() && text_of(a, DW_AT_name) == text_of(b, DW_AT_name)) {
            differing_record = spell_type(a, "", Spelling::Declaration);
        }
        return same;
    }

    static bool is_from_system_header(Dwarf_Die record) {
        if (constant_of(record, DW_AT_decl_file).value_or(0) == 0) return false;
        const char* path = dwarf_decl_file(&record);
        return path != nullptr &&
               (is_system_path(path) || std::string_view(path).find("/include/c++/") != std::string_view::npos);
    }

    // Members may go by other names, but one name must not stand for two places.
    bool same_fields(const std::vector<Dwarf_Die>& a, const std::vector<Dwarf_Die>& b) {
        if (a.size() != b.size()) return false;
        for (size_t i = 0; i < a.size(); i++) {
            const std::string_view name = text_of(a[i], DW_AT_name);
            if (name.starts_with("_vptr")) continue;
            const auto has_name = [&](Dwarf_Die field) { return text_of(field, DW_AT_name) == name; };
            if (!has_name(b[i]) && std::ranges::any_of(b, has_name)) return false;
            const auto bits = constant_of(a[i], DW_AT_bit_size);
            if (bits != constant_of(b[i], DW_AT_bit_size) || !same_type_of(a[i], b[i])) return false;
            const auto offset_a = constant_of(a[i], DW_AT_data_member_location);
            const auto offset_b = constant_of(b[i], DW_AT_data_member_location);
            if (!bits && offset_a && offset_b && offset_a != offset_b) return false;  // DWARF 2 gives no plain number
        }
        return true;
    }

    std::set<std::pair<const void*, const void*>> compared_;
    int depth_ = 0;
};

Kind compare_functions(Comparison& comparison, Dwarf_Die declaration, Dwarf_Die definition) {
    if (!comparison.same_type_of(declaration, definition)) return Kind::Result;
    // A mangled name spells out the parameters, so they agree already.
    if (text_of(definition, DW_AT_linkage_name).starts_with("_Z")) return Kind::None;
    return comparison.same_parameters(declaration, definition) ? Kind::None : Kind::Parameters;
}

Kind compare_variables(Comparison& comparison, Dwarf_Die declaration, Dwarf_Die definition) {
    if (!type_entry_of(declaration) || !type_entry_of(definition)) return Kind::None;
    if (comparison.same_type_of(declaration, definition)) {
        return is_const(type_entry_of(definition)) && !is_const(type_entry_of(declaration)) ? Kind::Constness
                                                                                            : Kind::None;
    }
    const std::set tags = {tag_of(peel(type_entry_of(declaration))), tag_of(peel(type_entry_of(definition)))};
    return tags == std::set<int>{DW_TAG_array_type, DW_TAG_pointer_type} ? Kind::ArrayAndPointer : Kind::Type;
}

// -g1 names functions and variables, and describes no type at all.
bool describes_types(Dwarf_Die die) {
    if (type_entry_of(die) || flag_of(die, DW_AT_prototyped)) return true;
    Dwarf_Die unit;
    return dwarf_diecu(&die, &unit, nullptr, nullptr) != nullptr && !children_of(unit, DW_TAG_base_type).empty();
}

}  // namespace

Disagreement compare_declarations(Dwarf_Die declaration, Dwarf_Die definition) {
    if (dwarf_tag(&declaration) != dwarf_tag(&definition)) return {Kind::FunctionAndVariable};
    Comparison comparison;
    const Kind kind = dwarf_tag(&definition) == DW_TAG_subprogram
                          ? compare_functions(comparison, declaration, definition)
                          : compare_variables(comparison, declaration, definition);
    if (kind == Kind::None || !describes_types(declaration) || !describes_types(definition)) return {};
    return {comparison.differing_record.empty() ? kind : Kind::Layout, comparison.differing_record};
}

}  // namespace cutaway::link
