// cutaway explain: the small questions of a systems course.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/page_options.h"
#include "explain/topics.h"
#include "view/page.h"

namespace cutaway::cli {
namespace {

using namespace explain;

// Here "-1 < 0U", "-x" and "--i" are operands. So the options are picked out, and all else is put behind a "--".
Arguments with_operands_last(const Arguments& arguments, const Topic& topic) {
    Arguments options;
    Arguments operands = {"--"};
    for (size_t i = 0; i < arguments.size(); i++) {
        const std::string& word = arguments[i];
        if (word == "--") {
            operands.insert(operands.end(), arguments.begin() + static_cast<i64>(i) + 1, arguments.end());
            break;
        }
        const std::string name = word.starts_with("--") ? word.substr(2, word.find('=') - 2) : "";
        const auto known = std::ranges::find(topic.options, name, &TopicOption::name);
        const bool looks_like_option =
            name.size() > 1 && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
        if (known == topic.options.end() && !looks_like_option && word != "-h") {
            operands.push_back(word);
            continue;
        }
        options.push_back(word);
        const bool takes_value = name == "json" || (known != topic.options.end() && !known->shape.empty());
        if (!takes_value || word.find('=') != std::string::npos) continue;
        if (++i == arguments.size()) throw Error(tr("{} needs a value", word));
        options.back() += "=" + arguments[i];
        if (arguments[i].empty()) options.pop_back();
    }
    if (operands.size() > 1) extend(options, operands);
    return options;
}

int ask(const Topic& topic, const Arguments& arguments) {
    const std::string command = "cutaway explain " + topic.name;
    Options options(command, command + " " + topic.example, topic.question);
    Question question;
    std::map<std::string, bool> flags;
    std::string json;
    for (const TopicOption& option : topic.options) {
        const auto take = [&question, &option](const std::string& value) { question.options[option.name] = value; };
        if (option.shape.empty()) {
            options.flag("--" + option.name, flags[option.name], option.help);
        } else {
            options.value("--" + option.name, option.shape, take, option.help);
        }
    }
    options.json(json);
    question.operands = options.parse(with_operands_last(arguments, topic), topic.operands);
    for (const auto& [name, is_on] : flags) {
        if (is_on) question.options[name] = "";
    }

    const Answer answer = topic.answer(question);
    if (!json.empty()) write_json(json, to_json(answer));
    if (json != "-") fmt::print("{}", to_page(answer).render(Style::of(stdout)));
    const auto* build = std::get_if<BuildAnswer>(&answer);
    return build != nullptr && build->stages.back().has_failed ? 1 : 0;
}

int show_page(const Arguments& arguments) {
    Options options("cutaway explain view", "cutaway explain view",
                    tr("Opens every topic in the browser, where bits can be clicked."));
    const PageOptions page_options(options);
    if (!options.parse(arguments, "").empty())
        throw Error(tr("explain view takes only options; choose the topic in the page"));
    page_options.show(view::explain_page());
    return 0;
}

}  // namespace

int explain_command(const Arguments& arguments) {
    std::vector<Subcommand> subcommands = transformed(topics(), [](const Topic& topic) {
        return Subcommand{topic.name, topic.question, std::bind_front(ask, topic)};
    });
    subcommands.push_back({"view", tr("All of these in the browser, where bits can be clicked"), show_page});
    if (const auto status = run_subcommand(subcommands, "cutaway explain float 0.1", arguments)) return *status;
    throw Error(tr("there is no topic '{}'. 'cutaway explain --help' lists them.", printable(arguments[0])));
}

}  // namespace cutaway::cli
