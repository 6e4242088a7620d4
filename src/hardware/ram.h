// Physical memory. Copies of a Ram share their frames until one of them writes, so a copy is cheap, and a frame
// takes host memory only once it is written. Which frames are free is the kernel's business.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "base/types.h"

namespace cutaway {

class Ram {
public:
    explicit Ram(u64 bytes = 0) : frame_count_(bytes / page_size) {}

    u64 frame_count() const { return frame_count_; }

    // A frame's bytes. The pointer is good until the lease is next revoked.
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

    // The engine keeps pointers into frames from one run to the next, and may do so while it holds the lease.
    // Copying this Ram, assigning to it, or moving a frame that was lent out revokes the lease.
    using Lease = std::shared_ptr<const void>;
    Lease lease();
    bool is_leased_to(const Lease& lease) const { return lease != nullptr && lease == lessor_.lease; }
    void revoke_lease() { lessor_.lease.reset(); }

    // As readable(), for the holder of the lease, who may also write through the pointer if the frame is_own().
    const u8* lend(Frame frame);
    // The holder has dropped its pointers to this frame.
    void take_back(Frame frame);
    // Whether writable() would leave the frame where it is.
    bool is_own(Frame frame) const;

private:
    struct alignas(host_line_size) Page {
        std::array<u8, page_size> bytes{};
    };

    static constexpr size_t frames_per_bank = 64;
    struct Bank {
        std::array<std::shared_ptr<Page>, frames_per_bank> pages;  // null for a frame of zeros
    };

    struct Lessor {
        mutable Lease lease;
        std::vector<u64> lent;  // a word for each bank, a bit for each frame

        Lessor() = default;
        Lessor(const Lessor& other) { *this = other; }
        Lessor& operator=(const Lessor& other);
    };

    const Page* find(Frame frame) const;
    std::shared_ptr<Page>& own_slot(Frame frame);
    void before_moving(Frame frame);

    u64 frame_count_;
    std::vector<std::shared_ptr<Bank>> banks_;
    Lessor lessor_;
};

}  // namespace cutaway
