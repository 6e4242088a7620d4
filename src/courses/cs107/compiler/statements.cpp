#include <algorithm>
#include <array>

#include "base/bits.h"
#include "base/messages.h"
#include "base/text.h"
#include "courses/cs107/compiler/translator.h"

namespace cutaway::cs107 {
namespace {

using Kind = Shape::Kind;

constexpr unsigned deepest_statement = 1000;

// In the order of the source, and without those of an inner switch.
void find_cases(const Cursor& statement, std::vector<Cursor>& cases) {
    if (statement.kind() == CXCursor_CaseStmt || statement.kind() == CXCursor_DefaultStmt) cases.push_back(statement);
    if (statement.kind() == CXCursor_SwitchStmt || statement.is_expression() || statement.kind() == CXCursor_DeclStmt)
        return;
    for (const Cursor& child : statement.children()) {
        find_cases(child, cases);
    }
}

// libclang leaves out the empty ones of a for's three clauses, so the text must tell which those are.
std::array<bool, 3> find_clauses(const Cursor& loop) {
    std::array<bool, 3> is_present{};
    size_t clause = 0;
    int depth = 0;
    for (const explain::Token& token : loop.tokens()) {
        if ((token.text == ")" || token.text == "}") && --depth == 0) break;
        if (depth == 1 && token.text == ";") {
            clause++;
        } else if (depth > 0 && clause < is_present.size()) {
            is_present[clause] = true;
        }
        if (token.text == "(" || token.text == "{") depth++;
    }
    return is_present;
}

std::string describe_statement(const Cursor& statement) {
    switch (statement.kind()) {
    case CXCursor_CXXForRangeStmt: return tr("range-based for loops");
    case CXCursor_CXXTryStmt: return tr("exceptions");
    case CXCursor_GCCAsmStmt: return tr("inline assembly");
    case CXCursor_IndirectGotoStmt: return tr("computed gotos");
    default: return tr("this kind of statement");
    }
}

}  // namespace

// The room for temporaries is known only at the end, so a function that has any is translated again.
std::vector<AssemblyLine> translate_function(Module& module, const Job& job, std::vector<Cell>& cells) {
    Translator first(module, job);
    std::vector<AssemblyLine> lines = first.translate(0, cells);
    if (first.temporary_bytes() == 0) return lines;
    cells.clear();
    return Translator(module, job).translate(first.temporary_bytes(), cells);
}

std::vector<AssemblyLine> Translator::translate(u64 temporary_bytes, std::vector<Cell>& cells) {
    std::vector<Cursor> parts = job_.definition ? job_.definition->children() : std::vector<Cursor>();
    std::optional<Cursor> body;
    if (!parts.empty() && parts.back().kind() == CXCursor_CXXTryStmt) module_.lacks(parts.back(), tr("exceptions"));
    if (!parts.empty() && parts.back().kind() == CXCursor_CompoundStmt) body = parts.back();
    place_parameters(cells);
    if (body) place_locals(*body, 0, cells);
    locals_size_ = frame_used_;

    note_line(job_.definition ? *job_.definition : job_.owner->type.declaration());
    code_.push(align_up(locals_size_ + temporary_bytes, word_size));
    if (job_.role == Job::Role::Constructor) construct_parts(parts);
    if (job_.role == Job::Role::Destructor) set_vtable(this_as(job_.owner->type), *job_.owner);
    if (job_.label == "main") {
        for (const Module::LivelyGlobal& global : std::vector(module_.lively_globals())) {
            note_line(global.definition);
            if (!global.is_initialised) declare(global.definition, global.place);
            if (global.is_initialised)
                living_.push_back({global.place, Shape::of(global.definition.type(), word_size)});
        }
    }
    if (body) {
        for (const Cursor& child : body->children()) {
            statement(child);
        }
        note_line(*body, code_.is_reachable() ? body->last_line() : 0);
    }
    if (code_.is_reachable()) {
        code_.live = 0;
        destroy_living(0);
        if (job_.role == Job::Role::Destructor) destroy_parts();
        if (job_.label == "main") code_.set_result(Value::constant(0));
        code_.leave();
    }
    return code_.finish();
}

// Each argument takes a whole number of words.
void Translator::place_parameters(std::vector<Cell>& cells) {
    i32 offset = word_size;
    const auto add_pointer = [&](const std::string& name) {
        cells.push_back({name, offset, word_size, Cell::Kind::Pointer});
        offset += word_size;
        return Value::in_frame(cells.back().offset);
    };
    if (job_.definition) {
        result_ = Shape::of(job_.definition->type().result(), word_size);
        module_.require_supported(result_, *job_.definition);
    }
    if (result_.is(Kind::Record)) result_address_ = add_pointer(tr("(result's address)"));
    if (job_.owner != nullptr) this_ = add_pointer("this");
    for (const Cursor& parameter : job_.definition ? job_.definition->arguments() : std::vector<Cursor>()) {
        const Shape shape = Shape::of_variable(parameter, word_size);
        module_.require_supported(shape, parameter);
        variables_[parameter] = Value::in_frame(offset);
        module_.add_cells(parameter.name(), shape, offset, cells);
        offset += static_cast<i32>(align_up(shape.size, word_size));
    }
}

Value Translator::reserve(const Shape& shape) {
    frame_used_ = align_up(frame_used_ + shape.size, std::min<u64>(shape.align, word_size));
    return Value::in_frame(-static_cast<i64>(frame_used_));
}

void Translator::place_locals(const Cursor& statement, unsigned depth, std::vector<Cell>& cells) {
    if (depth > deepest_statement)
        module_.lacks(statement, tr("statements nested more than {} deep", deepest_statement));
    for (const Cursor& child : statement.children()) {
        if (child.kind() == CXCursor_VarDecl && !child.has_static_storage()) {
            const Shape shape = Shape::of_variable(child, word_size);
            module_.require_supported(shape, child);
            variables_[child] = reserve(shape);
            if (frame_used_ > largest_segment)
                module_.lacks(child, tr("room for more than {}", format_size(largest_segment)));
            module_.add_cells(child.name(), shape, variables_[child].offset, cells);
        } else if (!child.is_expression() && statement.kind() != CXCursor_DeclStmt) {
            place_locals(child, depth + 1, cells);
        }
    }
}

// Nothing is carried over in a register from one statement to the next.
void Translator::note_line(const Cursor& where, u32 line) {
    code_.live = 0;
    if (!module_.unit().is_own(where) || !code_.is_reachable()) return;
    if (line == 0) line = where.position().line;
    code_.comment(line, fmt::format("{}: {}", line, module_.source_line(line)));
}

void Translator::statement(const Cursor& cursor) {
    const CXCursorKind kind = cursor.kind();
    if (kind == CXCursor_LabelStmt) code_.bind(named_label(cursor.name()));
    if (kind == CXCursor_CaseStmt || kind == CXCursor_DefaultStmt) {
        code_.bind(cases_.back().front());
        cases_.back().pop_front();
    }
    if (kind != CXCursor_CompoundStmt) note_line(cursor);
    switch (kind) {
    case CXCursor_NullStmt: break;
    case CXCursor_CompoundStmt: scope(cursor.children()); break;
    case CXCursor_LabelStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt: statement(cursor.children().back()); break;
    case CXCursor_IfStmt: if_statement(cursor); break;
    case CXCursor_WhileStmt: loop(cursor, cursor.children().front(), std::nullopt, cursor.children().back()); break;
    case CXCursor_DoStmt: do_statement(cursor); break;
    case CXCursor_ForStmt: for_statement(cursor); break;
    case CXCursor_SwitchStmt: switch_statement(cursor); break;
    case CXCursor_ReturnStmt: return_statement(cursor); break;
    case CXCursor_DeclStmt:
        for (const Cursor& declared : cursor.children()) {
            if (variables_.contains(declared)) declare(declared, variables_.at(declared));
        }
        break;
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt: {
        const Exit exit = kind == CXCursor_BreakStmt ? breaks_.back() : continues_.back();
        destroy_living(exit.living);
        code_.jump(exit.label);
        break;
    }
    case CXCursor_GotoStmt:
        if (!living_.empty()) module_.lacks(cursor, tr("goto among objects with destructors"));
        code_.jump(named_label(cursor.children().at(0).name()));
        break;
    case CXCursor_UnexposedStmt:  // one with an attribute, such as [[fallthrough]]
        for (const Cursor& child : cursor.children()) {
            statement(child);
        }
        break;
    default:
        if (!cursor.is_expression()) module_.lacks(cursor, describe_statement(cursor));
        discard(module_.read(cursor));
    }
    if (code_.most_registers() >= NumberedRegisters) module_.lacks(cursor, tr("enough registers for this statement"));
}

void Translator::scope(const std::vector<Cursor>& statements) {
    const size_t survivors = living_.size();
    for (const Cursor& child : statements) {
        statement(child);
    }
    code_.live = 0;
    if (code_.is_reachable()) destroy_living(survivors);
    living_.resize(survivors);
}

void Translator::destroy_living(size_t survivors) {
    for (size_t i = living_.size(); i-- > survivors;) {
        destroy(living_[i]);
    }
}

void Translator::declare(const Cursor& variable, const Value& place) {
    const Object object = {place, Shape::of_variable(variable, word_size)};
    code_.live = 0;
    if (const std::optional<Cursor> initialiser = variable.initialiser())
        initialise(object, module_.read(*initialiser));
    if (module_.needs_destruction(object.shape)) living_.push_back(object);
}

Label Translator::named_label(const std::string& name) {
    if (!named_labels_.contains(name)) named_labels_[name] = code_.new_label();
    return named_labels_[name];
}

Node Translator::condition(const Cursor& cursor) {
    if (!cursor.is_expression()) module_.lacks(cursor, tr("declarations inside a condition"));
    return module_.read(cursor);
}

void Translator::if_statement(const Cursor& cursor) {
    const std::vector<Cursor> parts = cursor.children();
    const Node test = condition(parts[0]);
    if (module_.is_cpp && test.shape.type.kind() != CXType_Bool)
        module_.lacks(cursor, tr("statements inside a condition"));
    const Label otherwise = code_.new_label();
    branch(test, false, otherwise);
    scope({parts[1]});
    if (parts.size() == 2) return code_.bind(otherwise);
    const Label end = code_.new_label();
    const bool joins = code_.is_reachable();
    code_.jump(end);
    code_.bind(otherwise);
    scope({parts[2]});
    if (joins) code_.bind(end);
}

void Translator::loop(const Cursor& cursor, const std::optional<Cursor>& test, const std::optional<Cursor>& step,
                      const Cursor& body) {
    const Label start = code_.new_label();
    breaks_.push_back({code_.new_label(), living_.size()});
    continues_.push_back({code_.new_label(), living_.size()});
    code_.bind(start);
    note_line(cursor);
    if (test) branch(condition(*test), false, breaks_.back().label);
    scope({body});
    code_.bind(continues_.back().label);
    note_line(cursor);
    if (step) discard(module_.read(*step));
    code_.jump(start);
    code_.bind(breaks_.back().label);
    breaks_.pop_back();
    continues_.pop_back();
}

void Translator::do_statement(const Cursor& cursor) {
    const std::vector<Cursor> parts = cursor.children();
    const Label start = code_.new_label();
    breaks_.push_back({code_.new_label(), living_.size()});
    continues_.push_back({code_.new_label(), living_.size()});
    code_.bind(start);
    scope({parts[0]});
    code_.bind(continues_.back().label);
    note_line(parts[1]);
    branch(condition(parts[1]), true, start);
    code_.bind(breaks_.back().label);
    breaks_.pop_back();
    continues_.pop_back();
}

void Translator::for_statement(const Cursor& cursor) {
    const std::vector<Cursor> parts = cursor.children();
    const bool has_all = parts.size() == 4;
    const std::array<bool, 3> is_present =
        has_all || parts.size() == 1 ? std::array{has_all, has_all, has_all} : find_clauses(cursor);
    if (std::ranges::count(is_present, true) + 1 != std::ssize(parts))
        module_.lacks(cursor, tr("this kind of for loop"));
    std::array<std::optional<Cursor>, 3> clauses;
    for (size_t i = 0, next = 0; i < clauses.size(); i++) {
        if (is_present[i]) clauses[i] = parts[next++];
    }
    const size_t survivors = living_.size();
    if (clauses[0]) statement(*clauses[0]);
    loop(cursor, clauses[1], clauses[2], parts.back());
    code_.live = 0;
    destroy_living(survivors);
    living_.resize(survivors);
}

// The value is compared with each case in turn.
void Translator::switch_statement(const Cursor& cursor) {
    const std::vector<Cursor> parts = cursor.children();
    const std::string chosen = code_.operand(value(condition(parts.front())));
    if (parts.size() != 2) module_.lacks(cursor, tr("statements inside a condition"));
    std::vector<Cursor> cases;
    find_cases(parts.back(), cases);
    breaks_.push_back({code_.new_label(), living_.size()});
    Label otherwise = breaks_.back().label;
    std::deque<Label> labels;
    for (const Cursor& one : cases) {
        labels.push_back(code_.new_label());
        const std::vector<Cursor> case_parts = one.children();
        if (case_parts.size() > 2) module_.lacks(one, tr("case ranges"));
        if (one.kind() == CXCursor_DefaultStmt) {
            otherwise = labels.back();
        } else {
            code_.branch(
                fmt::format("BEQ {}, {}", chosen, Value::constant(case_parts[0].integer_value().value()).text()),
                labels.back());
        }
    }
    code_.jump(otherwise);
    cases_.push_back(labels);
    scope({parts.back()});
    cases_.pop_back();
    code_.bind(breaks_.back().label);
    breaks_.pop_back();
}

void Translator::return_statement(const Cursor& cursor) {
    std::optional<Value> result;
    for (const Cursor& child : cursor.children()) {
        const Node node = module_.read(child);
        if (result_.is(Kind::Void)) {
            discard(node);
        } else if (result_.is(Kind::Record)) {
            result = code_.load(0, result_address_, word_size);
            initialise({*result, result_}, node);
        } else if (result_.is_reference) {
            result = place(node);
        } else if (node.kind == CXCursor_InitListExpr && node.children.empty()) {
            result = Value::constant(0);
        } else {
            result = value(node);
        }
    }
    destroy_living(0);
    if (job_.role == Job::Role::Destructor) destroy_parts();
    if (result) code_.set_result(*result);
    code_.leave();
}

}  // namespace cutaway::cs107
