// What `gcc FILES...` does before it runs the linker.

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/output_guard.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "link/elf.h"
#include "link/options.h"
#include "link/read/storage.h"

namespace cutaway::link {
namespace {

constexpr std::string_view cxx_suffixes[] = {".cpp", ".cc", ".cxx", ".C", ".ii"};
constexpr std::string_view other_suffixes[] = {".c", ".i", ".s", ".S"};
constexpr std::string_view link_options_with_value[] = {"-o", "-l", "-L", "-u", "-e", "-z", "-T", "-Xlinker"};
constexpr std::string_view compile_options_with_value[] = {
    "-I", "-D", "-U", "-B", "-include", "-isystem", "-iquote", "-MF", "-MT", "-Xassembler", "-Xpreprocessor"};
constexpr std::string_view link_prefixes[] = {"-o",      "-l",   "-L",      "-Wl,",     "-static",
                                              "-shared", "-pie", "-no-pie", "-rdynamic"};

struct Command {
    Words arguments;
    Words compile_options;
    std::vector<size_t> sources;  // indexes into `arguments`
    bool has_cxx = false;
    bool is_i386 = false;
};

bool is_32_bit_object(const std::string& path) {
    Storage storage;
    const std::string_view bytes = storage.map(path);
    return bytes.starts_with(ELFMAG) && bytes.size() > EI_CLASS && bytes[EI_CLASS] == ELFCLASS32;
}

void sort_operand(Command& command, size_t index, bool is_first) {
    const std::string& word = command.arguments[index];
    const std::string suffix = std::filesystem::path(word).extension();
    if (contains(cxx_suffixes, suffix)) command.has_cxx = true;
    if (contains(cxx_suffixes, suffix) || contains(other_suffixes, suffix)) {
        command.sources.push_back(index);
    } else if (is_32_bit_object(word) && is_first) {
        command.is_i386 = true;
    }
}

Command sort_arguments(const Words& arguments) {
    Command command{.arguments = expand_response_files(arguments)};
    size_t operands = 0;
    for (size_t i = 0; i < command.arguments.size(); i++) {
        const std::string& word = command.arguments[i];
        const bool has_next = i + 1 < command.arguments.size();
        if (word == "-c" || word == "-S" || word == "-E" || word.starts_with("-fuse-ld") || word.starts_with("-x")) {
            throw Error(tr("the option '{}' does not go with 'cutaway link'. Use gcc for that.", printable(word)));
        }
        if (word.starts_with("-MF") && (word != "-MF" || has_next)) {
            check_output(word == "-MF" ? command.arguments[i + 1] : word.substr(3), FileKind::Dependencies, {});
        }
        if (word == "-m32") command.is_i386 = true;
        if (contains(link_options_with_value, word)) {
            i++;
        } else if (contains(compile_options_with_value, word) && has_next) {
            command.compile_options.insert(command.compile_options.end(), {word, command.arguments[++i]});
        } else if (!word.starts_with('-')) {
            sort_operand(command, i, operands++ == 0);
        } else if (std::ranges::none_of(link_prefixes, [&](auto prefix) { return word.starts_with(prefix); })) {
            command.compile_options.push_back(word);
        }
    }
    if (operands == 0) throw Error(tr("there are no files to link. 'cutaway link --help' opens with an example."));
    return command;
}

Words include_folders(const Words& options) {
    Words folders;
    for (size_t i = 0; i < options.size(); i++) {
        const bool follows_option = i > 0 && (options[i - 1] == "-I" || options[i - 1] == "-iquote");
        if (follows_option) folders.push_back(options[i]);
        if (options[i].starts_with("-I") && options[i] != "-I") folders.push_back(options[i].substr(2));
    }
    return folders;
}

// With -g, so that the diagnoses can give lines and compare types. Each object has a folder of its own, as two
// sources may have one name.
std::string compile(const Command& command, const std::string& source, const std::filesystem::path& folder) {
    const std::filesystem::path path(source);
    std::filesystem::create_directory(folder);
    std::string object = folder / path.filename().replace_extension(".o");
    Words words = chosen_compiler(contains(cxx_suffixes, path.extension().string()));
    words.emplace_back("-g");
    if (command.is_i386) words.insert(words.end(), {"-m32", "-fno-pie"});
    extend(words, command.compile_options);
    words.insert(words.end(), {"-c", source, "-o", object});
    if (run_subprocess({.arguments = words, .shows_errors = true}).status != 0) {
        throw Error(tr("{}: it does not compile, so there is nothing to link.", printable(source)));
    }
    return object;
}

// Under -### the compiler prints its commands, indented and quoted, and runs none of them.
Words linker_arguments(const Command& command) {
    Words words = chosen_compiler(command.has_cxx);
    words.emplace_back("-###");
    if (command.is_i386) words.insert(words.end(), {"-m32", "-static", "-nostdlib"});
    extend(words, command.arguments);
    const SubprocessResult result = run_subprocess({.arguments = words});
    Words last;
    std::string complaints;
    for (const std::string_view line : split_lines(result.errors)) {
        if (line.starts_with(' ')) last = split_words(line);
        if (line.find("error: ") != std::string_view::npos) complaints += "\n" + printable(line);
    }
    if (result.status != 0 || last.empty()) throw Error(tr("{} does not accept the options:{}", words[0], complaints));
    return {last.begin() + 1, last.end()};
}

}  // namespace

LinkOptions prepare_link(const Words& gcc_arguments, const TemporaryFolder& scratch) {
    Command command = sort_arguments(gcc_arguments);
    Words sources;
    for (const size_t index : command.sources) {
        sources.push_back(command.arguments[index]);
        command.arguments[index] = compile(command, sources.back(), scratch.path() / std::to_string(index));
    }
    LinkOptions options = parse_ld_arguments(linker_arguments(command));
    options.scratch_folder = scratch.path();
    options.sources = sources;
    options.include_folders = include_folders(command.compile_options);
    return options;
}

}  // namespace cutaway::link
