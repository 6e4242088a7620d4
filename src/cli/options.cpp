#include "cli/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <utility>

#include "base/error.h"
#include "base/language.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace cutaway::cli {

// Returns whether the language changed. Throws an Error if there is no such language.
static bool choose_language(const std::string& name) {
    const std::optional<Language> language = language_named(name);
    if (!language) throw Error(tr("the language is en or zh-CN, not '{}'", printable(name)));
    const Language before = language_in_use();
    use_language(*language);
    return before != *language;
}

void take_language_options(Arguments& words, size_t end) {
    constexpr std::string_view joined = "--lang=";
    for (size_t i = 0; i < std::min(end, words.size()) && words[i] != "--";) {
        const auto word = words.begin() + static_cast<i64>(i);
        if (word->starts_with(joined)) {
            choose_language(word->substr(joined.size()));
            words.erase(word);
        } else if (*word == "--lang") {
            if (i + 1 == words.size()) throw Error(tr("{} needs a value", *word));
            choose_language(word[1]);
            words.erase(word, word + 2);
        } else {
            i++;
        }
    }
}

struct Options::Parser {
    CLI::App app;
    std::string name;
    std::string introduction;
    std::string heading;
    bool has_separator = false;

    struct OutputOption {
        const CLI::Option* option;
        FileKind kind;
        const std::string* path;

        bool names_file() const { return !path->empty() && !(kind == FileKind::Report && *path == "-"); }
    };
    std::vector<OutputOption> outputs;

    void print_help(const std::string& operands) const {
        CLI::Formatter formatter;
        formatter.column_width(30);
        fmt::print("{}\n\n{}\n{}", introduction, tr("Usage: {} [OPTIONS] {}", name, operands),
                   formatter.make_groups(&app, CLI::AppFormatMode::Normal));
    }

    [[noreturn]] void refuse_option(const std::string& word) const {
        throw Error(tr("there is no option {}. See '{} --help'.", printable(word), name));
    }

    // Respells two things that CLI11 cannot take: the compiler's flags, and an empty value, since after "--cflags="
    // it would take the next word. The first operand ends this, if a guest's words may follow it.
    Arguments respell(const Arguments& arguments) const {
        const bool compiles = app.get_option_no_throw("--cflags") != nullptr;
        Arguments words;
        auto next = arguments.begin();
        while (next != arguments.end() && *next != "--" && (next->starts_with('-') || !app.get_prefix_command())) {
            const std::string& word = *next++;
            const size_t equals = word.find('=');
            const CLI::Option* option =
                word.starts_with('-') ? app.get_option_no_throw(word.substr(0, equals)) : nullptr;
            const bool takes_value = option != nullptr && option->get_items_expected_max() > 0;
            if (compiles && word == "-m32") {
                words.emplace_back("--m32");
            } else if (compiles && option == nullptr && is_compiler_flag(word)) {
                const bool has_value_next = takes_next_word(word) && next != arguments.end();
                words.push_back("--cflags=" + quote_for_shell(has_value_next ? word + *next++ : word));
            } else if (takes_value && equals + 1 == word.size()) {
                words.insert(words.end(), {word.substr(0, equals), ""});
            } else {
                words.push_back(word);
                if (takes_value && equals == std::string::npos && next != arguments.end()) words.push_back(*next++);
            }
        }
        words.insert(words.end(), next, arguments.end());
        return words;
    }

    std::vector<NamedOutput> given_outputs() const {
        std::vector<NamedOutput> given;
        for (const OutputOption& output : outputs) {
            if (output.names_file()) given.push_back({*output.path, output.kind});
        }
        return given;
    }

    // Any word may name a file that is read, and so may the end of one, as in a guest's --input=FILE.
    void check_outputs(Arguments words) const {
        for (const CLI::Option* option : app.get_options()) {
            if (std::ranges::count(outputs, option, &OutputOption::option) > 0) continue;
            words.insert(words.end(), option->results().begin(), option->results().end());
        }
        Arguments inputs = words;
        for (const std::string& word : words) {
            if (const size_t sign = word.find('='); sign != word.npos) inputs.push_back(word.substr(sign + 1));
        }
        cutaway::check_outputs(given_outputs(), inputs);
    }

    void parse(const Arguments& arguments, const std::string& operands) {
        try {
            const Arguments words = respell(arguments);
            app.parse(Arguments(words.rbegin(), words.rend()));
        } catch (const CLI::CallForHelp&) {
            print_help(operands);
            throw EarlyExit{};
        } catch (const CLI::ExtrasError&) {
            refuse_option(app.remaining().at(0));
        } catch (const CLI::ArgumentMismatch&) {
            throw Error(tr("{} needs a value", printable(arguments.back())));
        } catch (const CLI::ParseError& error) {
            throw Error(tr("{}. See '{} --help'.", error.what(), name));
        }
    }
};

Options::Options(const std::string& name, const std::string& example, const std::string& description)
    : parser_(std::make_unique<Parser>()) {
    parser_->name = name;
    parser_->introduction = tr("Example: {}", example) + "\n\n" + description;
    parser_->heading = tr("Options");
    parser_->app.set_help_flag("-h,--help", tr("Show this help"))->group(parser_->heading);
    auto take_language = [is_first = true](const std::string& language) mutable {
        if (std::exchange(is_first, false) && choose_language(language)) throw LanguageChanged{};
    };
    value("--lang", "en|zh-CN", take_language, tr("The language of messages; by default, the locale's"));
}

Options::~Options() = default;

void Options::heading(const std::string& title) {
    parser_->heading = title;
}

void Options::flag(const std::string& names, bool& target, const std::string& help) {
    parser_->app.add_flag(names, target, help)->group(parser_->heading);
}

void Options::value(const std::string& names, const std::string& shape,
                    const std::function<void(const std::string&)>& take, const std::string& help) {
    const auto take_each = [=](const CLI::results_t& words) {
        try {
            std::ranges::for_each(words, take);
        } catch (const Error& error) {
            throw Error(names + ": " + error.what());
        }
        return true;
    };
    parser_->app.add_option(names, take_each, help)->type_name(shape)->take_all()->group(parser_->heading);
}

void Options::text(const std::string& names, const std::string& shape, std::string& target, const std::string& help) {
    const auto take = [&target](const std::string& word) { target = word; };
    value(names, shape, take, help);
}

void Options::list(const std::string& names, const std::string& shape, Arguments& target, const std::string& help) {
    const auto take = [&target](const std::string& word) { target.push_back(word); };
    value(names, shape, take, help);
}

void Options::output(const std::string& names, const std::string& shape, FileKind kind, std::string& target,
                     const std::string& help) {
    text(names, shape, target, help);
    parser_->outputs.push_back({parser_->app.get_options().back(), kind, &target});
}

void Options::json(std::string& target) {
    output("--json", "FILE", FileKind::Report, target, tr("Write the result as JSON; - for standard output"));
}

void Options::number(const std::string& names, u64& target, const std::string& help) {
    const auto take = [&target](const std::string& word) {
        const std::optional<u64> number = number_from<u64>(word);
        if (!number) throw Error(tr("'{}' is not a whole number", printable(word)));
        target = *number;
    };
    value(names, "N", take, help);
}

void Options::size(const std::string& names, u64& target, const std::string& help) {
    const auto take = [&target](const std::string& word) {
        const std::optional<u64> bytes = parse_size(word);
        if (!bytes) throw Error(tr("'{}' is not a size such as 4096, 32K, 8M or 1G", printable(word)));
        target = *bytes;
    };
    value(names, "SIZE", take, help);
}

Arguments Options::parse(const Arguments& arguments, const std::string& operands) {
    Arguments words;
    const auto keep = [&words](const CLI::results_t& given) {
        words = given;
        return true;
    };
    parser_->app.add_option("operands", keep)->expected(0, -1)->allow_extra_args()->take_all()->group("");
    parser_->parse(arguments, operands);
    parser_->check_outputs(words);
    return words;
}

std::string Options::parse_one(const Arguments& arguments, const std::string& operand) {
    const Arguments words = parse(arguments, operand);
    if (words.size() != 1) throw Error(tr("expected one {}. --help shows an example.", operand));
    return words[0];
}

Arguments Options::parse_up_to_program(const Arguments& arguments, const std::string& operands) {
    parser_->app.prefix_command();
    parser_->parse(arguments, operands);
    Arguments words = parser_->app.remaining();
    parser_->has_separator = !words.empty() && words[0] == "--";
    if (parser_->has_separator) {
        words.erase(words.begin());
    } else if (!words.empty() && words[0].starts_with('-')) {
        parser_->refuse_option(words[0]);
    }
    parser_->check_outputs(words);
    return words;
}

std::vector<NamedOutput> Options::outputs() const {
    return parser_->given_outputs();
}

bool Options::has_separator() const {
    return parser_->has_separator;
}

bool Options::is_long_option(const std::string& word) const {
    return word.starts_with("--") && parser_->app.get_option_no_throw(word.substr(0, word.find('='))) != nullptr;
}

size_t Options::count() const {
    return parser_->app.get_options().size();
}

Arguments Options::given_since(size_t first) const {
    const std::vector<CLI::Option*> all = parser_->app.get_options();
    Arguments words;
    for (const CLI::Option* option : std::span(all).subspan(first)) {
        for (const std::string& value : option->results()) {
            if (option->get_items_expected_max() == 0) {
                words.push_back(option->get_name());
            } else if (value.starts_with('-')) {
                words.push_back(option->get_name() + '=' + value);
            } else {
                words.insert(words.end(), {option->get_name(), value});
            }
        }
    }
    return words;
}

}  // namespace cutaway::cli
