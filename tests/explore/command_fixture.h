// For tests that run 'cutaway explore' as a user does.
#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/project.h"

namespace cutaway {

using nlohmann::json;

inline const std::string source = project_file("tests/explore/guests/mistakes.c");

inline size_t line_with(const std::string& text, const std::string& marker) {
    return 1 + std::count(text.begin(), text.begin() + static_cast<long>(text.find(marker)), '\n');
}

inline size_t line_that(const std::string& verb) {
    return line_with(read_file(source, 1 << 20), "// " + verb);
}

class Explore : public InWorkspace {
protected:
    json explore(Words words, const std::string& input = "") {
        words.insert(words.begin(), {"explore", "--max-seconds=0", "--json", "result.json"});
        last = workspace.cutaway(words, input);
        EXPECT_EQ(last.errors, "");
        return json::parse(workspace.read("result.json"));
    }

    SubprocessResult replay(const json& witness, Words words, const std::string& input = "") {
        words.insert(words.begin(), {"run", "--quiet", "--schedule", witness["schedule"]});
        return workspace.cutaway(words, input);
    }

    static Words outputs_of(const json& result) {
        return transformed(result["outputs"], [](const json& output) -> std::string { return output["stdout"]; });
    }

    void expect_clean(const json& result) {
        EXPECT_TRUE(result["complete"]);
        EXPECT_EQ(last.status, 0) << last.output;
        EXPECT_THAT(result["warnings"], IsEmpty());
        EXPECT_THAT(last.output, HasSubstr("No schedule crashes"));
    }

    void expect_cut(const json& result, const std::string& bound) {
        EXPECT_FALSE(result["complete"]);
        EXPECT_THAT(result["cut_by"], Contains(bound));
        EXPECT_EQ(last.status, result["races"].empty() ? 3 : 1);
        EXPECT_THAT(last.output, HasSubstr("cut short"));
        EXPECT_THAT(last.output, Not(HasSubstr("No schedule crashes")));
    }

    std::string program = workspace.build(source, {"-g", "-pthread"});
    SubprocessResult last;
};

}  // namespace cutaway
