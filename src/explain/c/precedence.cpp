// Writes an expression back as text, by C's rules of precedence.
#include <fmt/format.h>

#include <array>

#include "base/lists.h"
#include "base/scanning.h"
#include "explain/c/syntax.h"
#include "explain/page.h"

namespace cutaway::explain {
namespace {

constexpr int postfix_level = 1;
constexpr int prefix_level = 2;
constexpr int choice_level = 13;
constexpr int assignment_level = 14;

// The binary operators of each level, from level 3 on.
constexpr auto binary_levels = std::to_array<std::string_view>(
    {" * / % ", " + - ", " << >> ", " < <= > >= ", " == != ", " & ", " ^ ", " | ", " && ", " || ", "", "", " , "});

std::optional<OperatorRank> rank_of(const Node& node) {
    switch (node.kind) {
    case CXCursor_ArraySubscriptExpr: return OperatorRank{"x[i]", postfix_level};
    case CXCursor_CallExpr: return OperatorRank{"f(x)", postfix_level};
    case CXCursor_MemberRefExpr: return OperatorRank{node.children[0].shape.is_scalar() ? "->" : ".", postfix_level};
    case CXCursor_CStyleCastExpr: return OperatorRank{"(type)x", prefix_level, true};
    case CXCursor_ConditionalOperator: return OperatorRank{"?:", choice_level, true};
    case CXCursor_UnaryOperator:
        if (node.cursor.is_postfix()) return OperatorRank{"x" + node.operation, postfix_level};
        return OperatorRank{node.operation + "x", prefix_level, true};
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        for (size_t i = 0; i < binary_levels.size(); i++) {
            if (binary_levels[i].find(" " + node.operation + " ") == std::string_view::npos) continue;
            return OperatorRank{node.operation, static_cast<int>(i) + prefix_level + 1};
        }
        return OperatorRank{node.operation, assignment_level, true};
    default: return std::nullopt;
    }
}

std::string write_operand(const Unit& unit, const Node& operand, Parentheses parentheses) {
    const Node& node = operand.without_implicit_casts();
    std::string text = write_expression(unit, node, parentheses);
    const std::optional<OperatorRank> rank = rank_of(node);
    if (!rank || is_named_constant(unit, node)) return text;
    const bool is_grouped = rank->level > postfix_level || node.kind == CXCursor_UnaryOperator;
    return node.is_parenthesised || (parentheses == Parentheses::Everywhere && is_grouped) ? "(" + text + ")" : text;
}

void collect_ranks(const Unit& unit, const Node& node, std::vector<OperatorRank>& ranks) {
    if (is_named_constant(unit, node)) return;
    const std::optional<OperatorRank> rank = node.is_implicit ? std::nullopt : rank_of(node);
    if (rank && std::ranges::count(ranks, rank->operation, &OperatorRank::operation) == 0) ranks.push_back(*rank);
    for (const Node& child : node.children) {
        collect_ranks(unit, child, ranks);
    }
}

}  // namespace

bool is_named_constant(const Unit& unit, const Node& node) {
    if (node.is_implicit || node.children.empty()) return false;
    const std::string text = unit.text_of(node.cursor);
    return !text.empty() && word_length(text) == text.size();
}

std::string write_expression(const Unit& unit, const Node& node, Parentheses parentheses) {
    if (node.is_implicit) return write_expression(unit, node.children[0], parentheses);
    if (!rank_of(node) || is_named_constant(unit, node)) return unit.text_of(node.cursor);
    const auto text_of = [&](const Node& child) { return write_operand(unit, child, parentheses); };
    const Row parts = transformed(node.children, text_of);
    switch (node.kind) {
    case CXCursor_ArraySubscriptExpr: return fmt::format("{}[{}]", parts[0], parts[1]);
    case CXCursor_CallExpr: return fmt::format("{}({})", parts[0], join({parts.begin() + 1, parts.end()}, ", "));
    case CXCursor_MemberRefExpr: return parts[0] + rank_of(node)->operation + node.cursor.name();
    case CXCursor_CStyleCastExpr: return fmt::format("({}){}", node.cursor.type().name(), parts[0]);
    case CXCursor_ConditionalOperator: return fmt::format("{} ? {} : {}", parts[0], parts[1], parts[2]);
    case CXCursor_UnaryOperator:
        if (node.cursor.is_postfix()) return parts[0] + node.operation;
        return node.operation + (node.operation.size() == 1 && parts[0].starts_with(node.operation) ? " " : "") +
               parts[0];
    default: return fmt::format("{}{}{} {}", parts[0], node.operation == "," ? "" : " ", node.operation, parts[1]);
    }
}

std::vector<OperatorRank> rank_operators(const Unit& unit, const Node& node) {
    std::vector<OperatorRank> ranks;
    collect_ranks(unit, node, ranks);
    std::ranges::stable_sort(ranks, {}, &OperatorRank::level);
    return ranks;
}

}  // namespace cutaway::explain
