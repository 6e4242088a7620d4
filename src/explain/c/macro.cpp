// The compiler says which macros are defined and what the end result is. It cannot show the steps, so those are
// made here, by the standard's rules: expand the arguments, substitute, and scan again without the macro itself.
#include "explain/c/macro.h"

#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "explain/c/macro_hazards.h"
#include "explain/page.h"
#include "explain/toolchain.h"

namespace cutaway::explain {
namespace {

constexpr size_t most_steps = 500;
constexpr size_t most_tokens = 5000;
constexpr size_t deepest_arguments = 100;
constexpr const char* use_name = "cutaway_use";

// A token remembers the macros that it came from, and is never expanded by those again.
struct Traced : Token {
    std::set<std::string> origins;
};
using Text = std::vector<Traced>;

Tokens untraced(const Text& text) {
    return {text.begin(), text.end()};
}

Macro read_macro(const Cursor& definition) {
    const Tokens tokens = definition.tokens();
    Macro macro{.name = definition.name(), .text = "#define " + spell(tokens)};
    macro.is_function_like = tokens.size() > 1 && tokens[1].text == "(" && !tokens[1].follows_blank;
    size_t at = 1;
    if (macro.is_function_like) {
        for (at = 2; tokens.at(at).text != ")"; at++) {
            macro.is_variadic = tokens[at].text == "...";
            if (tokens[at].is_word) macro.parameters.push_back(tokens[at].text);
            if (macro.is_variadic && !tokens[at - 1].is_word) macro.parameters.emplace_back("__VA_ARGS__");
        }
        at++;
    }
    macro.body.assign(tokens.begin() + static_cast<i64>(at), tokens.end());
    return macro;
}

Traced stringised(const Text& argument) {
    Tokens tokens = untraced(argument);
    for (Token& token : tokens) {
        if (!token.text.ends_with('"') && !token.text.ends_with('\'')) continue;
        replace_all(token.text, "\\", "\\\\");
        replace_all(token.text, "\"", "\\\"");
    }
    return {{'"' + spell(tokens) + '"'}};
}

// Keeps apart two tokens that would otherwise be read as one, such as - and -.
std::string spell_apart(Tokens tokens) {
    for (size_t i = 1; i < tokens.size(); i++) {
        const char last = tokens[i - 1].text.back();
        const char first = tokens[i].text.front();
        const bool would_double = last == first && std::string_view("+-&|<>/=#").find(last) != std::string_view::npos;
        if (would_double || (is_word_character(last) && is_word_character(first))) tokens[i].follows_blank = true;
    }
    return spell(tokens);
}

class Expander {
public:
    Expander(const Unit& unit, MacroAnswer& answer) : answer_(answer) {
        for (const Cursor& cursor : unit.top_level()) {
            if (cursor.kind() != CXCursor_MacroDefinition || !cursor.is_in_main_file()) continue;
            definitions_.insert_or_assign(cursor.name(), cursor);
        }
    }

    Tokens expand_use() {
        const Tokens use = read_macro(definitions_.at(use_name)).body;
        Text text = transformed(use, [](const Token& token) { return Traced{token}; });
        expand(text, {});
        return untraced(text);
    }

private:
    // What stands around an argument while it is expanded.
    struct Surroundings {
        Tokens before;
        Tokens after;
        size_t depth = 0;
    };

    // Each argument is text[starts[i]] up to the comma or parenthesis before starts[i + 1].
    static std::optional<std::vector<size_t>> find_arguments(const Macro& macro, const Text& text, size_t name) {
        if (name + 1 == text.size() || text[name + 1].text != "(") return std::nullopt;
        std::vector<size_t> starts = {name + 2};
        int depth = 0;
        for (size_t at = name + 2; at < text.size(); at++) {
            const bool takes_the_rest = macro.is_variadic && starts.size() == macro.parameters.size();
            if (text[at].text == "(") depth++;
            if (text[at].text == ")") depth--;
            if (depth < 0 || (depth == 0 && text[at].text == "," && !takes_the_rest)) starts.push_back(at + 1);
            if (depth < 0) return starts;
        }
        return std::nullopt;
    }

    static Text slice(const Text& text, size_t start, size_t end) {
        return {text.begin() + static_cast<i64>(start), text.begin() + static_cast<i64>(end)};
    }

    static Tokens joined(Tokens first, const Tokens& second) {
        extend(first, second);
        return first;
    }

    void expand(Text& text, const Surroundings& around) {
        if (around.depth > deepest_arguments) throw Error(tr("macros are nested more than {} deep", deepest_arguments));
        for (size_t at = 0; at < text.size();) {
            const auto found = definitions_.find(text[at].text);
            const bool may_expand = found != definitions_.end() && !text[at].origins.contains(text[at].text);
            if (!may_expand || !replace(read_macro(found->second), text, at, around)) at++;
        }
    }

    bool replace(const Macro& macro, Text& text, size_t at, const Surroundings& around) {
        std::vector<size_t> starts = {at + 1};
        if (macro.is_function_like) {
            const auto found = find_arguments(macro, text, at);
            if (!found) return false;
            starts = *found;
        }
        const size_t end = starts.back();
        std::vector<Text> written(macro.parameters.size());
        for (size_t i = 0; i < std::min(written.size(), starts.size() - 1); i++) {
            written[i] = slice(text, starts[i], starts[i + 1] - 1);
        }
        const std::vector<Text> expanded = expand_arguments(macro, text, starts, written, around);
        note_use(macro, expanded, at > 0 ? text[at - 1].text : "", end < text.size() ? text[end].text : "");

        std::set<std::string> origins = text[at].origins;
        std::erase_if(origins, [&](const std::string& name) { return !text[end - 1].origins.contains(name); });
        origins.insert(macro.name);
        Text replacement = substitute(macro, written, expanded);
        for (Traced& token : replacement) {
            token.origins.insert(origins.begin(), origins.end());
        }
        if (!replacement.empty()) replacement[0].follows_blank = text[at].follows_blank;
        const auto gap = text.erase(text.begin() + static_cast<i64>(at), text.begin() + static_cast<i64>(end));
        text.insert(gap, replacement.begin(), replacement.end());
        if (answer_.steps.size() == most_steps || text.size() > most_tokens) {
            throw Error(tr("the expansion has more than {} steps or {} tokens", most_steps, most_tokens));
        }
        answer_.steps.push_back({macro.name, spell_apart(joined(joined(around.before, untraced(text)), around.after))});
        return true;
    }

    std::vector<Text> expand_arguments(const Macro& macro, const Text& text, const std::vector<size_t>& starts,
                                       std::vector<Text> arguments, const Surroundings& around) {
        Tokens before = joined(around.before, untraced(slice(text, 0, starts[0])));
        for (size_t i = 0; i < std::min(arguments.size(), starts.size() - 1); i++) {
            bool is_needed = false;
            for (size_t place = 0; place < macro.body.size(); place++) {
                is_needed = is_needed || (macro.parameter_at(place) == i && !macro.is_taken_literally(place));
            }
            const Tokens rest = untraced(slice(text, starts[i + 1] - 1, text.size()));
            if (is_needed) expand(arguments[i], {before, joined(rest, around.after), around.depth + 1});
            before = joined(joined(before, untraced(arguments[i])), {rest[0]});
        }
        return arguments;
    }

    static Text substitute(const Macro& macro, const std::vector<Text>& written, const std::vector<Text>& expanded) {
        Text result;
        bool can_paste = false;  // not after an empty argument
        for (size_t i = 0; i < macro.body.size(); i++) {
            if (macro.body[i].text == "##") continue;
            const bool pastes = i > 0 && macro.body[i - 1].text == "##";
            const bool follows_blank = macro.body[i].follows_blank && !pastes;
            Text piece = {{macro.body[i]}};
            if (macro.is_function_like && macro.body[i].text == "#") {
                piece = {stringised(written.at(macro.parameter_at(++i).value()))};
            } else if (const auto parameter = macro.parameter_at(i)) {
                piece = (macro.is_taken_literally(i) ? written : expanded)[*parameter];
            }
            const bool is_empty = piece.empty();
            if (!is_empty) piece[0].follows_blank = follows_blank;
            if (pastes && can_paste && result.back().text == ",") {
                if (is_empty) result.pop_back();  // gcc's way with ", ## __VA_ARGS__"
            } else if (pastes && can_paste && !is_empty) {
                result.back().text += piece[0].text;
                result.back().origins.clear();
                piece.erase(piece.begin());
            }
            extend(result, piece);
            can_paste = (!is_empty || (pastes && can_paste)) && !result.empty();
            if (result.size() > most_tokens) break;
        }
        return result;
    }

    void note_use(const Macro& macro, const std::vector<Text>& arguments, const std::string& before,
                  const std::string& after) {
        if (std::ranges::count(answer_.definitions, macro.text) == 0) answer_.definitions.push_back(macro.text);
        for (const MacroHazard& hazard : find_hazards(macro, {transformed(arguments, untraced), before, after})) {
            if (std::ranges::count(answer_.hazards, hazard.message, &MacroHazard::message) == 0) {
                answer_.hazards.push_back(hazard);
            }
        }
    }

    MacroAnswer& answer_;
    std::map<std::string, Cursor> definitions_;
};

std::string preprocess(const MacroQuestion& question, const Row& options, const std::string& last_lines) {
    Row command = compiler_command(question.dialect);
    extend(command, options);
    if (!question.path.empty()) command.insert(command.end(), {"-include", question.path});
    command.insert(command.end(), {"-w", "-x", question.dialect.is_cpp ? "c++" : "c", "-"});
    return run_tool(command, question.definitions + "\n" + last_lines);
}

}  // namespace

MacroAnswer explain_macro(const MacroQuestion& question) {
    if (!question.path.empty()) read_source(question.path);  // refuses a missing file in our own words
    std::string use = question.use;
    std::ranges::replace(use, '\n', ' ');
    std::ranges::replace(use, '\r', ' ');
    MacroAnswer answer{.use = use};
    const Unit unit = Unit::around(fmt::format("{}#define {} ", preprocess(question, {"-E", "-dM"}, ""), use_name), use,
                                   "", {.is_cpp = question.dialect.is_cpp, .flags = {"-w", "-undef"}});
    if (!unit.find(use_name)) unit.require_no_errors();
    answer.result = spell_apart(Expander(unit, answer).expand_use());

    const std::string marker = fmt::format("\"{}\"", use_name);
    const std::string output = preprocess(question, {"-E", "-P"}, fmt::format("#line 1\n{} {}\n", marker, use));
    const size_t start = output.rfind(marker);
    const std::string own(start == std::string::npos ? ""
                                                     : trim(std::string_view(output).substr(start + marker.size())));
    if (without_white_space(own) != without_white_space(answer.result)) {
        answer.result = own;  // it has something built in, such as __LINE__
        std::ranges::replace(answer.result, '\n', ' ');
        answer.steps.push_back({tr("(built in)"), answer.result});
    }
    return answer;
}

}  // namespace cutaway::explain
