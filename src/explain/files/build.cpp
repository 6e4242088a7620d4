#include "explain/files/build.h"

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/output_file.h"
#include "base/output_guard.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "explain/c/clang.h"
#include "explain/files/elf.h"
#include "explain/page.h"
#include "explain/toolchain.h"

namespace cutaway::explain {
namespace {

constexpr u64 largest_product = u64{256} << 20;

// The preprocessor marks where each file's lines start, as in: # 12 "main.c" 2
void describe_preprocessed(const fs::path& product, BuildStage& stage) {
    const std::string text = read_file(product, largest_product);
    const std::vector<std::string_view> lines = split_lines(text);
    std::set<std::string_view> headers;
    std::string_view own_file;
    std::string_view file;
    for (const std::string_view line : lines) {
        if (line.starts_with("# ") && line.find('"') != std::string_view::npos) {
            file = line.substr(line.find('"'), line.rfind('"') - line.find('"'));
            if (own_file.empty()) own_file = file;
            if (file != own_file && !file.starts_with("\"<")) headers.insert(file);
        } else if (file == own_file && !trim(line).empty()) {
            stage.excerpt.emplace_back(line);
        }
    }
    stage.summary =
        tr("It pastes in the headers ({}), replaces macros and drops comments. That makes {} lines of C, "
           "and these come from your file:",
           headers.size(), format_count(lines.size()));
}

void describe_assembly(const fs::path& product, BuildStage& stage) {
    const std::string text = read_file(product, largest_product);
    const Row bookkeeping = {".cfi", ".file", ".ident", ".type", ".size", ".loc\t", ".loc ", ".LF", ".section\t.note"};
    for (const std::string_view line : split_lines(text)) {
        const auto starts_line = [line](const std::string& word) { return trim(line).starts_with(word); };
        if (std::ranges::none_of(bookkeeping, starts_line)) stage.excerpt.emplace_back(line);
    }
    stage.summary =
        tr("It translates C into assembly. Types and local variables' names are gone. Without the notes "
           "for other tools:");
}

Row disassemble(const fs::path& product, const Row& options) {
    Row command = {"objdump", "--wide", "--demangle"};
    extend(command, options);
    command.push_back(as_operand(product));
    const std::string text = run_tool(command);
    Row lines;
    for (const std::string_view line : split_lines(text)) {
        if (line.starts_with(' ') || line.ends_with(">:")) lines.emplace_back(line);
    }
    return lines;
}

void describe_object(const fs::path& product, const ElfAnswer& object, BuildStage& stage) {
    Row missing;
    for (const ElfSymbol& symbol : object.symbols) {
        if (symbol.section == "UNDEF") missing.push_back(symbol.name);
    }
    stage.summary =
        tr("It encodes the instructions, from address 0. Where an address is not known yet, it leaves a "
           "gap and a relocation (R_…) for the linker.");
    if (!missing.empty()) stage.summary += " " + tr("Other files must define: {}.", join(missing, ", "));
    stage.excerpt = disassemble(product, {"--disassemble", "--reloc"});
}

void describe_program(const fs::path& product, const ElfAnswer& object, BuildStage& stage) {
    const ElfAnswer program = explain_elf(product, {});
    stage.summary = tr("It adds the start-up code that calls main, gives everything an address, and fills the gaps.");
    if (program.needed.empty()) {
        stage.summary += " " + tr("The libraries' code is copied in.");
    } else {
        stage.summary += " " + tr("Calls into {} go through stubs (@plt), which {} binds when the program runs.",
                                  join(program.needed, ", "), program.interpreter);
    }
    std::set<std::string> own_headings;
    for (const ElfSymbol& symbol : object.symbols) {
        if (symbol.kind == "function") own_headings.insert("<" + symbol.name + ">:");
    }
    bool is_own = false;
    for (const std::string& line : disassemble(product, {"--disassemble", "--section=.text"})) {
        if (!line.starts_with(' ')) is_own = own_headings.contains(line.substr(line.find(' ') + 1));
        if (is_own) stage.excerpt.push_back(line);
    }
}

class Builder {
public:
    Builder(const Dialect& dialect, fs::path folder, BuildAnswer& answer)
        : dialect_(dialect),
          folder_(std::move(folder)),
          answer_(answer),
          input_(as_operand(answer.file)),
          shown_input_(input_) {}

    // Each stage's product is the next one's input.
    bool run(const std::string& tool, const Row& options, const std::string& extension) {
        const std::string name = as_operand(fs::path(answer_.file).stem().string() + extension);
        Row command = compiler_command({dialect_.is_32_bit, dialect_.is_cpp});
        const size_t input_at = command.size();
        command.push_back(shown_input_);
        extend(command, options);
        extend(command, dialect_.flags);
        command.insert(command.end(), {"-o", name});
        BuildStage& stage = answer_.stages.emplace_back(BuildStage{tool, join(command, " "), name});

        command[input_at] = input_;
        input_ = command.back() = folder_ / name;
        shown_input_ = name;
        const SubprocessResult result = run_subprocess({.arguments = command});
        for (const std::string_view line : split_lines(result.errors)) {
            stage.messages.emplace_back(line);
            const size_t at = line.find(folder_.string() + "/");
            if (at != std::string_view::npos) stage.messages.back().erase(at, folder_.string().size() + 1);
        }
        stage.has_failed = result.status != 0 || !fs::exists(input_);
        if (!stage.has_failed) stage.size = fs::file_size(input_);
        return !stage.has_failed;
    }

    fs::path product() const { return input_; }

private:
    const Dialect& dialect_;
    fs::path folder_;
    BuildAnswer& answer_;
    std::string input_;
    std::string shown_input_;
};

}  // namespace

BuildAnswer explain_build(const std::string& path, const Dialect& dialect, const std::string& keep) {
    read_source(path);  // refuses a missing file in our own words
    if (!is_source_file(path)) throw Error(tr("{}: expected a C or C++ source file", printable(path)));
    const TemporaryFolder temporary;
    const std::string preprocessed = dialect.is_cpp ? ".ii" : ".i";
    if (!keep.empty()) {
        make_folder(keep);
        const std::string stem = fs::path(keep) / fs::path(path).stem();
        check_output(stem + preprocessed, FileKind::Preprocessed, {&path, 1});
        check_output(stem + ".s", FileKind::Assembly, {&path, 1});
        check_output(stem + ".o", FileKind::Binary, {&path, 1});
        check_output(stem, FileKind::Binary, {&path, 1});
    }

    BuildAnswer answer{path};
    Builder builder(dialect, keep.empty() ? temporary.path() : fs::absolute(keep), answer);
    if (!builder.run("preprocessor", {"-E"}, preprocessed)) return answer;
    describe_preprocessed(builder.product(), answer.stages.back());
    if (!builder.run("compiler", {"-S"}, ".s")) return answer;
    describe_assembly(builder.product(), answer.stages.back());
    if (!builder.run("assembler", {"-c"}, ".o")) return answer;
    const ElfAnswer object = explain_elf(builder.product(), {});
    describe_object(builder.product(), object, answer.stages.back());
    if (builder.run("linker", {"-lm"}, "")) describe_program(builder.product(), object, answer.stages.back());
    return answer;
}

}  // namespace cutaway::explain
