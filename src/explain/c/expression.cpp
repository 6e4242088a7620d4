// clang supplies the tree, with the types and conversions. The values are computed here, step by step.
#include "explain/c/expression.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "base/messages.h"
#include "explain/c/objects.h"
#include "explain/c/syntax.h"
#include "explain/page.h"

namespace cutaway::explain {
namespace {

using Kind = Shape::Kind;
using Address = std::optional<u64>;

Known pointer_to(const Address& address) {
    return address ? Known(whole(*address)) : std::nullopt;
}

Address address_in(const Known& pointer) {
    return pointer ? Address(whole_part(*pointer).get_ui()) : std::nullopt;
}

class Evaluator {
public:
    Evaluator(const Unit& unit, u64 word, ExpressionAnswer& answer) : unit_(unit), word_(word), answer_(answer) {}

    // Gives the value of an expression, and nothing for a declaration.
    Known execute(const Cursor& statement) {
        Known value;
        if (statement.is_expression()) {
            value = evaluate(read_expression(unit_, statement, word_));
        } else if (statement.kind() == CXCursor_DeclStmt) {
            for (const Cursor& declaration : statement.children()) {
                if (declaration.kind() == CXCursor_VarDecl) declare(declaration);
            }
        } else {
            unit_.refuse(statement.position(), tr("expected a declaration or an expression"));
        }
        objects_.complete_since(0);
        return value;
    }

private:
    struct Result {
        Known value;
        std::string remark;
    };

    static Result result_of(const Outcome& outcome) { return {outcome.value, outcome.remark}; }

    std::string text_of(const Node& node) const { return write_expression(unit_, node, Parentheses::AsTyped); }

    [[noreturn]] void refuse(const Node& node) const {
        unit_.refuse(node.cursor.position(), tr("this kind of expression cannot be explained"));
    }

    void declare(const Cursor& variable) {
        const Shape shape = Shape::of(variable.type(), word_);
        const std::optional<Cursor> initialiser = variable.initialiser();
        auto content =
            initialiser || variable.has_static_storage() ? Objects::Content::Zero : Objects::Content::Uninitialised;
        if (variable.storage_class() == CX_SC_Extern) content = Objects::Content::Unknown;
        const u64 address = variables_[variable] = objects_.create(variable.name(), shape, content);
        if (initialiser) initialise(address, shape, read_expression(unit_, *initialiser, word_));
    }

    void initialise(u64 address, const Shape& shape, const Node& initialiser) {
        for (const InitialPiece& piece : flatten_initialiser(unit_, initialiser, shape)) {
            const Node& value = *piece.value;
            if (piece.shape.is(Kind::Array)) {
                write_string(address + piece.offset, piece.shape, value.without_implicit_casts());
            } else if (piece.shape.is_scalar()) {
                const Known known = evaluate(value);
                objects_.write(address + piece.offset, piece.shape,
                               known ? Known(convert(*known, value.shape, piece.shape).value) : known);
            } else {
                refuse(value);
            }
        }
    }

    void write_string(u64 address, const Shape& array, const Node& literal) {
        const std::optional<std::string> letters = literal.cursor.string_value();
        if (!letters) refuse(literal);
        for (size_t i = 0; i < std::min(letters->size(), array.size); i++) {
            objects_.write(address + i, array.target(), whole((*letters)[i]));
        }
    }

    // Computes a node's value, and writes down the step.
    Known evaluate(const Node& node) {
        const size_t first_step = answer_.steps.size();
        Result result;
        try {
            result = compute(node);
        } catch (const Undefined& undefined) {
            if (!answer_.undefined) answer_.steps.push_back({text_of(node), node.shape.name(), {}, tr("undefined")});
            answer_.undefined = undefined.reason;
            throw;
        }
        if (is_named_constant(unit_, node)) {
            answer_.steps.resize(first_step);
            result.remark.clear();
        }
        if (!node.shape.is_scalar() || (node.is_implicit && result.remark.empty())) return result.value;
        ExpressionStep step{text_of(node), node.shape.name(), {}, result.remark};
        if (result.value) step.value = value_text(*result.value, node.shape);
        if (result.value && node.shape.is(Kind::Pointer) && step.remark.empty()) {
            step.remark = objects_.describe(*address_in(result.value));
        }
        answer_.steps.push_back(step);
        return result.value;
    }

    // Nothing orders these, so none may change what another uses.
    std::vector<Known> evaluate_in_any_order(const Node& node, size_t first_child = 0) {
        const size_t start = objects_.now();
        std::vector<Known> values;
        Row callers;
        for (size_t i = first_child; i < node.children.size(); i++) {
            const size_t own_start = objects_.now();
            values.push_back(evaluate(node.children[i]));
            objects_.require_independent(start, own_start);
            if (node.children[i].has_call && !values.back()) callers.push_back(text_of(node.children[i]));
        }
        if (callers.size() > 1) {
            answer_.unspecified.push_back(tr("These may be evaluated in any order: {}.", join(callers, "; ")));
        }
        return values;
    }

    Result compute(const Node& node) {
        if (node.shape.is(Kind::Other)) refuse(node);
        switch (node.kind) {
        case CXCursor_IntegerLiteral:
        case CXCursor_CharacterLiteral:
        case CXCursor_UnaryExpr:
        case CXCursor_UnexposedExpr: return constant(node);
        case CXCursor_FloatingLiteral: return floating_constant(node);
        case CXCursor_CStyleCastExpr: return cast(node);
        case CXCursor_UnaryOperator: return unary(node);
        case CXCursor_BinaryOperator: return binary(node);
        case CXCursor_CompoundAssignOperator: return assign(node);
        case CXCursor_ConditionalOperator: return choose(node);
        case CXCursor_CallExpr: return call(node);
        case CXCursor_DeclRefExpr:
            if (node.cursor.referenced().kind() == CXCursor_EnumConstantDecl) return constant(node);
            return load(node);
        default: return load(node);
        }
    }

    Result constant(const Node& node) const {
        const std::optional<u64> bits = node.cursor.integer_value();
        if (!bits || !node.children.empty()) refuse(node);
        const Real value = from_bits(*bits, node.shape);
        if (node.kind == CXCursor_CharacterLiteral) return {value, tr("in C, a character constant is an int")};
        if (node.kind != CXCursor_IntegerLiteral) {
            return {value, node.kind == CXCursor_UnaryExpr ? tr("a size_t, found without evaluating the operand") : ""};
        }
        const std::string typed = node.cursor.first_token();
        if (node.shape.name() != "int" && typed.find_first_of("uUlL") == std::string::npos) {
            return {value, tr("too large for int, so it has the next type that holds it")};
        }
        const bool is_octal = typed.size() > 1 && typed[0] == '0' && std::isdigit(typed[1]) != 0;
        return {value, is_octal ? tr("a leading 0 means octal") : ""};
    }

    // clang hands out only a double, so the digits are read again.
    static Result floating_constant(const Node& node) {
        std::string typed = node.cursor.first_token();
        for (const std::string_view suffix : {"f16", "F16", "q", "Q"}) {
            if (typed.ends_with(suffix)) typed.resize(typed.size() - suffix.size());
        }
        return result_of(convert(read_question(typed, {}).left.real, node.shape, node.shape));
    }

    Result cast(const Node& node) {
        const Shape& from = node.children[0].shape;
        const Known value = evaluate(node.children[0]);
        if (!node.shape.is_scalar() || from.is(Kind::Function)) return {node.shape.is(Kind::Array) ? value : Known()};
        if (from.is(Kind::Array)) return {value, tr("an array decays to a pointer to its first element")};
        if (from.type.is_same_as(node.shape.type)) return {value};
        Result result = value ? result_of(convert(*value, from, node.shape)) : Result();
        if (!node.is_implicit) return result;
        const bool is_promotion = promoted(from).size > from.size && node.shape.name() == "int";
        const std::string what =
            is_promotion ? tr("promoted from {}", from.name()) : tr("converted from {}", from.name());
        return {result.value, result.remark.empty() ? what : what + "; " + result.remark};
    }

    // Where the object that a node names lies.
    Address locate(const Node& node) {
        if (node.is_unary("*")) return address_in(evaluate(node.children[0]));
        switch (node.kind) {
        case CXCursor_DeclRefExpr: {
            const auto found = variables_.find(node.cursor.referenced());
            return found == variables_.end() ? Address() : found->second;
        }
        case CXCursor_ArraySubscriptExpr: {
            const std::vector<Known> values = evaluate_in_any_order(node);
            const size_t pointer = node.children[0].shape.is(Kind::Pointer) ? 0 : 1;
            return address_in(
                step_pointer(values[pointer], node.children[pointer].shape, "+", values[1 - pointer]).value);
        }
        case CXCursor_MemberRefExpr: {
            const Cursor field = node.cursor.referenced();
            if (field.bit_width()) refuse(node);
            const Node& owner = node.children.at(0);
            const Address start = owner.shape.is(Kind::Pointer) ? address_in(evaluate(owner)) : locate(owner);
            const Type record = owner.shape.is(Kind::Pointer) ? owner.shape.target().type : owner.shape.type;
            return start ? Address(*start + member_offset(record, field).value()) : start;
        }
        case CXCursor_StringLiteral: {
            const u64 address = objects_.create(text_of(node), node.shape, Objects::Content::Zero);
            const size_t start = objects_.now();
            write_string(address, node.shape, node);
            objects_.forget_since(start);  // it was there before the program started
            objects_.make_read_only();
            return address;
        }
        default: refuse(node);
        }
    }

    Known read(const Address& address, const Shape& shape) {
        return address ? objects_.read(*address, shape) : Known();
    }

    Result load(const Node& node) {
        const Address address = locate(node);
        return {node.shape.is_scalar() ? read(address, node.shape) : pointer_to(address)};
    }

    Result step_pointer(const Known& pointer, const Shape& shape, const std::string& operation,
                        const Known& count) const {
        if (!pointer || !count) return {};
        const Integer bytes = whole_part(*count) * shape.stride();
        const u64 moved = objects_.move_pointer(*address_in(pointer), operation == "+" ? bytes : Integer(-bytes));
        return {from_bits(moved, shape), tr("moved by {} × {} bytes", count->text(), shape.stride())};
    }

    Result unary(const Node& node) {
        const Node& operand = node.children[0];
        if (node.operation == "*") return load(node);
        if (node.operation == "&") return {pointer_to(locate(operand))};
        if (node.operation == "++" || node.operation == "--") return assign(node);
        const Known value = evaluate(operand);
        if (!value || node.operation == "+" || node.operation == "__extension__") return {value};
        if (node.operation == "!") return {whole(value->is_zero() ? 1 : 0)};
        if (node.operation == "~") return {from_bits(~whole_part(*value), node.shape)};
        if (node.operation != "-") refuse(node);
        if (node.shape.is(Kind::Floating)) return {Real{value->kind, !value->is_negative, value->magnitude}};
        return result_of(operate(whole(0), "-", *value, node.shape));
    }

    Result binary(const Node& node) {
        if (node.operation == "=") return assign(node);
        if (node.operation == "," || node.operation == "&&" || node.operation == "||") return in_order(node);
        const std::vector<Known> values = evaluate_in_any_order(node);
        const Shape& left = node.children[0].shape;
        const Shape& right = node.children[1].shape;
        if (!values[0] || !values[1]) return {};
        if (left.is(Kind::Pointer) && right.is(Kind::Pointer)) {
            if (node.operation != "==" && node.operation != "!=") {
                objects_.require_same_object(*address_in(values[0]), *address_in(values[1]));
            }
            if (node.operation == "-") {
                const Integer bytes = whole_part(*values[0]) - whole_part(*values[1]);
                const u64 stride = std::max<u64>(left.stride(), 1);
                return {whole(bytes / stride), tr("{} bytes apart, in elements of {}", bytes.get_str(), stride)};
            }
        } else if (node.shape.is(Kind::Pointer)) {
            const size_t pointer = left.is(Kind::Pointer) ? 0 : 1;
            return step_pointer(values[pointer], node.shape, node.operation, values[1 - pointer]);
        }
        return result_of(operate(*values[0], node.operation, *values[1], left));
    }

    Known evaluate_first(const Node& node) {
        const size_t start = objects_.now();
        Known value = evaluate(node.children[0]);
        objects_.complete_since(start);
        return value;
    }

    Result in_order(const Node& node) {
        const Known first = evaluate_first(node);
        if (node.operation == ",") return {evaluate(node.children[1])};
        if (!first) return {first, tr("the left side decides whether the right side is evaluated")};
        if (first->is_zero() == (node.operation == "&&")) {
            return {whole(first->is_zero() ? 0 : 1), tr("the left side decides, so the right side is not evaluated")};
        }
        const Known second = evaluate(node.children[1]);
        return {second ? Known(whole(second->is_zero() ? 0 : 1)) : second};
    }

    Result choose(const Node& node) {
        const Known condition = evaluate_first(node);
        if (!condition) return {condition, tr("the condition decides which side is evaluated")};
        return {evaluate(node.children[condition->is_zero() ? 2 : 1]), tr("only one side is evaluated")};
    }

    // The left side of `x op= y` is widened as in `x op y`, and the result is converted back.
    Result update(const Known& old, const Shape& shape, const std::string& operation, const Known& operand,
                  const Shape& operand_shape) const {
        if (shape.is(Kind::Pointer)) return step_pointer(old, shape, operation, operand);
        if (!old || !operand) return {};
        const Shape common = operation == "<<" || operation == ">>" ? promoted(shape) : operand_shape;
        const Outcome result = operate(convert(*old, shape, common).value, operation, *operand, common);
        const Outcome stored = convert(result.value, common, shape);
        return {stored.value, stored.remark.empty() ? result.remark : stored.remark};
    }

    // =, the compound assignments, ++ and --.
    Result assign(const Node& node) {
        const Node& target = node.children[0];
        const bool is_unary = node.children.size() == 1;
        if (!target.shape.is_scalar()) refuse(node);
        const size_t start = objects_.now();
        const Address address = locate(target);
        const Known old = node.operation == "=" ? Known() : read(address, target.shape);
        const size_t middle = objects_.now();
        Result result{is_unary ? whole(1) : evaluate(node.children[1])};
        objects_.require_independent(start, middle);
        if (node.operation != "=") {
            result = update(old, target.shape, node.operation.substr(0, node.operation.size() - 1), result.value,
                            is_unary ? promoted(target.shape) : node.children[1].shape);
        }
        if (address) {
            objects_.require_no_pending_write(start, *address, target.shape.size);
            objects_.write(*address, target.shape, result.value);
        }
        if (!is_unary || !node.cursor.is_postfix()) return result;
        const std::string now = result.value ? value_text(*result.value, target.shape) : "?";
        return {old, tr("the old value; {} becomes {}", text_of(target), now)};
    }

    Result call(const Node& node) {
        const size_t start = objects_.now();
        evaluate_in_any_order(node, 1);
        objects_.complete_since(start);
        if (const auto bits = node.cursor.integer_value()) return {from_bits(*bits, node.shape)};
        if (const auto number = node.cursor.floating_value()) {
            return {FloatFormat::named("f64").decode(std::bit_cast<u64>(*number))};
        }
        return {std::nullopt, tr("functions are not run")};
    }

    const Unit& unit_;
    u64 word_;
    ExpressionAnswer& answer_;
    Objects objects_;
    std::unordered_map<Cursor, u64, CursorHash> variables_;
};

bool has_digit_separator(const std::string& text) {
    for (size_t at = text.find('\'', 1); at != std::string::npos; at = text.find('\'', at + 1)) {
        const size_t start = text.find_last_not_of("0123456789abcdefABCDEFxX", at - 1) + 1;
        const bool starts_number =
            std::isdigit(static_cast<u8>(text[start])) != 0 && (start == 0 || text[start - 1] != '\'');
        if (starts_number && std::isxdigit(static_cast<u8>(text[at + 1])) != 0) return true;
    }
    return false;
}

Unit parse(const std::string& text, const Row& assumed, Dialect dialect) {
    dialect.flags.insert(dialect.flags.begin(), {has_digit_separator(text) ? "-std=gnu23" : "-std=gnu17",
                                                 "-DINFINITY=__builtin_inff()", "-DNAN=__builtin_nanf(\"\")"});
    const std::string before = std::string(common_headers) + "typedef ptrdiff_t ssize_t;\nvoid cutaway_typed(void) {" +
                               (assumed.empty() ? "" : "extern int " + join(assumed, ", ") + ";");
    return Unit::around(before, text, ";}", dialect);
}

Row find_undeclared(const Unit& unit) {
    constexpr std::string_view opening = "use of undeclared identifier '";
    Row names;
    for (const Problem& problem : unit.problems()) {
        if (!problem.message.starts_with(opening)) continue;
        const std::string name = problem.message.substr(opening.size(), problem.message.rfind('\'') - opening.size());
        if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return names;
}

}  // namespace

ExpressionAnswer explain_expression(const std::string& text, const Dialect& dialect) {
    ExpressionAnswer answer;
    Unit unit = parse(text, {}, dialect);
    answer.assumed = find_undeclared(unit);
    if (!answer.assumed.empty()) {
        const Unit with_ints = parse(text, answer.assumed, dialect);
        if (with_ints.first_error() == nullptr) unit = with_ints;
    }
    unit.require_no_errors();
    std::vector<Cursor> statements = unit.find("cutaway_typed")->children().back().children();
    std::erase_if(statements, [](const Cursor& statement) { return statement.kind() == CXCursor_NullStmt; });
    if (statements.empty() || !statements.back().is_expression()) {
        refuse_at(text, text.size(), tr("expected an expression, such as '-1 < 0U' or 'int i = 1; i++ + i'"));
    }

    const u64 word = dialect.is_32_bit ? 4 : 8;
    const Node tree = read_expression(unit, statements.back(), word);
    const Node& root = tree.without_implicit_casts();
    answer.expression = unit.text_of(tree.cursor);
    answer.parenthesised = write_expression(unit, root, Parentheses::Everywhere);
    answer.type = root.shape.name();
    answer.operators = rank_operators(unit, root);
    try {
        Evaluator evaluator(unit, word, answer);
        Known value;
        for (const Cursor& statement : statements) {
            answer.steps.clear();
            value = evaluator.execute(statement);
        }
        if (value && root.shape.is_scalar()) {
            answer.value = value_text(*value, root.shape);
            answer.bits = hex_pattern(to_bits(*value, root.shape), 8 * root.shape.size);
        }
    } catch (const Undefined& undefined) {
        answer.undefined = undefined.reason;
    }
    return answer;
}

}  // namespace cutaway::explain
