// A shadow call stack is our own list of the calls that a thread is in the middle of.
//
// The guest's stack has that list too, as the return addresses that `call` pushes (CS:APP, section 3.7). But finding
// them means unwinding (backtrace.h), which is slow, and fails once the program has overwritten its stack. So a lens
// that sees every call pushes a frame of its own here, with whatever it wants to remember about that call.
//
// Popping is the hard part, since calls and returns do not pair up. longjmp and exceptions leave many functions at
// once, and run no `ret` for them. So each frame records its return slot: the address on the guest's stack where the
// return address lies. The stack grows downwards, which gives one rule for all cases: a call is over as soon as the
// stack pointer is above its return slot.
//
//     the guest's stack               the shadow stack
//     0x7ff8  | return from main |    1: main, slot 0x7ff8
//             |       ...        | <- %rsp after a longjmp to main
//     0x7fc8  | return from f    |    2: f, slot 0x7fc8      both slots are below %rsp,
//     0x7f98  | return from g    |    3: g, slot 0x7f98      so both calls are over
//
// The rules of use:
//   - Each thread has its own stack.
//   - At a return, use end_calls_below() with an address just above the slot that was popped.
//   - Do the same before a push, or a frame that longjmp left may end up buried beneath the new one.
//   - Depths count from 1. Frame 0 is a sentinel that no call made, so top() always has something to give.
//
// The rule assumes one stack for each thread. A program that switches to a stack at a higher address, as coroutines and
// sigaltstack may, seems to have left the calls that are only waiting.
#pragma once

#include <span>
#include <vector>

#include "base/types.h"

namespace cutaway {

// A base for frames that need nothing special.
struct ShadowFrame {
    VirtAddr slot;

    VirtAddr return_slot() const { return slot; }
};

template <typename Frame>
class ShadowCallStack {
public:
    // Lets generated code push and pop by itself, by moving `top`. When that has reached `last`, it must have
    // make_room() called before it pushes.
    struct Cursor {
        Frame* top;
        Frame* last;
    };

    size_t depth() const { return cursor_ != nullptr ? cursor_->top - frames_.data() : depth_; }
    Frame& top() { return cursor_ != nullptr ? *cursor_->top : frames_[depth_]; }
    Frame& operator[](size_t at_depth) { return frames_[at_depth]; }
    const Frame& operator[](size_t at_depth) const { return frames_[at_depth]; }
    std::span<Frame> frames() { return std::span(frames_).subspan(1, depth()); }  // outermost first
    std::span<const Frame> frames() const { return std::span(frames_).subspan(1, depth()); }

    void push(Frame frame) {
        if (cursor_ != nullptr && cursor_->top != cursor_->last) {
            cursor_->top++;
        } else {
            set_depth(depth() + 1);
        }
        top() = std::move(frame);
    }
    void pop() {
        if (cursor_ != nullptr) cursor_->top--;
        if (cursor_ == nullptr) depth_--;
    }
    void clear() { set_depth(0); }

    // Pops each frame whose return slot is below `address`. `on_end` sees it first, while it is still on top.
    template <typename OnEnd>
    void end_calls_below(VirtAddr address, OnEnd on_end) {
        while (top().return_slot() < address && depth() > 0) {
            on_end(top());
            pop();
        }
    }

    // The depth lives in the cursor until this is given null. The stack must not be copied meanwhile.
    void attach(Cursor* cursor) {
        const size_t kept = depth();
        cursor_ = cursor;
        set_depth(kept);
    }
    void make_room() { set_depth(depth()); }

private:
    void set_depth(size_t depth) {
        constexpr size_t spare = 4;
        if (frames_.size() < depth + spare) frames_.resize(2 * (depth + spare));
        depth_ = depth;
        if (cursor_ != nullptr) *cursor_ = {&frames_[depth], &frames_[frames_.size() - 2]};
    }

    std::vector<Frame> frames_ = std::vector<Frame>(1);
    size_t depth_ = 0;
    Cursor* cursor_ = nullptr;
};

}  // namespace cutaway
