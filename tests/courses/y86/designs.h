// Variants of the standard processors, made by editing their HCL as a student would.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "courses/y86/design.h"

namespace cutaway::y86 {

// Each edit replaces every occurrence of `from`, which must occur.
struct Edit {
    std::string from;
    std::string to;
};

inline std::string edited_source(const std::string& standard, const std::vector<Edit>& edits) {
    std::string source = Design::load(standard)->file().source;
    for (const Edit& edit : edits) {
        if (source.find(edit.from) == std::string::npos) throw Error("the HCL has no " + edit.from);
        replace_all(source, edit.from, edit.to);
    }
    return source;
}

inline std::shared_ptr<const Design> edited(const std::string& standard, const std::vector<Edit>& edits) {
    return std::make_shared<Design>(edited_source(standard, edits), "edited.hcl");
}

}  // namespace cutaway::y86
