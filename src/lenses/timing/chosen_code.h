// The code that --only asks to time: some functions, and those of the same file that they call directly.
#pragma once

#include <map>
#include <set>

#include "inspect/inspector.h"

namespace cutaway::timing {

class ChosenCode {
public:
    enum class Role : u8 {
        Chosen,
        Callee,  // timed only on behalf of a chosen function
        Untimed,
    };

    // Without names, everything is chosen.
    explicit ChosenCode(std::vector<std::string> names) : names_(std::move(names)) {}

    bool is_everything() const { return names_.empty(); }
    const std::vector<std::string>& names() const { return names_; }

    Role role_of(Inspector& inspector, CodeOrigin origin);

    // The names that no file of the run has.
    std::vector<std::string> unknown_names() const;

private:
    using Roles = std::map<LinkAddr, Role>;  // by the start of a function

    Roles find_roles(Binary& binary);

    std::vector<std::string> names_;
    std::set<std::string> found_;
    std::map<u64, Roles> files_;
};

}  // namespace cutaway::timing
