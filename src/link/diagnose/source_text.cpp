#include "link/diagnose/source_text.h"

#include <cctype>
#include <ranges>

#include "base/scanning.h"
#include "base/text.h"
#include "program/source_files.h"

namespace cutaway::link {
namespace {

constexpr size_t nowhere = std::string_view::npos;

struct Token {
    std::string text;
    int line = 0;
};

// Words and signs, without comments. "operator <<" is one word. A directive is one token.
std::vector<Token> split_tokens(std::string_view text) {
    std::vector<Token> tokens;
    for (int line = 1; !text.empty();) {
        const size_t length = text.starts_with('#') ? length_through(text, '\n') : length_of_c_piece(text);
        const std::string_view piece = text.substr(0, length);
        const bool is_blank = std::isspace(u8(piece[0])) != 0 || piece.starts_with("/*") || piece.starts_with("//");
        const bool follows_operator = !tokens.empty() && tokens.back().text.starts_with("operator");
        if (follows_operator && std::string_view("+-*/%^&|~!=<>[]").find(piece) != nowhere) {
            tokens.back().text += piece;
        } else if (!is_blank) {
            tokens.push_back({std::string(piece), line});
        }
        line += std::ranges::count(piece, '\n');
        text.remove_prefix(piece.size());
    }
    return tokens;
}

// The file that an #include names, or nothing for another directive.
std::string included_by(std::string_view directive) {
    const size_t open = directive.find_first_of("\"<");
    if (open == nowhere || trim(directive.substr(1, open - 1)) != "include") return {};
    return std::string(directive.substr(open + 1, directive.find_first_of("\">", open + 1) - open - 1));
}

// The words of a directive after its '#'.
std::vector<Token> words_of(const Token& directive) {
    return split_tokens(std::string_view(directive.text).substr(1));
}

// Leaves out what stands between `#if 0` and its `#else` or `#endif`.
std::vector<Token> without_disabled_parts(const std::vector<Token>& tokens) {
    std::vector<Token> kept;
    int depth = 0;
    for (const Token& token : tokens) {
        const std::vector<Token> words = token.text.starts_with('#') ? words_of(token) : std::vector<Token>();
        const std::string name = words.empty() ? "" : words[0].text;
        const bool disables = name == "if" && words.size() == 2 && words[1].text == "0";
        if (depth > 0 ? name.starts_with("if") : disables) depth++;
        if (depth == 0) kept.push_back(token);
        if ((depth > 0 && name == "endif") || (depth == 1 && name.starts_with("el"))) depth--;
    }
    return kept;
}

// Finds functions in what comes before each ';' or '{', outside the bodies of functions.
class FunctionFinder {
public:
    explicit FunctionFinder(std::string path) : path_(std::move(path)) {}

    void take(const Token& token) {
        const bool opens = token.text == "{";
        const bool closes = token.text == "}";
        if (body_depth_ > 0) {
            body_depth_ += opens ? 1 : closes ? -1 : 0;
        } else if (opens || closes || token.text == ";") {
            if (closes && !scopes_.empty()) scopes_.pop_back();
            if (!closes) end_head(opens);
            head_.clear();
        } else {
            head_.push_back(&token);
        }
    }

    std::multimap<std::string, WrittenFunction> functions;

private:
    // A namespace, a class, or some other pair of braces.
    struct Scope {
        std::string name;
        bool is_template = false;
    };

    // The "Stack::" before the word at `at`.
    std::string qualifier_of(size_t at) const {
        const bool is_qualified = at >= 3 && head_[at - 1]->text == ":" && head_[at - 2]->text == ":";
        return is_qualified ? qualifier_of(at - 3) + head_[at - 3]->text + "::" : "";
    }

    void end_head(bool opens) {
        WrittenFunction function{.has_body = opens};
        std::string scope_name;
        for (size_t i = 0; i < head_.size(); i++) {
            const std::string& word = head_[i]->text;
            const std::string next = i + 1 < head_.size() ? head_[i + 1]->text : "";
            if (word == "class" || word == "struct" || word == "union" || word == "namespace") scope_name = next;
            if (next == "(" && word != "(" && !word.starts_with("__attribute")) {
                function.name = word;
                function.scope = qualifier_of(i);
                function.line = {path_, head_[i]->line};
                break;
            }
            function.specifiers.insert(word);
            if (word.starts_with("__attribute")) i = end_of_parentheses(i + 1);
        }
        if (function.name.empty()) {
            if (opens) scopes_.push_back({scope_name, function.is("template")});
            return;
        }
        for (const Scope& scope : std::views::reverse(scopes_)) {
            if (!scope.name.empty()) function.scope.insert(0, scope.name + "::");
            if (scope.is_template) function.in_templates.push_back(scope.name);
        }
        functions.emplace(function.name, function);
        if (opens) body_depth_ = 1;
    }

    size_t end_of_parentheses(size_t at) const {
        for (int depth = 0; at < head_.size(); at++) {
            if (head_[at]->text == "(") depth++;
            if (head_[at]->text == ")" && --depth == 0) break;
        }
        return at;
    }

    std::string path_;
    std::vector<const Token*> head_;
    std::vector<Scope> scopes_;
    int body_depth_ = 0;
};

}  // namespace

std::vector<const WrittenFunction*> SourceText::find(const ObjectFile& object, const std::string& name) {
    std::vector<const WrittenFunction*> found;
    for (const File* file : files_of(object)) {
        for (auto [entry, end] = file->functions.equal_range(name); entry != end; ++entry) {
            found.push_back(&entry->second);
        }
    }
    return found;
}

bool SourceText::is_inline(const WrittenFunction& function) const {
    return std::ranges::any_of(words_for_inline_, [&](const std::string& word) { return function.is(word); });
}

const std::vector<const SourceText::File*>& SourceText::files_of(const ObjectFile& object) {
    const auto [entry, is_new] = units_.try_emplace(&object);
    std::vector<const File*>& files = entry->second;
    if (!is_new || object.is_system) return files;
    const File* source = read(source_of(object));
    if (source == nullptr) return files;

    // The first folder is that of the file which includes the header.
    std::vector<std::string> folders = places_.dwarf_of(object).source_folders();
    folders.insert(folders.begin(), options_.include_folders.begin(), options_.include_folders.end());
    folders.insert(folders.begin(), {"", "."});
    files.push_back(source);
    for (size_t i = 0; i < files.size(); i++) {
        folders[0] = fs::path(files[i]->path).parent_path();
        for (const std::string& name : files[i]->includes) {
            const auto holds = [&](const std::string& folder) { return is_file(fs::path(folder) / name); };
            const auto folder = std::ranges::find_if(folders, holds);
            const File* header = folder == folders.end() ? nullptr : read(fs::path(*folder) / name);
            if (header != nullptr && std::ranges::count(files, header) == 0) files.push_back(header);
        }
    }
    return files;
}

// Without -g an object records only its source's name, so that is sought beside it and in the current folder.
std::string SourceText::source_of(const ObjectFile& object) {
    if (std::string path = places_.dwarf_of(object).source_path(); !path.empty()) return path;
    for (const std::string& path : options_.sources) {
        if (fs::path(path).filename() == object.source) return path;
    }
    const std::string beside = fs::path(object.name).parent_path() / object.source;
    return is_file(beside) ? beside : std::string(object.source);
}

const SourceText::File* SourceText::read(const std::string& path) {
    std::error_code failure;
    const std::string whole_path = fs::canonical(path, failure);
    if (failure) return nullptr;
    if (const auto known = files_.find(whole_path); known != files_.end()) return &known->second;
    const std::optional<std::string> text = read_regular_file(whole_path);
    if (!text) return nullptr;

    File& file = files_[whole_path];
    file.path = whole_path;
    FunctionFinder finder(printable(short_path(whole_path)));
    for (const Token& token : without_disabled_parts(split_tokens(*text))) {
        if (!token.text.starts_with('#')) {
            finder.take(token);
        } else if (std::string header = included_by(token.text); !header.empty()) {
            file.includes.push_back(std::move(header));
        } else if (const std::vector<Token> words = words_of(token); words.size() == 3 && words[0].text == "define") {
            if (words_for_inline_.contains(words[2].text)) words_for_inline_.insert(words[1].text);
        }
    }
    file.functions = std::move(finder.functions);
    return &file;
}

}  // namespace cutaway::link
