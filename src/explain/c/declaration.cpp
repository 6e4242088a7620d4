#include "explain/c/declaration.h"

#include <functional>

#include "base/lists.h"
#include "base/messages.h"
#include "explain/c/clang.h"
#include "explain/page.h"

namespace cutaway::explain {
namespace {

constexpr const char* nameless = "cutaway_nameless";

// The same reading is given twice: in the reader's language, and in cdecl's own words.
enum class Wording { Translated, English };

std::string in_words(const Type& type, Wording wording);

template <typename... Arguments>
std::string phrase(Wording wording, const char* message, const Arguments&... arguments) {
    return wording == Wording::English ? fmt::format(fmt::runtime(message), arguments...) : tr(message, arguments...);
}

std::string qualifiers_of(const Type& type) {
    return std::string(type.is_const() ? "const " : "") + (type.is_volatile() ? "volatile " : "") +
           (type.is_restrict() ? "restrict " : "");
}

std::string list_parameters(const Type& function, const std::function<std::string(const Type&)>& describe) {
    if (function.kind() == CXType_FunctionNoProto) return "()";
    Row parameters = transformed(function.parameters(), describe);
    if (function.is_variadic()) parameters.emplace_back("...");
    return "(" + (parameters.empty() ? "void" : join(parameters, ", ")) + ")";
}

// Each step peels one layer off the type, and writes that layer's mark next to what has been read.
std::vector<ReadingStep> read_outwards(Type type, std::string read, Wording wording) {
    std::vector<ReadingStep> steps;
    const auto append = [&read](const std::string& mark) {
        // [] and () bind tighter than *, so a pointer that is read first needs parentheses.
        read = (read.starts_with('*') || read.starts_with('&') ? "(" + read + ")" : read) + mark;
    };
    while (true) {
        const CXTypeKind kind = type.kind();
        if (kind == CXType_Pointer) {
            read.insert(0, "*" + qualifiers_of(type));
            steps.push_back({read, qualifiers_of(type) + phrase(wording, tr_later("pointer to"))});
            type = type.pointee();
        } else if (kind == CXType_LValueReference || kind == CXType_RValueReference) {
            read.insert(0, kind == CXType_LValueReference ? "&" : "&&");
            steps.push_back({read, phrase(wording, kind == CXType_LValueReference ? tr_later("reference to")
                                                                                  : tr_later("rvalue reference to"))});
            type = type.pointee();
        } else if (kind == CXType_ConstantArray || kind == CXType_IncompleteArray || kind == CXType_VariableArray) {
            const std::string length = type.length() ? std::to_string(*type.length()) : "";
            append("[" + length + "]");
            const char* unsized =
                kind == CXType_VariableArray ? tr_later("variable length array of") : tr_later("array of");
            steps.push_back({read, phrase(wording, length.empty() ? unsized : tr_later("array {} of"), length)});
            type = type.element();
        } else if (kind == CXType_FunctionProto || kind == CXType_FunctionNoProto) {
            append(list_parameters(type, [](const Type& parameter) { return parameter.name(); }));
            const std::string list = list_parameters(type, [&](const Type& each) { return in_words(each, wording); });
            const char* function =
                kind == CXType_FunctionProto ? tr_later("function {} returning") : tr_later("function returning");
            steps.push_back({read, phrase(wording, function, list)});
            type = type.result();
        } else {
            steps.push_back({type.name() + " " + read, type.name()});
            return steps;
        }
    }
}

std::string in_words(const Type& type, Wording wording) {
    return join(transformed(read_outwards(type, "", wording), &ReadingStep::words), " ");
}

// A canonical array type carries its elements' const, so that is handed down while walking.
std::vector<Reachable> find_reachable(Type type, std::string expression) {
    std::vector<Reachable> found;
    bool is_const = false;
    for (char index = 'i'; !type.is_function() && type.kind() != CXType_Void;) {
        const std::string prefix = is_const && !type.is_const() ? "const " : "";
        const std::string name = type.is_pointer() && !prefix.empty() ? type.name() + "const" : prefix + type.name();
        is_const = is_const || type.is_const();
        found.push_back({expression, name, type.size(), is_const, !is_const && !type.is_array() && type.size()});
        if (type.is_array()) {
            expression =
                fmt::format(fmt::runtime(expression.starts_with('*') ? "({})[{}]" : "{}[{}]"), expression, index);
            index = index == 'z' ? 'a' : static_cast<char>(index + 1);
            type = type.element().canonical();
        } else if (type.is_pointer()) {
            expression.insert(0, "*");
            type = type.pointee().canonical();
            is_const = false;
        } else {
            break;
        }
    }
    return found;
}

std::string describe_indexing(Type type, const std::string& name) {
    std::string element = name;
    std::string address = name;
    for (char index = 'i'; index <= 'z' && (type.is_array() || (type.is_pointer() && index == 'i')); index++) {
        type = (type.is_array() ? type.element() : type.pointee()).canonical();
        if (!type.size()) return "";
        element += fmt::format("[{}]", index);
        address += fmt::format(" + {}*{}", *type.size(), index);
    }
    return element == name ? "" : tr("{} is at the address {}, counted in bytes.", element, address);
}

std::string storage_of(const Cursor& cursor) {
    if (cursor.storage_class() == CX_SC_Static) return "static ";
    return cursor.storage_class() == CX_SC_Extern ? "extern " : "";
}

Declarator read_declarator(const std::string& name, const Type& type, const std::string& storage, bool is_typedef) {
    Declarator declarator{name, storage + in_words(type, Wording::English),
                          storage + in_words(type, Wording::Translated), is_typedef,
                          read_outwards(type, name, Wording::Translated)};
    const Type plain = type.canonical();
    const std::string object = is_typedef || name.empty() ? "x" : name;
    declarator.reachable = find_reachable(plain, object);
    declarator.indexing = describe_indexing(plain, object);
    if (plain.is_function() || plain.is_array()) {
        const Type array = type.element().kind() == CXType_Invalid ? plain : type;
        declarator.decays_to =
            tr("pointer to") + ' ' + in_words(plain.is_array() ? array.element() : type, Wording::Translated);
    }
    return declarator;
}

std::vector<Declarator> read_declarators(const Unit& unit) {
    std::vector<Declarator> found;
    for (const Cursor& cursor : unit.top_level()) {
        if (!cursor.is_in_main_file()) continue;
        if (cursor.kind() == CXCursor_TypedefDecl) {
            found.push_back(read_declarator(cursor.name(), cursor.underlying_type(), "", true));
        } else if (cursor.name() == nameless) {
            found.push_back(read_declarator("", cursor.type().parameters().at(0), "", false));
        } else if (cursor.kind() == CXCursor_VarDecl || cursor.kind() == CXCursor_FunctionDecl) {
            found.push_back(read_declarator(cursor.name(), cursor.type(), storage_of(cursor), false));
        }
    }
    return found;
}

}  // namespace

DeclarationAnswer explain_declaration(const std::string& text, const Dialect& dialect) {
    // No function is declared beforehand, so that any name is free.
    const std::string before = std::string(common_headers) + system_types;
    Dialect plain = dialect;
    plain.flags.insert(plain.flags.begin(), {"-ffreestanding"});
    const Unit unit = Unit::around(before, text, ";", plain);
    DeclarationAnswer answer;
    if (unit.first_error() == nullptr) answer.declarators = read_declarators(unit);
    if (answer.declarators.empty()) {
        // A type without a name, as in a cast, can be read as a parameter.
        const Unit cast = Unit::around(fmt::format("{}void {}(", before, nameless), text, ");", plain);
        const std::optional<Cursor> function = cast.find(nameless);
        if (cast.first_error() != nullptr || !function || function->type().parameters().size() != 1) {
            unit.require_no_errors();
            refuse_at(text, 0, tr("expected a declaration, such as 'int (*p)[3]'"));
        }
        answer.declarators = read_declarators(cast);
    }
    answer.english = answer.declarators.back().english;
    return answer;
}

}  // namespace cutaway::explain
