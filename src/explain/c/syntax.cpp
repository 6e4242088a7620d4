#include "explain/c/syntax.h"

#include <algorithm>

#include "base/messages.h"

namespace cutaway::explain {
namespace {

using Kind = Shape::Kind;

constexpr unsigned deepest_expression = 1000;

Kind kind_of(const Type& type) {
    if (type.is_integer()) return Kind::Integer;
    if (type.is_floating()) return Kind::Floating;
    if (type.is_pointer() || type.is_reference() || type.kind() == CXType_NullPtr) return Kind::Pointer;
    if (type.is_array() && type.kind() != CXType_VariableArray) return Kind::Array;
    if (type.is_record()) return Kind::Record;
    if (type.is_function()) return Kind::Function;
    return type.kind() == CXType_Void ? Kind::Void : Kind::Other;
}

bool is_written_cast(CXCursorKind kind) {
    return kind == CXCursor_CStyleCastExpr || kind == CXCursor_CXXStaticCastExpr ||
           kind == CXCursor_CXXReinterpretCastExpr || kind == CXCursor_CXXConstCastExpr ||
           kind == CXCursor_CXXFunctionalCastExpr;
}

// libclang gives the parameter `int a[]`, and all that is computed from it, an array type, though it is a pointer.
Shape find_shape(const Node& node, u64 word) {
    const Type type = node.cursor.type();
    if (node.is_unary("*")) return node.children[0].shape.target();
    switch (node.kind) {
    case CXCursor_ArraySubscriptExpr:
        return node.children[node.children[0].shape.is(Kind::Integer) ? 1 : 0].shape.target();
    case CXCursor_DeclRefExpr:
        if (node.cursor.referenced().kind() == CXCursor_ParmDecl) return Shape::of_parameter(type, word);
        return Shape::of(type, word);
    case CXCursor_MemberRefExpr:
    case CXCursor_StringLiteral:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_InitListExpr: return Shape::of(type, word);
    case CXCursor_CStyleCastExpr:
        if (node.children[0].shape.is(Kind::Array)) return Shape::of(type, word);
        return Shape::of_parameter(type, word);
    default: return Shape::of_parameter(type, word);
    }
}

Node read_node(const Unit& unit, const Cursor& cursor, u64 word, unsigned depth) {
    if (depth > deepest_expression) {
        unit.refuse(cursor.position(), tr("this expression is nested more than {} deep", deepest_expression));
    }
    Node node{cursor, cursor.kind()};
    std::vector<Cursor> parts = node.kind == CXCursor_UnaryExpr ? std::vector<Cursor>() : cursor.children();
    if (node.kind == CXCursor_ParenExpr) {
        node = read_node(unit, parts.at(0), word, depth + 1);
        node.is_parenthesised = true;
        return node;
    }

    // Three things are "unexposed": an implicit cast, a designated value, which has no type, and offsetof.
    const bool is_unexposed = node.kind == CXCursor_UnexposedExpr;
    const bool is_designated = is_unexposed && parts.size() > 1 && cursor.type().kind() == CXType_Void;
    node.is_implicit = is_unexposed && parts.size() == 1 && parts[0].is_expression();
    if (!is_designated) std::erase_if(parts, [](const Cursor& part) { return !part.is_expression(); });
    if (is_unexposed && !is_designated && !node.is_implicit) parts.clear();
    if ((node.is_implicit || is_written_cast(node.kind)) && !parts.empty()) node.kind = CXCursor_CStyleCastExpr;
    if (node.is_cast() || node.kind == CXCursor_CompoundLiteralExpr) {
        parts.erase(parts.begin(), parts.end() - 1);  // the others are sizes inside the type
    }

    node.has_call = node.kind == CXCursor_CallExpr || node.kind == CXCursor_CXXNewExpr;
    for (const Cursor& part : parts) {
        node.children.push_back(read_node(unit, part, word, depth + 1));
        node.has_call = node.has_call || node.children.back().has_call;
    }
    if (node.kind == CXCursor_UnaryOperator || node.kind == CXCursor_BinaryOperator ||
        node.kind == CXCursor_CompoundAssignOperator) {
        node.operation = cursor.operator_name();
    }
    node.shape = find_shape(node, word);
    return node;
}

// Walks through an object's parts in the order in which an initialiser fills them.
class Filler {
public:
    Filler(const Unit& unit, std::vector<InitialPiece>& pieces) : unit_(unit), pieces_(pieces) {}

    void fill(const InitialPiece& whole) {
        const Node& list = *whole.value;
        if (list.kind != CXCursor_InitListExpr) {
            pieces_.push_back(whole);
            return;
        }
        if (list.children.size() == 1 && fits_whole(list.children[0], whole.shape)) {
            fill({whole.offset, whole.shape, list.children.data()});
            return;
        }
        if (whole.shape.is_scalar()) return;
        enter(whole);
        for (const Node& item : list.children) {
            const bool is_designated = item.kind == CXCursor_UnexposedExpr && item.children.size() > 1;
            if (is_designated) designate(item);
            place(is_designated ? item.children.back() : item);
        }
    }

private:
    struct Level {
        InitialPiece whole;
        std::vector<Cursor> fields;
        u64 count = 0;
        u64 next = 0;
    };

    static bool fits_whole(const Node& value, const Shape& shape) {
        if (value.kind == CXCursor_InitListExpr) return shape.is_scalar();
        if (shape.is(Kind::Record)) return value.shape.is(Kind::Record) && value.shape.type.is_same_as(shape.type);
        if (!shape.is(Kind::Array)) return true;
        return value.without_implicit_casts().kind == CXCursor_StringLiteral && shape.target().is(Kind::Integer);
    }

    void enter(const InitialPiece& whole) {
        Level level{whole};
        if (whole.shape.is(Kind::Record)) level.fields = whole.shape.type.fields();
        level.count = whole.shape.is(Kind::Array) ? whole.shape.type.length().value_or(0) : level.fields.size();
        path_.push_back(std::move(level));
    }

    // The next part of the innermost level, which is then passed.
    InitialPiece take() {
        Level& level = path_.back();
        const Shape& shape = level.whole.shape;
        const u64 index = level.next++;
        if (shape.is(Kind::Array)) return {level.whole.offset + index * shape.stride(), shape.target()};
        if (shape.type.declaration().kind() == CXCursor_UnionDecl) level.next = level.count;
        const Cursor& field = level.fields.at(index);
        if (field.bit_width()) unit_.refuse(field.position(), tr("bit-fields are not supported here"));
        return {level.whole.offset + field.bit_offset() / 8, Shape::of(field.type(), shape.word)};
    }

    void designate(const Node& item) {
        path_.resize(1);
        for (size_t i = 0; i + 1 < item.children.size(); i++) {
            const Cursor& designator = item.children[i].cursor;
            if (i > 0) enter(take());
            Level& level = path_.back();
            const auto field = std::ranges::find(level.fields, designator.referenced());
            level.next =
                level.fields.empty() ? designator.integer_value().value_or(level.count) : field - level.fields.begin();
            if (level.next >= level.count || is_range(item)) {
                unit_.refuse(designator.position(), tr("this kind of designator is not supported here"));
            }
        }
    }

    static bool is_range(const Node& item) {
        if (item.children.size() < 3) return false;
        const std::vector<Token> tokens = item.cursor.tokens();
        return std::ranges::count(tokens, "...", &Token::text) > 0;
    }

    void place(const Node& value) {
        while (true) {
            while (path_.size() > 1 && path_.back().next >= path_.back().count) {
                path_.pop_back();
            }
            if (path_.back().next >= path_.back().count) return;  // one value too many, which C ignores
            const InitialPiece part = take();
            if (value.kind == CXCursor_InitListExpr || fits_whole(value, part.shape)) {
                Filler(unit_, pieces_).fill({part.offset, part.shape, &value});
                return;
            }
            enter(part);  // its braces were left out
        }
    }

    const Unit& unit_;
    std::vector<InitialPiece>& pieces_;
    std::vector<Level> path_;
};

}  // namespace

Shape Shape::of(const Type& type, u64 word) {
    const Type plain = type.canonical();
    Shape shape{.kind = kind_of(plain), .word = word, .type = plain};
    if (shape.is(Kind::Other) || shape.is(Kind::Void) || shape.is(Kind::Function)) return shape;
    shape.is_signed = shape.is(Kind::Integer) && plain.is_signed();
    shape.is_bool = plain.kind() == CXType_Bool;
    shape.is_reference = plain.is_reference();
    shape.size = shape.is(Kind::Pointer) ? word : plain.size().value_or(0);
    shape.align = shape.is(Kind::Pointer) ? word : plain.alignment();
    return shape;
}

Shape Shape::of_parameter(const Type& type, u64 word) {
    if (!type.is_array() && !type.is_function()) return of(type, word);
    return {.kind = Kind::Pointer, .size = word, .align = word, .word = word, .type = type.canonical()};
}

Shape Shape::of_variable(const Cursor& declaration, u64 word) {
    return declaration.kind() == CXCursor_ParmDecl ? of_parameter(declaration.type(), word)
                                                   : of(declaration.type(), word);
}

Shape Shape::target() const {
    if (type.is_function()) return of(type, word);
    return of(type.is_array() ? type.element() : type.pointee(), word);
}

u64 Shape::stride() const {
    const Shape element = target();
    return element.is(Kind::Void) || element.is(Kind::Function) ? 1 : element.size;  // as gcc has it
}

std::string Shape::name() const {
    return is(Kind::Pointer) && type.is_array() ? type.element().name() + " *" : type.resolved_name();
}

Node read_expression(const Unit& unit, const Cursor& cursor, u64 word) {
    return read_node(unit, cursor, word, 0);
}

std::optional<u64> member_offset(const Type& record, const Cursor& field) {
    if (field.parent().type().is_same_as(record)) return field.bit_offset() / 8;
    for (const Cursor& member : record.fields()) {
        if (!member.type().is_record() || !member.type().canonical().declaration().is_anonymous_record()) continue;
        if (const std::optional<u64> inner = member_offset(member.type(), field))
            return member.bit_offset() / 8 + *inner;
    }
    return std::nullopt;
}

std::vector<InitialPiece> flatten_initialiser(const Unit& unit, const Node& initialiser, const Shape& object) {
    std::vector<InitialPiece> pieces;
    Filler(unit, pieces).fill({0, object, &initialiser});
    return pieces;
}

}  // namespace cutaway::explain
