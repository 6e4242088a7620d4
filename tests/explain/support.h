#pragma once

#include "explain/topics.h"
#include "support/project.h"

namespace cutaway::explain {

template <typename Result>
Result ask(const std::string& name, const Row& operands, const std::map<std::string, std::string>& options = {}) {
    const std::vector<Topic> all = topics();
    const Answer answer = std::ranges::find(all, name, &Topic::name)->answer({operands, options});
    EXPECT_NE(to_page(answer).render(Style()), "");
    return std::get<Result>(answer);
}

inline std::string refusal(const std::string& name, const Row& operands,
                           const std::map<std::string, std::string>& options = {}) {
    const std::vector<Topic> all = topics();
    return refusal_of([&] { std::ranges::find(all, name, &Topic::name)->answer({operands, options}); });
}

// What a C program prints when gcc has compiled it.
inline std::string run_with_gcc(const std::string& source, bool is_32_bit, const std::string& name = "reference.c") {
    const Workspace workspace;
    const SubprocessResult result =
        workspace.run({workspace.build(workspace.write(name, source), {"-w", is_32_bit ? "-m32" : "-m64"})});
    EXPECT_EQ(result.status, 0) << source;
    return result.output;
}

}  // namespace cutaway::explain
