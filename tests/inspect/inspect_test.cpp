
#include "inspect/allocation_tracker.h"
#include "inspect/arguments.h"
#include "inspect/call_stack.h"
#include "machine/guest_run.h"

namespace cutaway {
namespace {

using testing::Pair;

TEST(ShadowCallStack, EndsAllCallsThatALongJumpLeft) {
    ShadowCallStack<ShadowFrame> stack;
    for (const u64 slot : {0x7ff8, 0x7fc8, 0x7f98}) {
        stack.push({VirtAddr(slot)});
    }
    std::vector<u64> ended;
    stack.end_calls_below(VirtAddr(0x7ff8), [&](const ShadowFrame& frame) { ended.push_back(frame.slot.value); });
    EXPECT_THAT(ended, ElementsAre(0x7f98, 0x7fc8));
    EXPECT_EQ(stack.depth(), 1);
}

TEST(ShadowCallStack, KeepsWhatIsPushedThroughItsCursor) {
    ShadowCallStack<ShadowFrame> stack;
    ShadowCallStack<ShadowFrame>::Cursor cursor{};
    stack.attach(&cursor);
    for (u64 depth = 1; depth <= 100; depth++) {
        if (cursor.top == cursor.last) stack.make_room();
        *++cursor.top = {VirtAddr(depth)};
    }
    stack.attach(nullptr);
    EXPECT_EQ(stack.depth(), 100);
    EXPECT_EQ(stack[37].slot, VirtAddr(37));
}

TEST(Arguments, AreInRegistersAndThenAboveTheReturnAddress) {
    CpuState cpu;
    cpu[Rsp] = 0x1000;
    EXPECT_EQ(place_of_argument(cpu, 3).in_register, Rcx);
    EXPECT_EQ(place_of_argument(cpu, 6).on_stack, VirtAddr(0x1008));
    cpu.mode = CpuMode::Bits32;
    EXPECT_EQ(place_of_argument(cpu, 1).on_stack, VirtAddr(0x1008));
}

TEST(CLibrary, KnowsAliasesAndVariantsButNotLookAlikes) {
    EXPECT_EQ(find_allocator_function("__libc_calloc")->name, "calloc");
    EXPECT_EQ(find_string_routine("__strnlen_sse2")->name, "strnlen");
    EXPECT_EQ(find_allocator_function("freeaddrinfo"), nullptr);
    EXPECT_EQ(find_string_routine("strtol"), nullptr);
    EXPECT_EQ(find_string_routine("memalign"), nullptr);
    EXPECT_TRUE(is_string_function("__strtok_r"));
    EXPECT_FALSE(is_string_function("printf"));
}

TEST(AllocationTracker, SeesEveryKindOfCallAndHowFarTheUsersCodeIs) {
    const Workspace workspace;
    const auto source = workspace.write("blocks.c", R"(
        #include <malloc.h>
        #include <stdlib.h>
        #include <string.h>
        int main(void) {
            void *p;
            free(realloc(calloc(3, 5), 40));
            valloc(7), pvalloc(7), posix_memalign(&p, 64, 9), malloc_usable_size(p);
            strdup("four");
        })");
    for (const char* word_size : {"-m64", "-m32"}) {
        test::GuestRun guest(workspace, {workspace.build(source, {"-g", "-w", "-static", "-fno-builtin", word_size})});
        Inspector inspector(guest.machine, guest.host);
        AllocationTracker tracker(inspector);
        tracker.hooks().search(first_pid);
        const auto run_to_hook = [&] {
            const std::set<VirtAddr>& hooks = tracker.hooks().addresses();
            guest.engine.set_breakpoints(&tracker, {hooks.begin(), hooks.end()});
            return guest.run() == Outcome::Requested;
        };
        std::vector<std::pair<u64, size_t>> users_blocks;
        int frees = 0;
        while (run_to_hook()) {
            const ThreadView thread = view_thread(inspector.kernel(), first_pid);
            const std::optional<Allocation> made = tracker.finish_call(thread);
            if (made && made->library_depth) users_blocks.emplace_back(made->size, *made->library_depth);
            if (tracker.begin_call(thread) && !users_blocks.empty()) frees++;
        }
        EXPECT_THAT(users_blocks,
                    ElementsAre(Pair(15, 0), Pair(40, 0), Pair(7, 0), Pair(page_size, 0), Pair(9, 0), Pair(5, 1)));
        EXPECT_EQ(frees, 1);
    }
}

}  // namespace
}  // namespace cutaway
