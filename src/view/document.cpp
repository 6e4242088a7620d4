#include "view/document.h"

#include <zlib.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/error.h"
#include "base/language.h"
#include "base/messages.h"
#include "base/stop_signals.h"
#include "base/text.h"

namespace cutaway::view {
namespace {

// The page fills in a message's arguments itself, so each is translated with its own placeholder as its value.
Json translations(const std::string& kind) {
    const auto holes = fmt::make_format_args("{0}", "{1}", "{2}", "{3}", "{4}", "{5}", "{6}", "{7}");
    Json messages = Json::object();
    for (const std::vector<std::string> forms : Json::parse(web_file(kind + ".messages"))) {
        if (forms.size() == 1) {
            messages[forms[0]] = translate(forms[0].c_str(), holes);
        } else {
            messages[forms[0]] = translate(forms[0].c_str(), forms[1].c_str(), 1, holes);
            messages[forms[1]] = translate(forms[0].c_str(), forms[1].c_str(), 2, holes);
        }
    }
    return messages;
}

// Inside a script element only "<" can end the element, and JSON has another spelling for it.
std::string safe_in_script(const Json& value) {
    std::string safe = to_text(value);
    replace_all(safe, "<", "\\u003c");
    return safe;
}

std::string document(const Page& page, const Json& answers) {
    const Json boot = {{"title", page.title}, {"messages", translations(page.kind)}, {"answers", answers}};
    return fmt::format(R"(<!doctype html>
<html lang="{}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'">
<link rel="icon" href="data:,">
<title>Cutaway</title>
<style>{}</style>
<body>
<script type="application/json" id="boot">{}</script>
<script>{}</script>
</html>
)",
                       language_option(), web_file(page.kind + ".css"), safe_in_script(boot),
                       web_file(page.kind + ".js"));
}

std::string deflated(std::string_view text) {
    uLongf size = compressBound(text.size());
    std::string packed(size, '\0');
    const int status = compress(reinterpret_cast<Bytef*>(packed.data()), &size,
                                reinterpret_cast<const Bytef*>(text.data()), text.size());
    invariant(status == Z_OK, "compressBound() leaves room");
    packed.resize(size);
    return packed;
}

std::string base64(std::string_view bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (size_t start = 0; start < bytes.size(); start += 3) {
        const std::string_view group = bytes.substr(start, 3);
        u32 bits = 0;
        for (size_t i = 0; i < 3; i++) {
            bits = bits << 8 | (i < group.size() ? static_cast<u8>(group[i]) : 0);
        }
        for (size_t i = 0; i < 4; i++) {
            text += i <= group.size() ? digits[(bits >> (18 - 6 * i)) % 64] : '=';
        }
    }
    return text;
}

// One step of a run differs little from the last, so each array and object is stored once, as a numbered part.
// Wherever it occurs, [its number] stands for it. web/frame/api.ts reads this.
class Answers {
public:
    void add(const std::string& route, const Json& question, const Json& answer) {
        const nlohmann::json sorted = nlohmann::json::parse(to_text(question));
        by_question_[route + ' ' + sorted.dump()] = share(answer);
    }

    std::string packed() const {
        return base64(deflated(fmt::format(R"({{"parts":[{}],"answers":{}}})", parts_, by_question_.dump())));
    }

private:
    Json share(const Json& value) {
        if (!value.is_structured()) return value;
        Json shallow = value.is_array() ? Json::array() : Json::object();
        for (const auto& item : value.items()) {
            (value.is_array() ? shallow.emplace_back() : shallow[item.key()]) = share(item.value());
        }
        const auto [found, is_new] = numbers_.try_emplace(to_text(shallow), numbers_.size());
        if (is_new) parts_ += (parts_.empty() ? "" : ",") + found->first;
        return Json::array({found->second});
    }

    std::unordered_map<std::string, size_t> numbers_;
    std::string parts_;
    nlohmann::json by_question_ = nlohmann::json::object();
};

void ask_each_route(const Page& page, const Keep& keep) {
    for (const auto& [name, route] : page.routes) {
        keep(name, Json::object());
    }
}

}  // namespace

std::string_view web_file(std::string_view name) {
    const auto found = std::ranges::find(web_files(), name, &EmbeddedFile::name);
    invariant(found != web_files().end(), "each kind of page has a folder in web/pages/");
    return found->content;
}

Page page_of_result(std::string kind, std::string title, const Json& result) {
    return {.kind = std::move(kind),
            .title = std::move(title),
            .routes = {{"result", [result](const Json& /*question*/) { return result; }}}};
}

std::string live_document(const Page& page) {
    return document(page, nullptr);
}

std::optional<std::string> exported_document(const Page& page) {
    struct Stopped {};
    const StopSignals signals;
    Answers answers;
    const Keep keep = [&](const std::string& route, const Json& question) {
        if (signals.take()) throw Stopped();
        Json answer = page.routes.at(route)(question);
        answers.add(route, question, answer);
        return answer;
    };
    while (page.work && page.work()) {
        if (signals.take()) return std::nullopt;
    }
    try {
        if (page.record) {
            page.record(keep);
        } else {
            ask_each_route(page, keep);
        }
    } catch (const Stopped&) {
        return std::nullopt;
    }
    return document(page, answers.packed());
}

}  // namespace cutaway::view
