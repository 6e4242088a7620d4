#include "lenses/cores/wait_lens.h"

#include <linux/futex.h>

#include "inspect/backtrace.h"
#include "inspect/variable_names.h"

namespace cutaway {
namespace {

constexpr size_t most_named_words = 500;

bool is_futex_wait(const SystemCallEvent& call) {
    const u64 operation = call.arguments[1] & FUTEX_CMD_MASK;
    return call.name.starts_with("futex") &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI);
}

LockWait describe_wait(Inspector& inspector, const ThreadView& thread, VirtAddr word) {
    constexpr size_t deepest = 24;
    const Backtrace calls = name_frames(inspector, unwind_stack(inspector, thread, deepest));
    LockWait wait = {without_library_members(name_variable(inspector, thread, word).name)};
    const StackFrame* own = calls.users_frame();
    if (own == nullptr) {
        wait.function = calls.frames.front().binary;
        return wait;
    }
    wait.function = (own != calls.frames.data() ? std::prev(own) : own)->function;
    wait.source = own->source;
    return wait;
}

}  // namespace

void WaitLens::on_system_call(const SystemCallEvent& call) {
    if (is_futex_wait(call)) asleep_since_[call.thread] = cycles_of_running_core(inspector_.kernel());
}

// A call that finds the word changed already does not sleep.
void WaitLens::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    const auto since = asleep_since_.extract(call.thread);
    if (since.empty() || result.value == -EAGAIN) return;
    LockWait& row = rows_[row_for(call)];
    row.waits++;
    row.cycles += cycles_of_running_core(inspector_.kernel()) - since.mapped();
}

// Waits without a variable, such as joins, are told apart by their lines. Past a limit they all share one row.
size_t WaitLens::row_for(const SystemCallEvent& call) {
    const std::pair word(call.process, VirtAddr(call.arguments[0]));
    if (const auto known = rows_by_word_.find(word); known != rows_by_word_.end()) return known->second;
    const bool has_room = rows_by_word_.size() < most_named_words;
    const LockWait wait =
        has_room ? describe_wait(inspector_, view_thread(inspector_.kernel(), call.thread), word.second) : LockWait{};
    const auto is_same = [&](const LockWait& other) {
        const bool has_same_line = other.source.file == wait.source.file && other.source.line == wait.source.line;
        return other.lock == wait.lock && other.function == wait.function && (!wait.lock.empty() || has_same_line);
    };
    const size_t row = std::ranges::find_if(rows_, is_same) - rows_.begin();
    if (row == rows_.size()) rows_.push_back(wait);
    if (has_room) rows_by_word_[word] = row;
    return row;
}

std::vector<LockWait> WaitLens::finish() const {
    std::vector<LockWait> sorted = rows_;
    std::ranges::stable_sort(sorted, std::greater(), &LockWait::cycles);
    return sorted;
}

}  // namespace cutaway
