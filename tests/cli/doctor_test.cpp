
#include "support/project.h"

namespace cutaway {
namespace {

TEST(Doctor, PassesAWorkingCompiler) {
    const SubprocessResult result = Workspace().cutaway({"doctor"});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.output, Not(HasSubstr("build-essential")));
}

TEST(Doctor, NamesThePackagesForWhatIsMissing) {
    const Workspace workspace;
    const SubprocessResult result =
        workspace.run({"env", "PATH=" + workspace.path().string(), cutaway_binary(), "doctor"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.output, HasSubstr("apt install build-essential g++ gcc-multilib g++-multilib gdb"));
}

}  // namespace
}  // namespace cutaway
