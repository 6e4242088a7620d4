// gcc folds a[4] into one fixed address, which looks like a fair use of whatever lies after `a`. Only the source can
// tell the two apart.
#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"
#include "lenses/check/explain/expressions.h"
#include "lenses/check/instrument/analyses.h"
#include "lenses/check/rules/rules.h"

namespace cutaway::check {
namespace {

struct Placed {
    const Variable* variable = nullptr;
    i64 place = 0;
    u32 local = 0;  // its number, unless it is a global
};

// A number, or by its look a macro.
bool is_constant(std::string_view word) {
    const auto fits = [](u8 letter) { return std::isupper(letter) != 0 || std::isdigit(letter) != 0 || letter == '_'; };
    return !word.empty() && std::ranges::all_of(word, fits);
}

class OverrunSearch {
public:
    OverrunSearch(CodeMap& code, const Function& function, const FixedAccess& access, SourcePlace source)
        : code_(code), function_(function), access_(access), source_(std::move(source)) {}

    std::optional<PointerSource> run() const {
        const std::optional<Placed> array = access_.is_global && is_inlined_copy() ? copys_target() : indexed_array();
        if (!array || names_other_owner(*array)) return std::nullopt;
        const u32 number = access_.is_global ? number_global(code_, function_, *array->variable) : array->local;
        if (number == 0) return std::nullopt;
        return PointerSource{PointerSource::Use::Access, access_.is_global, number};
    }

private:
    std::string_view expression() const { return expression_at(source_.text, source_.column); }

    // gcc turns a short copy into a few stores.
    bool is_inlined_copy() const {
        constexpr std::array copiers = {"strcpy", "strncpy", "sprintf", "memcpy", "memset"};
        return access_.writes && std::ranges::count(copiers, expression().substr(0, expression().find('('))) != 0;
    }

    std::optional<Placed> copys_target() const {
        constexpr u64 longest_copy = 256;
        const std::string_view arguments = expression().substr(expression().find('(') + 1);
        const std::optional<Placed> target = find(trim(arguments.substr(0, arguments.find(','))));
        const bool is_array = target && target->variable->type->kind == DataType::Kind::Array;
        return is_array && static_cast<u64>(access_.place - target->place) < longest_copy ? target : std::nullopt;
    }

    std::optional<Placed> indexed_array() const {
        for (const std::string_view use : accesses_from(source_.text, statement_around(source_.text, source_.column))) {
            const size_t bracket = use.find('[');
            if (bracket == std::string_view::npos || !use.ends_with(']')) continue;
            const std::string_view index = trim(use.substr(bracket + 1, use.size() - bracket - 2));
            const std::optional<Placed> array = is_constant(index) ? find(use.substr(0, bracket)) : std::nullopt;
            if (array && is_overrun(*array, use, index)) return array;
        }
        return std::nullopt;
    }

    // Globals whose names clash are told apart by the address, in is_overrun().
    std::optional<Placed> find(std::string_view name) const {
        std::optional<Placed> found;
        for (const u32 number : function_.locals) {
            const LocalVariable& local = code_.local(number);
            if (local.variable->name == name && local.variable->is_in_scope(access_.instruction)) {
                found = {local.variable, local.offset, number};
            }
        }
        if (found || !access_.is_global) return access_.is_global ? std::nullopt : found;
        for (const Variable& global : function_.binary->variables().globals()) {
            if (global.name != name || static_cast<i64>(global.address->value) > access_.place) continue;
            found = {&global, static_cast<i64>(global.address->value)};
        }
        return found;
    }

    bool is_overrun(const Placed& array, std::string_view use, std::string_view index) const {
        const DataType& type = *array.variable->type;
        const bool is_declaration = array.variable->line == source_.line;
        const std::string_view line = source_.text;
        const std::string_view before = trim(line.substr(0, use.begin() - line.begin()));
        if (type.kind != DataType::Kind::Array || type.size == 0 || is_declaration || before.ends_with('&'))
            return false;
        const u64 offset = access_.place - array.place;
        u64 number = 0;
        if (std::from_chars(index.begin(), index.end(), number).ptr == index.end()) {
            return number >= type.count && offset == number * type.target->size;
        }
        // A macro's value is not known, so the instruction must be the one for this very expression.
        const bool is_subscript = source_.text[source_.column - 1] == '[';
        return offset == type.size && access_.writes != is_subscript && expression().data() == use.data();
    }

    bool names_other_owner(const Placed& array) const {
        if (access_.is_global) {
            const Variable* owner = function_.binary->variables().global_at(LinkAddr(access_.place));
            return owner != nullptr && owner != array.variable && has_word(source_.text, owner->name);
        }
        return std::ranges::any_of(function_.locals, [&](u32 number) {
            const LocalVariable& local = code_.local(number);
            const u64 size = local.has_variable_length ? sizeof(u64) : local.variable->type->size;
            return static_cast<u64>(access_.place - local.offset) < size &&
                   has_word(source_.text, local.variable->name);
        });
    }

    CodeMap& code_;
    const Function& function_;
    const FixedAccess& access_;
    SourcePlace source_;
};

}  // namespace

std::optional<PointerSource> array_overrun_by(CodeMap& code, const Function& function, const FixedAccess& access) {
    const std::optional<SourceLine> line = function.binary->users_line_at(access.instruction);
    if (!line) return std::nullopt;
    SourcePlace source = code.inspector().show(*line);
    if (source.column == 0 || source.column > source.text.size()) return std::nullopt;
    return OverrunSearch(code, function, access, std::move(source)).run();
}

}  // namespace cutaway::check
