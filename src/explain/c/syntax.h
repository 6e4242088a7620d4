// clang's expressions as a plain tree, for those who evaluate or compile them.
#pragma once

#include <string>
#include <vector>

#include "explain/c/clang.h"
#include "explain/c/expression.h"

namespace cutaway::explain {

// What a machine needs to know of a type.
struct Shape {
    enum class Kind { Void, Integer, Floating, Pointer, Array, Record, Function, Other };
    Kind kind = Kind::Void;
    u64 size = 0;
    u64 align = 1;
    bool is_signed = false;
    bool is_bool = false;
    bool is_reference = false;  // held as a pointer
    u64 word = 8;               // the size of a pointer on this machine
    Type type;

    static Shape of(const Type& type, u64 word);
    static Shape of_parameter(const Type& type, u64 word);  // an array or a function stands for a pointer there
    static Shape of_variable(const Cursor& declaration, u64 word);

    bool is(Kind other) const { return kind == other; }
    bool is_scalar() const { return is(Kind::Integer) || is(Kind::Floating) || is(Kind::Pointer); }
    Shape target() const;  // what a pointer points at, or an array holds
    u64 stride() const;    // how far adding 1 moves a pointer
    std::string name() const;
    // The element of an array of arrays. Any other shape stands for itself.
    Shape innermost() const { return is(Kind::Array) ? target().innermost() : *this; }
};

// Parentheses are left out. A conversion that clang inserted is a cast that `is_implicit`.
struct Node {
    Cursor cursor;
    CXCursorKind kind = CXCursor_UnexposedExpr;
    Shape shape;
    std::string operation;  // such as "+" or "<<="
    std::vector<Node> children;
    bool is_implicit = false;
    bool is_parenthesised = false;
    bool has_call = false;

    bool is_cast() const { return kind == CXCursor_CStyleCastExpr; }
    bool is_unary(std::string_view which) const { return kind == CXCursor_UnaryOperator && operation == which; }
    bool is_binary(std::string_view which) const { return kind == CXCursor_BinaryOperator && operation == which; }
    const Node& without_implicit_casts() const { return is_implicit ? children[0].without_implicit_casts() : *this; }
};

// Throws an Error if the expression is nested too deeply.
Node read_expression(const Unit& unit, const Cursor& cursor, u64 word);

// Looks inside anonymous structs and unions too, but not in base classes.
std::optional<u64> member_offset(const Type& record, const Cursor& field);

// One value of an initialiser, and the part of the object that it is for.
struct InitialPiece {
    u64 offset = 0;
    Shape shape;
    const Node* value = nullptr;
};

// Follows braces, left-out braces and designators. What no piece covers is zero.
std::vector<InitialPiece> flatten_initialiser(const Unit& unit, const Node& initialiser, const Shape& object);

enum class Parentheses { AsTyped, Everywhere };

std::string write_expression(const Unit& unit, const Node& node, Parentheses parentheses);

// The operators that it uses, the tightest first.
std::vector<OperatorRank> rank_operators(const Unit& unit, const Node& node);

// A macro such as INT_MAX is shown by its name, whatever it stands for.
bool is_named_constant(const Unit& unit, const Node& node);

}  // namespace cutaway::explain
