#include "hardware/ram.h"

#include <xxhash.h>

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"

namespace cutaway {

alignas(host_line_size) constexpr std::array<u8, page_size> zeros{};

bool Ram::is_unshared(Frame frame) const {
    const size_t index = static_cast<size_t>(frame);
    const size_t bank = index / frames_per_bank;
    return bank < banks_.size() && banks_[bank].use_count() == 1 &&
           banks_[bank]->pages[index % frames_per_bank].use_count() == 1;
}

const Ram::Page* Ram::find(Frame frame) const {
    const size_t index = static_cast<size_t>(frame);
    const size_t bank = index / frames_per_bank;
    if (bank >= banks_.size() || !banks_[bank]) return nullptr;
    return banks_[bank]->pages[index % frames_per_bank].get();
}

std::shared_ptr<Ram::Page>& Ram::own_slot(Frame frame) {
    const size_t index = static_cast<size_t>(frame);
    invariant(index < frame_count_, "a frame lies beyond the end of RAM");
    if (index / frames_per_bank >= banks_.size()) banks_.resize(index / frames_per_bank + 1);
    std::shared_ptr<Bank>& bank = banks_[index / frames_per_bank];
    if (bank.use_count() != 1) bank = bank ? std::make_shared<Bank>(*bank) : std::make_shared<Bank>();
    return bank->pages[index % frames_per_bank];
}

const u8* Ram::readable(Frame frame) const {
    const Page* page = find(frame);
    return page != nullptr ? page->bytes.data() : zeros.data();
}

u8* Ram::writable(Frame frame) {
    std::shared_ptr<Page>& page = own_slot(frame);
    if (page.use_count() != 1) {
        invalidations.add(frame);
        page = page ? std::make_shared<Page>(*page) : std::make_shared<Page>();
    }
    return page->bytes.data();
}

void Ram::clear(Frame frame) {
    invalidations.add(frame);
    if (find(frame) != nullptr) own_slot(frame).reset();
}

u64 Ram::read_word(PhysAddr address) const {
    return load<u64>(readable(frame_of(address)) + address.page_offset());
}

void Ram::write_word(PhysAddr address, u64 word) {
    store(writable(frame_of(address)) + address.page_offset(), word);
}

u64 Ram::hash(Frame frame) const {
    return XXH3_64bits(readable(frame), page_size);
}

u64 Ram::frames_apart_from(const Ram& other) const {
    u64 count = 0;
    for (size_t bank = 0; bank < banks_.size(); bank++) {
        if (!banks_[bank] || (bank < other.banks_.size() && banks_[bank] == other.banks_[bank])) continue;
        for (size_t index = bank * frames_per_bank; index < (bank + 1) * frames_per_bank; index++) {
            const Page* page = find(static_cast<Frame>(index));
            if (page != nullptr && page != other.find(static_cast<Frame>(index))) count++;
        }
    }
    return count;
}

bool Ram::operator==(const Ram& other) const {
    const size_t frames_in_use = std::max(banks_.size(), other.banks_.size()) * frames_per_bank;
    for (size_t index = 0; index < frames_in_use; index++) {
        const u8* mine = readable(static_cast<Frame>(index));
        const u8* theirs = other.readable(static_cast<Frame>(index));
        if (mine != theirs && std::memcmp(mine, theirs, page_size) != 0) return false;
    }
    return frame_count_ == other.frame_count_;
}

}  // namespace cutaway
