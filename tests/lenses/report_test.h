// What the tests of `cutaway run` and its lenses share.
#pragma once

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "support/project.h"

namespace cutaway {

inline Json find_row(const Json& table, const char* key, const std::string& value) {
    for (const Json& row : table) {
        if (row[key] == value) return row;
    }
    throw std::runtime_error("no row for " + value);
}

class RunTest : public InWorkspace {
protected:
    std::string build(const std::string& guest, const Words& flags = {"-g"}) const {
        return workspace.build(project_file("tests/lenses/guests/" + guest), flags);
    }

    int run(Words arguments) {
        arguments.insert(arguments.begin(), {"run", "--json", "report.json"});
        const SubprocessResult result = workspace.cutaway(arguments);
        output = result.output;
        text = result.errors;
        const bool has_report = std::filesystem::exists(workspace.path() / "report.json");
        report = has_report ? Json::parse(workspace.read("report.json")) : Json();
        std::filesystem::remove(workspace.path() / "report.json");
        return result.status;
    }

    u64 sum_over_functions(const char* key) const {
        return sum_of(report.at("functions"), [key](const Json& one) { return one[key].get<u64>(); });
    }

    Json function(const std::string& name) const { return find_row(report.at("functions"), "name", name); }

    std::string output;
    std::string text;
    Json report;
};

}  // namespace cutaway
