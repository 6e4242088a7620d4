#include "program/data_types.h"

#include <fmt/format.h>

#include <algorithm>

#include "program/class_index.h"
#include "program/dwarf_entries.h"
#include "program/type_names.h"

namespace cutaway {
namespace {

using Kind = DataType::Kind;

// Damaged DWARF can make a type contain itself.
constexpr unsigned deepest_type = 32;

// DWARF 2 gives a member's offset as a program, which adds it to the address of the whole.
std::optional<u64> offset_of(Dwarf_Die& member) {
    Dwarf_Attribute attribute;
    Dwarf_Op* operations = nullptr;
    size_t length = 0;
    if (const std::optional<u64> offset = constant_of(member, DW_AT_data_member_location)) return offset;
    if (dwarf_getlocation(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &operations, &length) != 0) {
        return std::nullopt;
    }
    return length == 1 && operations[0].atom == DW_OP_plus_uconst ? std::optional(operations[0].number) : std::nullopt;
}

Kind kind_of_encoding(u64 encoding) {
    switch (encoding) {
    case DW_ATE_signed: return Kind::Signed;
    case DW_ATE_UTF:
    case DW_ATE_unsigned: return Kind::Unsigned;
    case DW_ATE_signed_char: return Kind::SignedCharacter;
    case DW_ATE_unsigned_char: return Kind::UnsignedCharacter;
    case DW_ATE_boolean: return Kind::Boolean;
    case DW_ATE_float: return Kind::Float;
    default: return Kind::Opaque;
    }
}

u64 size_of(std::optional<Dwarf_Die> entry) {
    Dwarf_Word size = 0;
    return entry && dwarf_aggregate_size(&*entry, &size) == 0 ? size : 0;
}

}  // namespace

// Types refer to one another in long chains and in cycles, so they wait in a list instead of being read recursively.
class DataTypes::Reader {
public:
    explicit Reader(DataTypes& owner) : owner_(owner) {}

    const DataType* request(void* entry) {
        const auto [found, is_new] = owner_.types_.try_emplace(entry, DataType{.name = "void"});
        if (is_new && entry != nullptr) waiting_.push_back(entry);
        return &found->second;
    }

    void read_waiting() {
        while (!waiting_.empty()) {
            void* entry = waiting_.back();
            waiting_.pop_back();
            read(entry_at(owner_.dwarf_, entry), owner_.types_.at(entry));
        }
    }

private:
    const DataType* request_type_of(Dwarf_Die& entry) {
        const std::optional<Dwarf_Die> type = type_entry_of(entry);
        return request(type ? type->addr : nullptr);
    }

    void read(Dwarf_Die named, DataType& type) {
        type.name = spell_type(named);
        Dwarf_Die entry;
        if (dwarf_peel_type(&named, &entry) != 0) return;
        read_qualifiers(named, entry, type);
        type.tag = text_of(entry, DW_AT_name);
        type.entry = entry.addr;
        type.home = &owner_;
        if (dwarf_hasattr(&entry, DW_AT_declaration) != 0) return;
        type.size = size_of(entry);
        switch (dwarf_tag(&entry)) {
        case DW_TAG_base_type: type.kind = kind_of_encoding(number_of(entry, DW_AT_encoding)); break;
        case DW_TAG_pointer_type:
        case DW_TAG_reference_type:
        case DW_TAG_rvalue_reference_type:
            type.kind = Kind::Pointer;
            type.size = owner_.word_size_;
            type.target = request_type_of(entry);
            break;
        case DW_TAG_enumeration_type: read_enumeration(entry, type); break;
        case DW_TAG_array_type: read_array(entry, type); break;
        case DW_TAG_class_type:
        case DW_TAG_structure_type: read_members(entry, type, Kind::Struct); break;
        case DW_TAG_union_type: read_members(entry, type, Kind::Union); break;
        case DW_TAG_subroutine_type: type.kind = Kind::Function; break;
        default: break;
        }
    }

    static void read_qualifiers(Dwarf_Die named, const Dwarf_Die& plain, DataType& type) {
        for (std::optional<Dwarf_Die> step = named; step && step->addr != plain.addr; step = type_entry_of(*step)) {
            type.is_atomic |= dwarf_tag(&*step) == DW_TAG_atomic_type;
            type.is_volatile |= dwarf_tag(&*step) == DW_TAG_volatile_type;
        }
    }

    static void read_enumeration(Dwarf_Die& entry, DataType& type) {
        type.kind = Kind::Enumeration;
        for (Dwarf_Die& enumerator : children_of(entry, DW_TAG_enumerator)) {
            const i64 value = constant_of(enumerator, DW_AT_const_value).value_or(0);
            type.enumerators.push_back({text_of(enumerator, DW_AT_name), value});
        }
    }

    // `int [2][3]` is one entry with two dimensions. Here it is an array of arrays.
    void read_array(Dwarf_Die& entry, DataType& type) {
        std::vector<Dwarf_Die> dimensions = children_of(entry, DW_TAG_subrange_type);
        const DataType* element = request_type_of(entry);
        u64 size = size_of(type_entry_of(entry));
        for (size_t index = dimensions.size(); index-- > 0;) {
            Dwarf_Die& dimension = dimensions[index];
            DataType& array = index == 0 ? type : owner_.rows_.emplace_back();
            if (index > 0)
                array.name = spell_type(type_entry_of(entry), spell_dimensions(std::span(dimensions).subspan(index)));
            const std::optional<u64> length = length_of(dimension);
            array.kind = Kind::Array;
            array.target = element;
            array.count = length.value_or(0);
            array.bound = length ? nullptr : dimension.addr;
            size *= array.count;
            array.size = size;
            element = &array;
        }
    }

    void read_members(Dwarf_Die& entry, DataType& type, Kind kind) {
        type.kind = kind;
        for_each_child(entry, [&](Dwarf_Die& member) {
            const bool is_base = dwarf_tag(&member) == DW_TAG_inheritance;
            const bool is_static = dwarf_hasattr(&member, DW_AT_declaration) != 0;
            if ((dwarf_tag(&member) != DW_TAG_member && !is_base) || is_static) return;
            const std::optional<u64> offset = offset_of(member);
            if (is_base && !offset) return;  // a virtual base has no fixed place
            const u8 bits = std::min<u32>(number_of(member, DW_AT_bit_size), 64);
            u64 position = 8 * offset.value_or(0) + constant_of(member, DW_AT_data_bit_offset).value_or(0);
            // Before DWARF 5, bits are counted from the top of the word that holds the field.
            if (const std::optional<u64> from_top = constant_of(member, DW_AT_bit_offset)) {
                position += 8 * number_of(member, DW_AT_byte_size) - *from_top - bits;
            }
            type.members.push_back({.name = text_of(member, DW_AT_name),
                                    .type = request_type_of(member),
                                    .offset = position / 8,
                                    .first_bit = static_cast<u8>(position % 8),
                                    .bits = bits});
        });
    }

    DataTypes& owner_;
    std::vector<void*> waiting_;
};

DataTypes::DataTypes(Dwarf* dwarf, unsigned word_size) : dwarf_(dwarf), word_size_(word_size) {}

DataTypes::~DataTypes() = default;

const DataType& DataTypes::at(void* entry) {
    Reader reader(*this);
    const DataType* type = reader.request(entry);
    reader.read_waiting();
    return *type;
}

const DataType& DataTypes::array_of(const DataType& element, u64 count) {
    const auto [found, is_new] = arrays_.try_emplace({&element, count});
    if (is_new) found->second = make_array(element, count);
    return found->second;
}

ClassIndex& DataTypes::classes() {
    if (!classes_) classes_ = std::make_unique<ClassIndex>(dwarf_, *this);
    return *classes_;
}

DataType make_array(const DataType& element, u64 count) {
    std::string name = element.name;
    const size_t place = element.kind == Kind::Array ? name.find('[') : std::string::npos;
    const bool needs_blank = place == std::string::npos && !name.ends_with('*');
    name.insert(std::min(place, name.size()), fmt::format("{}[{}]", needs_blank ? " " : "", count));
    return {.kind = Kind::Array, .name = name, .size = element.size * count, .target = &element, .count = count};
}

bool is_same_type(const DataType& left, const DataType& right) {
    const DataType* first = &left;
    const DataType* second = &right;
    for (unsigned depth = 0; depth < deepest_type && first->target != nullptr && second->target != nullptr; depth++) {
        if (first->kind != second->kind || first->count != second->count) return false;
        first = first->target;
        second = second->target;
    }
    // A struct that one unit only declares is known by its name alone.
    if (first->kind == Kind::Opaque || second->kind == Kind::Opaque) {
        return first->tag == second->tag && (!first->tag.empty() || first->kind == second->kind);
    }
    return first->kind == second->kind && first->size == second->size && first->tag == second->tag &&
           std::ranges::equal(first->members, second->members, {}, &DataType::Member::name, &DataType::Member::name);
}

std::string part_at(const DataType& type, u64 offset, u64 size) {
    std::string path;
    const DataType* part = &type;
    for (unsigned depth = 0; depth < deepest_type; depth++) {
        if (size > 0 && offset == 0 && part->size == size) break;
        if (part->kind == Kind::Array && part->target->size > 0) {
            path += fmt::format("[{}]", offset / part->target->size);
            offset %= part->target->size;
            part = part->target;
            continue;
        }
        const auto member = std::ranges::find_if(part->members, [&](const DataType::Member& candidate) {
            const bool is_flexible = candidate.type->kind == Kind::Array && candidate.type->count == 0 &&
                                     &candidate == &part->members.back();
            return offset >= candidate.offset && (is_flexible || offset - candidate.offset < candidate.size());
        });
        if (member == part->members.end()) break;
        if (!member->name.empty()) path += fmt::format(".{}", member->name);
        offset -= member->offset;
        part = member->type;
    }
    return path;
}

}  // namespace cutaway
