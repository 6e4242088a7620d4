// What the compiler must know of structs and classes, and how they are drawn.
#include <algorithm>

#include "base/bits.h"
#include "base/messages.h"
#include "courses/cs107/compiler/module.h"

namespace cutaway::cs107 {
namespace {

using Kind = Shape::Kind;

constexpr size_t most_cells_of_a_variable = 48;

bool is_empty(const Class& which) {
    return which.type.fields().empty() && !which.has_vtable() && (which.base == nullptr || is_empty(*which.base));
}

void take_on_needs(Class& whole, const Class& part) {
    whole.needs_construction |= part.needs_construction;
    whole.needs_destruction |= part.needs_destruction;
    whole.has_own_constructors |= part.has_own_constructors;
    whole.has_own_copying |= part.has_own_copying;
}

// A method takes the slot of the one that it overrides, or else a new slot.
void add_virtual(const Cursor& method, Class& made) {
    if (method.kind() == CXCursor_Destructor && made.destructor_slot) return;
    if (method.kind() == CXCursor_Destructor) made.destructor_slot = made.virtual_methods.size();
    for (const Cursor& overridden : method.overridden()) {
        const auto slot = std::ranges::find(made.virtual_methods, overridden.first_declaration());
        if (slot == made.virtual_methods.end()) continue;
        *slot = method;
        return;
    }
    made.virtual_methods.push_back(method);
}

Cell::Kind kind_of_cell(const Shape& shape) {
    if (shape.is(Kind::Pointer)) return Cell::Kind::Pointer;
    if (!shape.is(Kind::Integer) || shape.size > word_size) return Cell::Kind::Skipped;
    if (shape.type.kind() == CXType_Char_S) return Cell::Kind::Character;
    return shape.is_signed ? Cell::Kind::Signed : Cell::Kind::Unsigned;
}

}  // namespace

void Module::read_member(const Cursor& member, Class& made) {
    if (member.kind() == CXCursor_CXXBaseSpecifier) {
        if (made.base != nullptr || member.is_virtual()) lacks(member, tr("multiple or virtual inheritance"));
        made.base = &class_of(member.type());
        made.virtual_methods = made.base->virtual_methods;
        made.destructor_slot = made.base->destructor_slot;
        take_on_needs(made, *made.base);
    }
    if (!is_function(member)) return;
    if (member.is_virtual()) add_virtual(member, made);
    if (member.is_defaulted()) return;
    if (member.kind() == CXCursor_Constructor) made.has_own_constructors = made.needs_construction = true;
    if (member.kind() == CXCursor_Destructor) made.destructor = member;
    if (member.is_default_constructor()) made.default_constructor = member;
    made.has_own_copying |= member.is_copy_or_move();
}

const Class& Module::class_of(const Type& record) {
    const Cursor declaration = record.canonical().declaration();
    const Cursor key = declaration.first_declaration();
    if (classes_.contains(key)) return classes_.at(key);
    Class made{qualified_name(declaration), record.canonical()};
    if (is_cpp) {
        // libclang shows neither the bases nor the methods of a template's instance.
        if (declaration.is_from_template() && !record.is_plain_data()) {
            lacks(declaration, tr("class templates with constructors, private members or virtual methods"));
        }
        for (const Cursor& member : declaration.children()) {
            read_member(member, made);
        }
        for (const Cursor& field : record.fields()) {
            if (const Class* part = class_within(Shape::of(field.type(), word_size))) take_on_needs(made, *part);
            made.needs_construction |= default_member_value(field).has_value();
        }
    }
    made.needs_construction |= made.has_vtable();
    made.needs_destruction |= made.destructor.has_value();
    if (made.base != nullptr && made.has_vtable() && !made.base->has_vtable() && !is_empty(*made.base)) {
        made.base_offset = align_up(word_size, made.base->type.alignment());
    }
    return classes_[key] = made;
}

const Class* Module::class_within(const Shape& shape) {
    if (shape.is(Kind::Array)) return class_within(shape.target());
    return shape.is(Kind::Record) ? &class_of(shape.type) : nullptr;
}

bool Module::needs_destruction(const Shape& shape) {
    const Class* within = class_within(shape);
    return within != nullptr && within->needs_destruction;
}

// A field's last child may also be a length inside its type.
std::optional<Node> Module::default_member_value(const Cursor& field) const {
    const std::vector<Cursor> children = field.children();
    if (field.bit_width() || children.empty() || !children.back().is_expression()) return std::nullopt;
    const bool is_length =
        children.back().type().is_integer() && !field.type().is_integer() && !field.type().is_reference();
    return is_length ? std::nullopt : std::optional(read(children.back()));
}

Value Module::vtable(const Class& owner) {
    const std::pair<const Class*, std::string> key = {&owner, "vtable"};
    if (class_parts_.contains(key)) return class_parts_.at(key);
    class_parts_[key] = {"<" + new_label(owner.name + "::vtable") + ">"};
    data_.push_back({class_parts_[key].base + ":"});
    for (size_t slot = 0; slot < owner.virtual_methods.size(); slot++) {
        const Cursor& method = owner.virtual_methods[slot];
        Value entry = {"<__pure_virtual>"};
        if (slot == owner.destructor_slot) {
            entry = destructor(owner);
        } else if (!method.is_pure_virtual()) {
            entry = function(method, method);
        }
        data_.push_back({"    .word " + entry.base});
    }
    return class_parts_[key];
}

Value Module::default_constructor(const Class& owner) {
    const std::pair<const Class*, std::string> key = {&owner, "constructor"};
    if (class_parts_.contains(key)) return class_parts_.at(key);
    const std::string name = owner.name + "::" + owner.type.declaration().name();
    return class_parts_[key] = add_job(name, {"", Job::Role::Constructor, std::nullopt, &owner});
}

Value Module::destructor(const Class& owner) {
    const std::pair<const Class*, std::string> key = {&owner, "destructor"};
    if (class_parts_.contains(key)) return class_parts_.at(key);
    const std::string name = owner.name + "::~" + owner.type.declaration().name();
    Job job = {"", Job::Role::Destructor, std::nullopt, &owner};
    if (owner.destructor) job.definition = owner.destructor->definition();
    if (job.definition && job.definition->is_null()) return class_parts_[key] = missing(name, *owner.destructor);
    return class_parts_[key] = add_job(name, job);
}

void Module::add_cell_parts(const std::string& name, const Shape& shape, i32 offset, size_t limit,
                            std::vector<Cell>& cells) {
    if (shape.is(Kind::Array)) {
        const Shape element = shape.target();
        for (u64 at = 0; at < shape.size && cells.size() < limit; at += element.size) {
            add_cell_parts(fmt::format("{}[{}]", name, at / element.size), element, static_cast<i32>(offset + at),
                           limit, cells);
        }
    } else if (shape.is(Kind::Record)) {
        const Class& own = class_of(shape.type);
        if (own.has_vtable() && (own.base == nullptr || !own.base->has_vtable())) {
            cells.push_back({name + ".vtable", offset, word_size, Cell::Kind::Pointer});
        }
        if (own.base != nullptr) {
            add_cell_parts(name, Shape::of(own.base->type, word_size), static_cast<i32>(offset + own.base_offset),
                           limit, cells);
        }
        for (const Cursor& field : shape.type.fields()) {
            const bool is_anonymous = field.type().canonical().declaration().is_anonymous_record();
            if (field.bit_width() || cells.size() >= limit) continue;
            add_cell_parts(is_anonymous ? name : name + "." + field.name(), Shape::of(field.type(), word_size),
                           static_cast<i32>(offset + field.bit_offset() / 8), limit, cells);
        }
    } else {
        cells.push_back({name, offset, static_cast<u32>(shape.size), kind_of_cell(shape)});
    }
}

void Module::add_cells(const std::string& name, const Shape& shape, i32 offset, std::vector<Cell>& cells) {
    const size_t limit = cells.size() + most_cells_of_a_variable;
    add_cell_parts(name, shape, offset, limit, cells);
    if (cells.size() < limit) return;
    const i32 drawn_end = cells.back().offset + static_cast<i32>(cells.back().size);
    const i64 rest = offset + static_cast<i64>(shape.size) - drawn_end;
    if (rest > 0) cells.push_back({tr("the rest of {}", name), drawn_end, static_cast<u32>(rest), Cell::Kind::Skipped});
}

}  // namespace cutaway::cs107
