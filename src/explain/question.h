// What the user asks of a topic, as it was typed.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace cutaway::explain {

struct Question {
    std::vector<std::string> operands;
    std::map<std::string, std::string> options;  // by name, without dashes; a flag that is present is on

    bool has(const std::string& name) const { return options.contains(name); }
    std::string option(const std::string& name, const std::string& fallback = "") const {
        return has(name) ? options.at(name) : fallback;
    }
};

}  // namespace cutaway::explain
