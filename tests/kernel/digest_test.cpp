#include "kernel/digest.h"

#include "kernel/booted.h"

namespace cutaway::os {
namespace {

using Digests = Booted;

u64 whole_digest(const Kernel& kernel) {
    return digest_kernel(kernel, {kernel, {}}, {}).value;
}

TEST_F(Digests, TellApartWhatTheGuestCanObserve) {
    std::set<u64> seen = {whole_digest(kernel)};
    const auto is_new = [&] { return seen.insert(whole_digest(kernel)).second; };
    process.uid.saved++;
    EXPECT_TRUE(is_new());
    process.groups.edit().push_back(7);
    EXPECT_TRUE(is_new());
    thread.alternate_stack.size = page_size;
    EXPECT_TRUE(is_new());
    kernel.files.open_files[process.descriptors[1].file].offset++;
    EXPECT_TRUE(is_new());
    memory.put<u8>(VirtAddr(thread.cpu[Rsp]), 9);
    EXPECT_TRUE(is_new());
}

TEST_F(Digests, IgnoreHowAStateWasReached) {
    map_pages(1);
    const u64 before = whole_digest(kernel);
    memory.put<u8>(base, 0);
    memory.put<u8>(VirtAddr(thread.cpu[Rsp]) - 2 * page_size, 9);
    close_descriptor(kernel, process, open_vnode(kernel, process, kernel.files.root, O_RDONLY));
    thread.instructions++;
    EXPECT_EQ(whole_digest(kernel), before);
}

TEST(Digest, FoldsAsStoredSchedulesExpect) {
    EXPECT_EQ(digest_of(0), 0xe220a8397b1dcdafU);
}

}  // namespace
}  // namespace cutaway::os
