// Every block that malloc has handed out, with the moments of its birth and death. It is learnt by stopping at the
// allocator's functions as the program first runs, so it does not depend on how any allocator keeps its books.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "history/moment.h"
#include "inspect/inspector.h"

namespace cutaway::view {

struct HeapBlock {
    VirtAddr start;
    u64 size = 0;
    Moment born = 0;
    Moment freed = end_of_time;
    CodeOrigin site;  // the user's call that asked for it; `file` is 0 for a library's own block

    bool holds(VirtAddr address) const { return address == start || address - start < size; }
};

// The argument of a call whose first instruction is next.
u64 argument_of(const Inspector& inspector, const ThreadView& thread, unsigned index);

class HeapLog {
public:
    static constexpr size_t most_blocks = 500'000;

    struct Function;
    static const Function* function_named(std::string_view linker_name);

    explicit HeapLog(Inspector& inspector) : inspector_(inspector) {}

    void start_empty(Pid process, Moment moment);
    void inherit(Pid parent, Pid child, Moment moment);

    // The thread is at the function's first instruction. Returns where it will return to, if that is worth seeing.
    std::optional<VirtAddr> enter(const Function& function, const ThreadView& thread, Moment moment);
    void leave_if_returned(const ThreadView& thread, Moment moment);

    // From this moment on nothing is known, as there were too many blocks.
    Moment full_since() const { return full_since_; }

    // In order of address.
    std::vector<const HeapBlock*> live_blocks(Pid process, Moment moment) const;
    const HeapBlock* freed_block_at(Pid process, Moment moment, VirtAddr address) const;

private:
    struct Heap {
        std::vector<HeapBlock> blocks;    // in order of birth
        std::map<VirtAddr, size_t> live;  // at the end of the run so far
    };

    struct OpenCall {
        const Function* function = nullptr;
        VirtAddr return_address;
        u64 stack_pointer = 0;
        VirtAddr pointer;  // the block that realloc resizes, or where posix_memalign puts its result
        u64 size = 0;
        CodeOrigin site;
    };

    Heap& latest_heap(Pid process) { return heaps_.at(process).rbegin()->second; }
    std::span<const HeapBlock> born_by(Pid process, Moment moment) const;
    CodeOrigin users_site(const ThreadView& thread);
    void add(Heap& heap, const HeapBlock& block);
    static void free(Heap& heap, VirtAddr start, Moment moment);

    Inspector& inspector_;
    std::map<Pid, std::map<Moment, Heap>> heaps_;  // each execve starts another
    std::map<Pid, OpenCall> open_calls_;           // by thread
    std::map<CodeOrigin, bool> is_users_site_;
    size_t block_count_ = 0;
    Moment full_since_ = end_of_time;
};

}  // namespace cutaway::view
