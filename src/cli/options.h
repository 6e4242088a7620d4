// A command's options. CLI11 does the parsing, behind this header because it is slow to compile.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/output_guard.h"
#include "base/types.h"

namespace cutaway::cli {

using Arguments = std::vector<std::string>;

// Ends a command that has nothing more to do, as after --help.
struct EarlyExit {
    int status = 0;
};

// A command builds its help before it reads its options, so it starts again when they change the language.
struct LanguageChanged {};

// Obeys and removes each --lang that comes before `end`, an index into the words, and before any "--".
void take_language_options(Arguments& words, size_t end);

class Options {
public:
    // `name` is the command as typed, such as "cutaway run". The help opens with the example.
    Options(const std::string& name, const std::string& example, const std::string& description);
    ~Options();

    // `names` is "--long" or "-s,--long". `shape` stands for the value in the help, as in "FILE".
    void flag(const std::string& names, bool& target, const std::string& help);
    void text(const std::string& names, const std::string& shape, std::string& target, const std::string& help);
    void list(const std::string& names, const std::string& shape, Arguments& target, const std::string& help);
    void number(const std::string& names, u64& target, const std::string& help);
    void size(const std::string& names, u64& target, const std::string& help);

    // For a file to write. Parsing puts it to check_output(), with every other word of the command as an input.
    void output(const std::string& names, const std::string& shape, FileKind kind, std::string& target,
                const std::string& help);
    void json(std::string& target);  // --json FILE

    // Calls `take` for each use of the option. It may throw an Error, which is shown after the option's name.
    void value(const std::string& names, const std::string& shape, const std::function<void(const std::string&)>& take,
               const std::string& help);

    // Later options are listed in the help under this heading.
    void heading(const std::string& title);

    // Both return the words that are not options, which the usage line calls `operands`. They throw an Error on
    // bad usage. The second stops at the first such word, since what follows a program is the program's own.
    // A command that has --cflags also takes the compiler's usual flags as they are, such as -O2.
    Arguments parse(const Arguments& arguments, const std::string& operands);
    Arguments parse_up_to_program(const Arguments& arguments, const std::string& operands);
    std::string parse_one(const Arguments& arguments, const std::string& operand);  // there must be just one

    // The rest is for after parsing.
    std::vector<NamedOutput> outputs() const;

    // Whether a "--" came before the program.
    bool has_separator() const;

    // Whether the word is one of the command's long options, with or without its value.
    bool is_long_option(const std::string& word) const;

    // Spells out those that were given, of the options that were added once count() had this value.
    size_t count() const;
    Arguments given_since(size_t first) const;

private:
    struct Parser;
    std::unique_ptr<Parser> parser_;
};

bool is_compiler_flag(std::string_view word);

// As "-I" does in "-I include".
bool takes_next_word(std::string_view flag);

// For a word after the sources, where a program's own options such as -f and -l are more likely than the compiler's.
bool is_surely_compiler_flag(std::string_view word);

struct ShortOptions {
    std::map<std::string, std::string> values;  // by name, without dashes; empty for a plain flag
    Arguments operands;

    bool has(const std::string& name) const { return values.contains(name); }
};

// `letters` is in getopt's notation, and each long option takes a value. On bad usage, getopt complains on standard
// error and there is no result.
std::optional<ShortOptions> parse_short_options(const std::string& tool, Arguments arguments, const char* letters,
                                                const std::vector<const char*>& long_names);

}  // namespace cutaway::cli
