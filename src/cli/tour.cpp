// cutaway tour: short lessons, each answered by one of the other commands.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/language.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/output_file.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/commands.h"
#include "courses/tour/lessons.h"
#include "explain/page.h"

namespace cutaway::cli {
namespace {

using tour::Lesson;

void print(const explain::Page& page) {
    fmt::print("{}", page.render(Style::of(stdout)));
    flush_output();
}

// A file that is there already may hold the user's work, so it stays.
void copy_examples(const fs::path& folder) {
    for (const EmbeddedFile& example : example_files()) {
        const fs::path path = folder / example.name;
        make_folder(path.parent_path());
        std::error_code failure;
        if (!fs::exists(path, failure)) write_file(path, example.content);
    }
}

const Lesson& find_lesson(const std::vector<Lesson>& lessons, const std::string& name) {
    for (size_t index = 0; index < lessons.size(); index++) {
        if (name == lessons[index].name || name == std::to_string(index + 1)) return lessons[index];
    }
    throw Error(tr("there is no lesson '{}'. 'cutaway tour' lists them.", printable(name)));
}

void list(std::span<const Lesson> lessons) {
    std::vector<explain::Row> rows;
    for (const Lesson& lesson : lessons) {
        rows.push_back({std::to_string(rows.size() + 1), lesson.name, lesson.topic});
    }
    explain::Page page;
    page.say(tr("Each lesson is a small program, a question about it, and the commands that answer it."));
    page.table("rll", {"", "", ""}, rows);
    page.say(tr("Start with: {}", "cutaway tour " + lessons[0].name));
    print(page);
}

void ask(const Lesson& lesson) {
    explain::Page page;
    for (const std::string& name : lesson.examples) {
        const auto example = std::ranges::find(example_files(), name, &EmbeddedFile::name);
        invariant(example != example_files().end(), "each lesson's example is in examples/");
        explain::Row lines;
        for (const std::string_view line : split_lines(example->content)) {
            lines.emplace_back(fmt::format("{:2}{}{}", lines.size() + 1, line.empty() ? "" : "  ", line));
        }
        page.heading(name);
        page.verbatim(lines);
    }
    page.heading(lesson.topic);
    page.say(lesson.question);
    page.say(tr("Make a guess. Then '{}' runs these, and explains:", "cutaway tour " + lesson.name + " --answer"));
    page.verbatim(transformed(lesson.commands, [](const std::string& command) { return "cutaway " + command; }));
    page.say(tr("To run them yourself and change the program, first get the examples with 'cutaway tour --copy .'"));
    print(page);
}

// Many lessons are about a fault, so only a command that could not do its job counts as failing.
bool run_shown(const std::string& command) {
    fmt::print("\n{}\n", Style::of(stdout).bold("$ cutaway " + command));
    flush_output();
    Arguments words = {"cutaway", "--lang", language_option()};
    std::ranges::move(split_words(command), std::back_inserter(words));
    const int status = run_command_line(words);
    return status != 2 && status != 125;
}

// A page is served until Ctrl-C, so it comes after the answer, which says what to look for in it.
int answer(const Lesson& lesson) {
    const TemporaryFolder folder;
    copy_examples(folder.path());
    fs::current_path(folder.path());

    explain::Page question;
    question.heading(lesson.topic);
    question.say(lesson.question);
    print(question);
    const bool has_page = lesson.commands.back().starts_with("view ");
    for (const std::string& command : std::span(lesson.commands).first(lesson.commands.size() - (has_page ? 1 : 0))) {
        if (!run_shown(command)) return 2;
    }
    explain::Page reply;
    reply.heading(tr("The answer"));
    reply.say(lesson.answer);
    fmt::print("\n");
    print(reply);
    return !has_page || run_shown(lesson.commands.back()) ? 0 : 2;
}

Json lesson_to_json(const Lesson& lesson) {
    return {{"name", lesson.name},         {"topic", lesson.topic},       {"examples", lesson.examples},
            {"question", lesson.question}, {"commands", lesson.commands}, {"answer", lesson.answer}};
}

}  // namespace

int tour_command(const Arguments& arguments) {
    bool answers = false;
    std::string folder;
    std::string json;
    Options options("cutaway tour", "cutaway tour floats",
                    tr("Short lessons, from integers to threads. With no LESSON, a name or a number, it lists them."));
    options.flag("--answer", answers, tr("Run the lesson's commands, and explain what they show"));
    options.text("--copy", "FOLDER", folder, tr("Write the examples into FOLDER/examples, leaving any that are there"));
    options.json(json);
    const Arguments names = options.parse(arguments, tr("[LESSON]"));
    if (names.size() > 1 || (answers && names.empty())) throw Error(tr("name one lesson. 'cutaway tour' lists them."));

    const std::vector<Lesson> all = tour::lessons();
    const std::span<const Lesson> chosen = names.empty() ? std::span(all) : std::span(&find_lesson(all, names[0]), 1);
    if (!folder.empty()) copy_examples(folder);
    if (!json.empty()) write_json(json, {{"lessons", transformed(chosen, lesson_to_json)}});
    if (json == "-") return 0;
    if (answers) return answer(chosen[0]);
    if (!names.empty()) {
        ask(chosen[0]);
    } else if (!folder.empty()) {
        fmt::print("{}\n", tr("The examples are in {}.", printable((fs::path(folder) / "examples").string())));
    } else {
        list(all);
    }
    return 0;
}

}  // namespace cutaway::cli
