#include "kernel/booted.h"
#include "kernel/file/paths.h"
#include "kernel/file/pipe.h"

namespace cutaway::os {
namespace {

using Paths = Booted;
using Pipes = Booted;

TEST_F(Paths, FollowLinksBeforeDotDot) {
    std::filesystem::create_directories(workspace.path() / "a/b");
    std::filesystem::create_symlink("a/b", workspace.path() / "link");
    std::filesystem::create_symlink("loop", workspace.path() / "loop");
    const auto find = [&](const char* path) { return resolve(kernel, process, process.folder, path); };
    EXPECT_EQ(find("link/.."), find("a"));
    EXPECT_EQ(find("/.."), kernel.files.root);
    EXPECT_NE(resolve(kernel, process, process.folder, "link", LastLink::Keep), find("a/b"));
    EXPECT_EQ(error_of([&] { find("loop"); }), ELOOP);
    EXPECT_EQ(error_of([&] { find("guest.s/x"); }), ENOTDIR);
    EXPECT_EQ(error_of([&] { find("a/missing"); }), ENOENT);
}

TEST_F(Pipes, BlockWakeAndEnd) {
    const VnodeId pipe = make_vnode(kernel, process, Pipe{}, S_IFIFO, "pipe");
    open_vnode(kernel, process, pipe, O_RDONLY);
    const Fd writing_end = open_vnode(kernel, process, pipe, O_WRONLY);
    EXPECT_EQ(read_pipe(kernel, pipe, 1), std::nullopt);
    put_to_sleep(kernel, thread, {.channel = Channel::of(Channel::Kind::Vnode, pipe)});
    EXPECT_EQ(write_pipe(kernel, thread, pipe, std::string(2 * usual_pipe_capacity, 'x')), usual_pipe_capacity);
    EXPECT_TRUE(is_ready(kernel, first_pid));
    EXPECT_EQ(write_pipe(kernel, thread, pipe, "y"), std::nullopt);

    close_descriptor(kernel, process, writing_end);
    EXPECT_EQ(read_pipe(kernel, pipe, unlimited), std::string(usual_pipe_capacity, 'x'));
    EXPECT_EQ(read_pipe(kernel, pipe, 1), "");
}

}  // namespace
}  // namespace cutaway::os
