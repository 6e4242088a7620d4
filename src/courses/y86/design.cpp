#include "courses/y86/design.h"

#include <algorithm>
#include <cstdlib>

#include "accelerator/accelerator.h"
#include "base/embedded.h"
#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/text.h"

namespace cutaway {
std::span<const EmbeddedFile> standard_hcl_files();
}

namespace cutaway::y86 {
namespace {

using Kind = Expression::Kind;

// A file is for the datapath that it lacks the fewest signals of.
Datapath choose_datapath(const HclFile& file) {
    if (file.asks_for_seq_plus) return Datapath::SeqPlus;
    const auto missing = [&file](Datapath datapath) {
        return std::ranges::count_if(sockets_of(datapath),
                                     [&file](const Socket& socket) { return !file.find_definition(socket.name); });
    };
    if (file.find_definition("f_pc") || file.find_definition("F_stall")) return Datapath::Pipe;
    return std::ranges::min({Datapath::Seq, Datapath::SeqPlus, Datapath::Pipe}, {}, missing);
}

// Replaces each name with the wire or constant that its declaration's C text stands for.
struct Binder {
    const HclFile& file;
    std::map<std::string, size_t> variables;
    std::map<std::string, i64> constants = hcl_constants();

    void bind(Expression& expression) const {
        for (Expression& operand : expression.operands) {
            bind(operand);
        }
        if (expression.kind != Kind::Name) return;
        const Declaration& declaration = file.declarations[expression.value];
        const std::string& text = declaration.variable;
        expression.kind = variables.contains(text) ? Kind::Wire : Kind::Constant;
        if (variables.contains(text)) {
            expression.value = variables.at(text);
        } else if (constants.contains(text)) {
            expression.value = constants.at(text);
        } else {
            char* end = nullptr;
            expression.value = std::strtoll(text.c_str(), &end, 0);
            if (text.empty() || *end != '\0') {
                file.refuse(declaration.variable_span,
                            tr("expected a variable of this processor, a constant such as I_NOP, or a number"));
            }
        }
    }
};

i64 value_of(const Expression& expression, const Wires& wires);

std::optional<size_t> first_true_arm(const Expression& cases, const Wires& wires) {
    for (size_t arm = 0; 2 * arm < cases.operands.size(); arm++) {
        if (value_of(cases.operands[2 * arm], wires) != 0) return arm;
    }
    return std::nullopt;
}

// The meaning of HCL. The compiler must agree with this.
i64 value_of(const Expression& expression, const Wires& wires) {
    const std::vector<Expression>& operands = expression.operands;
    const auto operand = [&](size_t index) { return value_of(operands[index], wires); };
    const auto holds = [&](const Expression& part) { return value_of(part, wires) != 0; };
    switch (expression.kind) {
    case Kind::Constant: return expression.value;
    case Kind::Wire: return wires.at(expression.value);
    case Kind::Not: return operand(0) == 0;
    case Kind::And: return std::ranges::all_of(operands, holds);
    case Kind::Or: return std::ranges::any_of(operands, holds);
    case Kind::Equal: return operand(0) == operand(1);
    case Kind::NotEqual: return operand(0) != operand(1);
    case Kind::Less: return operand(0) < operand(1);
    case Kind::LessOrEqual: return operand(0) <= operand(1);
    case Kind::Greater: return operand(0) > operand(1);
    case Kind::GreaterOrEqual: return operand(0) >= operand(1);
    case Kind::In: {
        const i64 wanted = operand(0);
        return std::any_of(operands.begin() + 1, operands.end(),
                           [&](const Expression& member) { return value_of(member, wires) == wanted; });
    }
    case Kind::Cases: {
        const std::optional<size_t> arm = first_true_arm(expression, wires);
        return arm ? operand(2 * *arm + 1) : 0;
    }
    case Kind::Name: break;
    }
    bug("an HCL name was not bound");
}

Choice explain(const Signal& signal, i64 value, const Wires& wires) {
    const Expression& expression = signal.expression;
    Choice choice{signal.socket.name, value, std::nullopt, expression.span, expression.span};
    if (expression.kind == Kind::Cases) choice.arm = first_true_arm(expression, wires);
    if (expression.kind == Kind::Or) {
        const auto holds = [&wires](const Expression& term) { return value_of(term, wires) != 0; };
        const auto term = std::ranges::find_if(expression.operands, holds);
        if (term != expression.operands.end()) choice.source = term->span;
    }
    if (choice.arm) {
        choice.source = expression.operands[2 * *choice.arm + 1].span;
        choice.reason = {expression.operands[2 * *choice.arm].span.begin, choice.source.end};
    }
    return choice;
}

}  // namespace

Design::Design(std::string_view source, const std::string& name)
    : file_(parse_hcl(source, name)), datapath_(choose_datapath(file_)) {
    const Binder binder{file_, variables_of(datapath_)};
    std::vector<std::string> missing;
    for (const Socket& socket : sockets_of(datapath_)) {
        if (const Definition* definition = file_.find_definition(socket.name)) {
            signals_.push_back({socket, definition->expression});
            binder.bind(signals_.back().expression);
        } else {
            missing.push_back(socket.name);
        }
    }
    if (!missing.empty()) {
        const size_t end = file_.source.find_last_not_of(" \t\n") + 1;
        file_.refuse({end, end}, tr("the file ends without a definition of {}", fmt::join(missing, ", ")));
    }
    for (const Declaration& declaration : file_.declarations) {
        const auto variable = binder.variables.find(declaration.variable);
        if (variable != binder.variables.end()) declared_wires_.push_back({declaration.name, variable->second});
    }
#ifdef CUTAWAY_ACCELERATOR
    std::array<std::vector<logic::Assignment>, step_count> steps;
    for (const auto& [socket, expression] : signals_) {
        steps[static_cast<size_t>(socket.step)].push_back({expression, socket.wire, socket.is_narrow});
    }
    std::ranges::transform(steps, compiled_.begin(), compile_logic);
#endif
}

std::shared_ptr<const Design> Design::load(const std::string& name) {
    for (const EmbeddedFile& file : standard_hcl_files()) {
        const std::string file_name(file.name);
        const std::string wanted = name == "pipe-"  ? "pipe-minus.hcl"
                                   : name == "seq+" ? "seq-plus.hcl"
                                                    : name + "-std.hcl";
        if (file_name == wanted) return std::make_shared<Design>(file.content, file_name);
    }
    if (!name.ends_with(".hcl") && !std::filesystem::exists(name)) {
        throw Error(tr("there is no processor '{}'; expected seq, seq+, pipe-, pipe or an HCL file", printable(name)));
    }
    return std::make_shared<Design>(read_file(name, largest_hcl_file), name);
}

void Design::interpret(Step step, Wires& wires, Explanation* explanation) const {
    for (const Signal& signal : signals_) {
        if (signal.socket.step != step) continue;
        i64 value = value_of(signal.expression, wires);
        if (signal.socket.is_narrow) value = static_cast<u8>(value);
        if (explanation != nullptr) explanation->push_back(explain(signal, value, wires));
        wires.set(signal.socket.wire, value);
    }
}

}  // namespace cutaway::y86
