// The files in stored/ were written for the first release. They must keep their meaning, so never change them.
// The samples of a recording and of a saved grade are with the tests of history/ and grade/.

#include <nlohmann/json.hpp>

#include "support/project.h"

namespace cutaway::test {
namespace {

using nlohmann::json;

std::string stored(const std::string& name) {
    return project_file("tests/cli/stored") / name;
}

// A report may gain keys, but each old one stays, with a value of the same type.
void expect_same_shape(const json& old, const json& now) {
    const json values = old.flatten();
    for (const auto& value : values.items()) {
        const json::json_pointer place(value.key());
        ASSERT_TRUE(now.contains(place)) << value.key();
        EXPECT_STREQ(now[place].type_name(), old[place].type_name()) << value.key();
    }
}

TEST(Stored, AMachineFileGivesTheSameReport) {
    const Workspace workspace;
    const std::string program = workspace.build(stored("sum.s"), {"-g", "-static", "-nostdlib"});
    workspace.cutaway({"run", "--machine", stored("machine.toml"), "--classify", "--json", "now.json", program});
    const json old = json::parse(read_file(stored("report.json"), 1 << 20));
    const json now = json::parse(workspace.read("now.json"));
    expect_same_shape(old, now);
    EXPECT_EQ(now["instructions"], old["instructions"]);
    EXPECT_EQ(now["caches"]["l1d"]["misses"], old["caches"]["l1d"]["misses"]);
}

TEST(Stored, AnAssignmentGivesTheSamePoints) {
    EXPECT_THAT(Workspace().cutaway({"grade", stored("assignment.toml"), stored("sum.s")}).output,
                HasSubstr("7 of 12 points"));
}

}  // namespace
}  // namespace cutaway::test
