// The allocation tracker learns which heap blocks a program has.
//
// The kernel cannot tell us. It hands out whole pages through brk and mmap, and malloc cuts them into blocks in user
// space (CS:APP, section 9.9). We could read malloc's own headers and lists, but each allocator has different ones, and
// a faulty program overwrites them. So we watch the calls instead, as library interpositioning does (section 7.13),
// but with breakpoints, so that the guest stays as it is and static programs work too:
//
//     main:   call malloc  ------>  malloc:  (1) the size and the return address are read here
//                                            ...   calls that malloc makes to its own kin are ignored
//         (2) %rax is the block  <------     ret
//
//     main:   call free  -------->  free:    (3) the block is given up here
//
// A block is born at (2), since only then is its address known. It dies at (3), without waiting for free to return,
// because another thread may be given the same address before that.
//
// The rules of use:
//   - Call hooks().search() whenever a process has loaded more code.
//   - Keep a breakpoint on each of hooks().addresses(). They grow as new return addresses are seen.
//   - At each breakpoint, call finish_call() and then begin_call(). It does no harm if the breakpoint is another's.
//   - Call forget_process() when a process execs.
//
// The tracker keeps no table of blocks, since its users want different ones: a trace, a profile, or every block with
// its lifetime. `cutaway check` needs more speed than breakpoints give, so it has its own compiled-in hooks, but it
// reads the same table of functions (c_library.h).
#pragma once

#include <map>
#include <optional>

#include "inspect/c_library.h"
#include "inspect/function_hooks.h"

namespace cutaway {

// What one call did. Either address may be null: malloc has no old block, and free no new one.
struct Allocation {
    VirtAddr old_block;
    VirtAddr new_block;
    u64 size = 0;

    // The innermost call in the user's own code. If there is none, it is the call of the allocator.
    CodeOrigin site;
    // How many library functions, such as strdup, stand between the user's call and the allocator.
    std::optional<size_t> library_depth;
};

class AllocationTracker {
public:
    explicit AllocationTracker(Inspector& inspector);

    FunctionHooks& hooks() { return hooks_; }
    const FunctionHooks& hooks() const { return hooks_; }

    // Gives the allocation that the thread has just returned from, unless that failed.
    std::optional<Allocation> finish_call(const ThreadView& thread);
    // Notes the call that the thread has just made. If that frees a block, it gives the result at once.
    std::optional<Allocation> begin_call(const ThreadView& thread);
    void forget_process(Pid process);

private:
    struct PendingCall {
        const AllocatorFunction* function = nullptr;
        Pid process{};
        VirtAddr return_address;
        u64 stack_pointer = 0;
        VirtAddr first_argument;
        Allocation allocation;
    };

    void find_site(const ThreadView& thread, VirtAddr return_address, Allocation& allocation);
    bool is_users(CodeOrigin origin);

    Inspector* inspector_;
    FunctionHooks hooks_;
    std::map<Pid, PendingCall> pending_;  // by thread
    std::map<CodeOrigin, bool> is_users_;
};

}  // namespace cutaway
