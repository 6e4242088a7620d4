#include "lenses/check/rules/omissions.h"

#include "lenses/check/rules/calls.h"

namespace cutaway::check {
namespace {

bool is_wrapper_of_memory_call(const Function& function) {
    constexpr std::array wrappers = {"mmap", "mmap64", "brk", "sbrk", "syscall"};
    return function.symbol != nullptr && std::ranges::count(wrappers, function.symbol->linker_name) != 0;
}

// The C library and the loader also take memory for themselves, such as a thread's stack. Then this is null.
const Function* asker_for_memory(const Checker& checker, LocationId location) {
    const Function* called = nullptr;
    const Function* function = checker.code.location(location).function;
    for (size_t depth = checker.calls().depth(); !is_program_code(function->level); depth--) {
        if (depth == 0) return nullptr;
        called = std::exchange(function, checker.code.location(checker.calls()[depth].call()).function);
        if (function == nullptr) return nullptr;
    }
    return called == nullptr || is_wrapper_of_memory_call(*called) ? function : nullptr;
}

}  // namespace

// A program with a _start of its own need not go through main.
void note_entry(Checker& checker, const Function& function) {
    if (checker.space().progress != Progress::Loading) return;
    const bool goes_to_main = function.file->has_main && function.scope == nullptr;
    checker.space().progress = goes_to_main ? Progress::BeforeMain : Progress::Started;
}

// What libraries allocate while they are being loaded is not the program's heap.
void enter_other_allocator(Checker& checker, VirtAddr return_slot, LocationId location) {
    abandon_frames_below(checker, return_slot);
    if (checker.space().progress == Progress::Loading && users_location(checker, {}) == nullptr) return;
    if (checker.calls().top().return_slot() != return_slot) push_frame(checker, return_slot, {});
    ShadowThread& thread = checker.thread();
    thread.other_allocator_calls.push_back(
        {checker.calls().depth(), checker.code.location(location).function, thread.allocations});
    checker.calls().top().watch_return();
}

void leave_other_allocator(Checker& checker, VirtAddr result) {
    const ShadowThread::OtherAllocatorCall& call = checker.thread().other_allocator_calls.back();
    const bool returns_status = call.function->symbol->linker_name == "posix_memalign";
    const bool has_failed = returns_status ? static_cast<u32>(result.value) != 0 : !result;
    const bool was_passed_on = checker.thread().allocations != call.allocations_before;
    if (!has_failed && !was_passed_on) checker.state.omissions.other_allocators.insert(call.function);
}

void note_untracked_memory(Checker& checker, LocationId location) {
    const Function& function = *checker.code.location(location).function;
    Omissions& omissions = checker.state.omissions;
    if (function.binary == nullptr || !checker.thread().other_allocator_calls.empty()) return;
    if (function.file->hides_allocator) {
        omissions.hidden_allocators.insert(function.binary->file_name());
    } else if (const Function* asker = asker_for_memory(checker, location)) {
        omissions.own_memory.insert(asker);
    }
}

void note_unsearched_end(const ShadowSpace& space, Omissions& omissions) {
    bool has_own_blocks = false;
    space.objects.for_each_live_block([&](Tag tag) {
        const Object& block = *space.objects.find(tag);
        has_own_blocks |= block.fork_depth == space.fork_depth && block.is_librarys_own == 0;
    });
    if (has_own_blocks) omissions.not_searched_for_leaks.insert(space.program);
}

// A forked child has no start of its own to reach.
void note_end(const ShadowSpace& space, Omissions& omissions) {
    if (space.fork_depth == 0 && space.progress != Progress::Started)
        omissions.not_started[space.program] = space.progress;
}

}  // namespace cutaway::check
