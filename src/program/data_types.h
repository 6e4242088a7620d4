// The types of a program's variables, as the compiler laid them out.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

struct Dwarf;

namespace cutaway {

class ClassIndex;
class DataTypes;

// Typedefs and qualifiers show only in the name. Types point to one another, and live as long as their DataTypes.
struct DataType {
    enum class Kind : u8 {
        Opaque,  // void, a struct that is only declared, or something that is not understood
        Signed,
        Unsigned,
        SignedCharacter,
        UnsignedCharacter,
        Boolean,
        Float,
        Enumeration,
        Pointer,  // or a reference
        Array,
        Struct,  // or a class
        Union,
        Function,
    };

    struct Member {
        std::string_view name;  // empty for a base class and for an anonymous struct or union
        const DataType* type = nullptr;
        u64 offset = 0;
        u8 first_bit = 0;  // of a bit-field, from the lowest bit of the byte at `offset`
        u8 bits = 0;       // 0 unless it is a bit-field

        u64 size() const { return bits > 0 ? (first_bit + bits + 7) / 8 : type->size; }
    };

    struct Enumerator {
        std::string_view name;
        i64 value = 0;
    };

    Kind kind = Kind::Opaque;
    std::string name;                  // as in a cast: "struct node *", "int [2][3]"
    u64 size = 0;                      // 0 when it is not known
    const DataType* target = nullptr;  // what a pointer points to, or an array's element
    u64 count = 0;                     // of an array; 0 for a flexible member and until Variables::sized_type()
    void* bound = nullptr;             // of a variable-length array: the DWARF entry that says how long it is
    std::vector<Member> members;
    std::vector<Enumerator> enumerators;

    // These may come from within a typedef, and then the name does not show them.
    bool is_atomic = false;
    bool is_volatile = false;

    // These three tell of the type behind any typedefs and qualifiers.
    std::string_view tag;       // its own name, if it has one: "node", "unsigned char", "pair<int, int>"
    void* entry = nullptr;      // in DWARF
    DataTypes* home = nullptr;  // the types of the file that it is from

    bool is_character() const { return kind == Kind::SignedCharacter || kind == Kind::UnsignedCharacter; }
};

// The part of an object that holds the byte at `offset`, as C would name it after the object: ".rows[2].next".
// With a `size`, a part of that size which starts at the byte is not taken apart any further.
std::string part_at(const DataType& type, u64 offset, u64 size = 0);

// Whether they differ at most by typedefs and qualifiers. Each compilation unit has its own copy of a type.
bool is_same_type(const DataType& left, const DataType& right);

// `element` repeated, as a type of its own.
DataType make_array(const DataType& element, u64 count);

class DataTypes {
public:
    DataTypes(Dwarf* dwarf, unsigned word_size);
    DataTypes(const DataTypes&) = delete;
    DataTypes& operator=(const DataTypes&) = delete;
    ~DataTypes();

    // The type that a DWARF entry describes, with all that it refers to. Null stands for void.
    const DataType& at(void* entry);

    const DataType& array_of(const DataType& element, u64 count);

    ClassIndex& classes();

private:
    class Reader;

    Dwarf* dwarf_;
    unsigned word_size_;
    std::map<void*, DataType> types_;
    std::deque<DataType> rows_;  // the inner dimensions of arrays, which have no entry of their own
    std::map<std::pair<const DataType*, u64>, DataType> arrays_;
    std::unique_ptr<ClassIndex> classes_;
};

}  // namespace cutaway
