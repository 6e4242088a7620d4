// Physical memory. Copies of a Ram share their frames until one of them writes, so a copy is cheap, and a frame
// takes host memory only once it is written. That sharing is the simulator's own, for rewinding; the guest cannot see
// it, and it is apart from the copy-on-write of fork(). Which frames are free is the kernel's business.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "hardware/invalidations.h"

namespace cutaway {

class Ram {
public:
    struct alignas(host_line_size) Page {
        std::array<u8, page_size> bytes{};
    };

    explicit Ram(u64 bytes = 0) : frame_count_(bytes / page_size) {}

    u64 frame_count() const { return frame_count_; }

    // A frame's bytes. They move if the frame is cleared, or is first written after the Ram was copied.
    const u8* readable(Frame frame) const;
    u8* writable(Frame frame);

    u64 read_word(PhysAddr address) const;
    void write_word(PhysAddr address, u64 word);

    // Fills a frame with zeros, and gives its host memory back.
    void clear(Frame frame);

    u64 hash(Frame frame) const;
    bool operator==(const Ram& other) const;

    // How many frames take host memory that is not shared with `other`.
    u64 frames_apart_from(const Ram& other) const;

    // Whether writable() would leave the frame's bytes where they are, since no copy shares them.
    bool is_unshared(Frame frame) const;
    bool is_shared(Frame frame) const { return takes_host_memory(frame) && !is_unshared(frame); }
    bool takes_host_memory(Frame frame) const { return find(frame) != nullptr; }

    // Keeps the frame in this page, which has the same bytes. It is for the CPU, which knows that it has made them
    // move.
    void rehouse(Frame frame, std::shared_ptr<Page> page) { own_slot(frame) = std::move(page); }

    InvalidationQueue invalidations;

private:
    static constexpr size_t frames_per_bank = 64;
    struct Bank {
        std::array<std::shared_ptr<Page>, frames_per_bank> pages;  // null for a frame of zeros
    };

    const Page* find(Frame frame) const;
    std::shared_ptr<Page>& own_slot(Frame frame);

    u64 frame_count_;
    std::vector<std::shared_ptr<Bank>> banks_;
};

}  // namespace cutaway
