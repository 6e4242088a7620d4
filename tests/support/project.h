// What most tests need: the framework, the project's files and binary, and a folder to build guest programs in.
#pragma once

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/random.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace cutaway {

using testing::AllOf, testing::Contains, testing::ElementsAre, testing::HasSubstr, testing::IsEmpty, testing::Not;

namespace test {

std::filesystem::path project_file(const std::filesystem::path& relative);
std::string project_text(const std::filesystem::path& relative);
std::filesystem::path cutaway_binary();

// The message of the Error that the action throws.
std::string refusal_of(const std::function<void()>& action);

// A temporary folder to build and run programs in.
class Workspace {
public:
    const std::filesystem::path& path() const { return folder_.path(); }

    std::filesystem::path write(const std::string& name, std::string_view content) const;
    std::string read(const std::string& name) const;

    // Compiles with gcc, or g++ for a .cpp file, and returns the program.
    std::filesystem::path build(const std::filesystem::path& source, const std::vector<std::string>& flags = {}) const;
    std::filesystem::path build_with_clang(const std::filesystem::path& source,
                                           const std::vector<std::string>& flags = {}) const;

    // Runs in a session of its own and under a time limit, so that a stray signal reaches nothing else.
    SubprocessResult run(const std::vector<std::string>& arguments, const std::string& input = "") const;
    SubprocessResult cutaway(std::vector<std::string> arguments, const std::string& input = "") const;

    // Runs a bash script, with cutaway on its PATH.
    SubprocessResult shell(const std::string& script) const;

private:
    std::filesystem::path compile(const std::string& compiler, const std::filesystem::path& source,
                                  const std::vector<std::string>& flags) const;

    TemporaryFolder folder_;
};

// A test with a folder of its own.
struct InWorkspace : testing::Test {
    Workspace workspace;
};

}  // namespace test

using test::cutaway_binary, test::InWorkspace, test::project_file, test::project_text, test::refusal_of,
    test::Workspace;

}  // namespace cutaway
