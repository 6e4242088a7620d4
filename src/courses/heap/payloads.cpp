#include "courses/heap/payloads.h"

namespace cutaway::heap {
namespace {

// A payload holds a stretch of this noise, which starts at a place of its own. The period is a prime, so bytes that are
// copied to the wrong offset or from the wrong block do not pass. No byte is zero, as those of a fresh heap are.
constexpr u64 period = 8191;

constexpr auto noise = [] {
    std::array<char, period> bytes{};
    Random random;
    for (char& byte : bytes) {
        byte = static_cast<char>(1 + random.below(255));
    }
    return bytes;
}();

// What belongs at the start of `part`, as far as the noise goes without a break.
std::string_view expected(const Payload& payload, Range part) {
    constexpr u64 stride = 2654;
    const u64 phase = (payload.block * stride + (part.start - payload.range.start)) % period;
    return {&noise[phase], std::min(period - phase, part.size())};
}

}  // namespace

void Payload::fill(Guest& guest, Range part) const {
    while (part.start < part.end) {
        const std::string_view bytes = expected(*this, part);
        guest.write(part.start, bytes);
        part.start += bytes.size();
    }
}

std::optional<VirtAddr> Payload::find_damage(Guest& guest, Range part) const {
    while (part.start < part.end) {
        const std::string_view bytes = expected(*this, part);
        const std::string found = guest.read(part.start, bytes.size());
        if (found != bytes) return part.start + (std::ranges::mismatch(bytes, found).in1 - bytes.begin());
        part.start += bytes.size();
    }
    return std::nullopt;
}

void Payloads::add(const Payload& payload) {
    by_block_[payload.block] = payload;
    if (payload.range.size() > 0) by_end_[payload.range.end] = payload.block;
    bytes_ += payload.range.size();
}

void Payloads::remove(u32 block) {
    const Range range = std::exchange(by_block_[block], {}).range;
    if (range.size() > 0) by_end_.erase(range.end);
    bytes_ -= range.size();
}

const Payload* Payloads::first_in(Range range) const {
    const auto found = by_end_.upper_bound(range.start);
    if (found == by_end_.end() || range.start >= range.end) return nullptr;
    const Payload& payload = by_block_[found->second];
    return payload.range.start < range.end ? &payload : nullptr;
}

}  // namespace cutaway::heap
