// What all the functions of a program share: its labels, globals, strings and classes.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "courses/cs107/compiler.h"
#include "courses/cs107/compiler/emitter.h"
#include "courses/cs107/isa.h"
#include "explain/c/syntax.h"

namespace cutaway::cs107 {

using explain::Cursor;
using explain::Node;
using explain::Shape;
using explain::Type;

template <typename Mapped>
using CursorMap = std::unordered_map<Cursor, Mapped, explain::CursorHash>;

// What C++ adds to a struct. A class has one base at most.
struct Class {
    std::string name;
    Type type;
    const Class* base = nullptr;
    u64 base_offset = 0;
    std::vector<Cursor> virtual_methods;  // the vtable; its pointer is the object's first word
    std::optional<size_t> destructor_slot;
    std::optional<Cursor> default_constructor;  // these two only if the program wrote them
    std::optional<Cursor> destructor;
    bool needs_construction = false;
    bool needs_destruction = false;
    bool has_own_constructors = false;  // or a part of it has
    bool has_own_copying = false;

    bool has_vtable() const { return !virtual_methods.empty(); }
};

// A function to translate. The constructor or destructor that C++ supplies has no definition.
struct Job {
    enum class Role : u8 { Plain, Constructor, Destructor };
    std::string label;
    Role role = Role::Plain;
    std::optional<Cursor> definition;
    const Class* owner = nullptr;  // if it has a `this`
};

class Module {
public:
    Module(const explain::Unit& unit, const std::string& source, bool is_cpp_source);

    Compiled translate();

    const explain::Unit& unit() const { return unit_; }
    Node read(const Cursor& expression) const { return explain::read_expression(unit_, expression, word_size); }
    std::string source_line(u32 number) const;

    // These throw an Error that shows the line.
    [[noreturn]] void lacks(const Cursor& where, const std::string& what) const;
    void require_supported(const Shape& shape, const Cursor& where) const;

    // Each gives an address, and sees to it that something is there in the end.
    Value function(const Cursor& declaration, const Cursor& use);
    Value variable(const Cursor& declaration, const Cursor& use);
    Value string(const Node& literal);
    Value vtable(const Class& owner);
    Value default_constructor(const Class& owner);
    Value destructor(const Class& owner);

    const Class& class_of(const Type& record);
    const Class* class_within(const Shape& shape);  // of a record, or of an array of them
    bool needs_destruction(const Shape& shape);
    std::optional<Node> default_member_value(const Cursor& field) const;

    // The boxes that a variable is drawn as.
    void add_cells(const std::string& name, const Shape& shape, i32 offset, std::vector<Cell>& cells);

    // The globals that main must construct when it starts, or destroy when it ends.
    struct LivelyGlobal {
        Cursor definition;
        Value place;
        bool is_initialised = false;
    };
    const std::vector<LivelyGlobal>& lively_globals() const { return lively_globals_; }

    const bool is_cpp;

private:
    void find_definitions(const std::vector<Cursor>& declarations, std::vector<Cursor>& own);
    std::string new_label(const std::string& name);
    Value add_job(const std::string& name, Job job);
    Value missing(const std::string& name, const Cursor& use);
    bool lay_down(const std::string& label, const Cursor& definition, const Shape& shape);
    void read_member(const Cursor& member, Class& made);
    void add_cell_parts(const std::string& name, const Shape& shape, i32 offset, size_t limit,
                        std::vector<Cell>& cells);

    const explain::Unit& unit_;
    std::vector<std::string_view> lines_;
    CursorMap<Cursor> variable_definitions_;  // these are by first declaration
    CursorMap<Value> addresses_;
    CursorMap<Class> classes_;
    std::map<std::string, Cursor> c_functions_;
    std::map<std::string, Value> strings_;
    std::map<std::pair<const Class*, std::string>, Value> class_parts_;
    std::map<std::string, size_t> label_uses_;
    std::deque<Job> jobs_;
    std::vector<LivelyGlobal> lively_globals_;
    std::vector<AssemblyLine> data_;
    Compiled compiled_;
};

std::string qualified_name(const Cursor& declaration);
bool is_function(const Cursor& declaration);

}  // namespace cutaway::cs107
