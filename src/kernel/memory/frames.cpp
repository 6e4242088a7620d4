#include "kernel/memory/frames.h"

#include <cstring>

#include "kernel/kernel.h"

namespace cutaway::os {

Frame Frames::allocate(FrameInfo info) {
    invariant(used_ < count_, "a frame was taken without making room");
    while (first_open_bank_ < taken_.size() && taken_[first_open_bank_] == ~u64{0}) {
        first_open_bank_++;
    }
    if (first_open_bank_ == taken_.size()) {
        taken_.push_back(0);
        banks_.emplace_back();
    }
    const int index = std::countr_one(taken_[first_open_bank_]);
    taken_[first_open_bank_] |= u64{1} << index;
    used_++;
    const auto frame = static_cast<Frame>(first_open_bank_ * bank_size + index);
    (*this)[frame] = info;
    return frame;
}

void Frames::free(Frame frame) {
    const size_t bank = number(frame) / bank_size;
    (*this)[frame] = {};
    taken_[bank] &= ~(u64{1} << (number(frame) % bank_size));
    first_open_bank_ = std::min(first_open_bank_, bank);
    used_--;
}

const FrameInfo& Frames::view(Frame frame) const {
    static constexpr FrameInfo never_used;
    const size_t bank = number(frame) / bank_size;
    return bank < banks_.size() ? (*banks_[bank])[number(frame) % bank_size] : never_used;
}

FrameInfo& Frames::operator[](Frame frame) {
    return banks_[number(frame) / bank_size].edit()[number(frame) % bank_size];
}

Frame allocate_frame(Kernel& kernel, FrameInfo info) {
    info.references = 1;
    const Frame frame = kernel.frames.allocate(info);
    kernel.counters.peak_frames = std::max(kernel.counters.peak_frames, kernel.frames.used());
    return frame;
}

void release(Kernel& kernel, Frame frame) {
    FrameInfo& info = kernel.frames[frame];
    if (--info.references > 0) return;
    if (exists(info.slot)) release(kernel, info.slot);
    kernel.frames.free(frame);
    kernel.hardware.ram.clear(frame);
}

void release(Kernel& kernel, SwapSlot slot) {
    auto& slots = kernel.swap.slots.edit();
    if (--slots[slot].references == 0) slots.remove(slot);
}

std::string_view bytes_of(const Kernel& kernel, Frame frame) {
    return {reinterpret_cast<const char*>(kernel.hardware.ram.readable(frame)), page_size};
}

void write_frame(Kernel& kernel, Frame frame, u64 offset, std::string_view bytes) {
    std::memcpy(kernel.hardware.ram.writable(frame) + offset, bytes.data(), bytes.size());
}

}  // namespace cutaway::os
