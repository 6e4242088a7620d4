#include "lenses/check/shadow/shadow_memory.h"

#include <cstring>
#include <utility>

#include "base/bits.h"

namespace cutaway::check {
namespace {

constexpr ShadowPage defined_page;

u64 part_in_page(VirtAddr address, u64 size) {
    return std::min(size, page_size - address.page_offset());
}

void copy(const ShadowPage& from, u64 from_offset, ShadowPage& to, u64 to_offset, u64 size) {
    std::memcpy(&to.undefined[to_offset], &from.undefined[from_offset], size);
    std::memcpy(&to.tags[to_offset], &from.tags[from_offset], size);
}

}  // namespace

void ShadowMemory::attach(ShadowCache* cache) {
    finish_straddling_store();
    cache_ = cache;
}

const ShadowPage& ShadowMemory::page(VirtAddr address) {
    finish_straddling_store();
    const u64 start = address.page_start().value;
    if (cache_ != nullptr && cache_->page(address).readable == start) {
        return *reinterpret_cast<const ShadowPage*>(start + cache_->page(address).shift);
    }
    const ShadowPage* found = pages_.find(address.page_number());
    if (found == nullptr && packed_pages_.find(address.page_number()) != nullptr) return edit_page(address);
    if (found == nullptr) found = &defined_page;
    if (cache_ != nullptr) cache_->set_page(address, found->undefined.data(), false);
    return *found;
}

const ShadowPage& ShadowMemory::peek(VirtAddr address, ShadowPage& room) {
    finish_straddling_store();
    const PackedPage* packed = packed_pages_.find(address.page_number());
    if (packed == nullptr) return page(address);
    room = packed->unpack();
    return room;
}

// Gives the page a shadow of its own, at full size.
ShadowPage& ShadowMemory::open_page(u64 number) {
    std::shared_ptr<ShadowPage>& slot = pages_.slot(number);
    if (slot.use_count() == 1) return *slot;

    const PackedPage* packed = packed_pages_.find(number);
    const bool was_packed = packed != nullptr || (slot && slot == written_page_);
    const auto own = std::make_shared<ShadowPage>(packed != nullptr ? packed->unpack() : slot ? *slot : defined_page);
    if (packed != nullptr) packed_pages_.slot(number).reset();
    packing_.add(number, was_packed, now_);
    while (const std::optional<u64> surplus = packing_.take_surplus()) {
        if (surplus != number) pack_page(*surplus);
    }
    slot = own;
    return *slot;
}

void ShadowMemory::pack_page(u64 number) {
    const ShadowPage* page = pages_.find(number);
    if (page == nullptr || page == undefined_page_.get() || page == written_page_.get()) return;
    const bool is_plain = std::memcmp(page, &defined_page, sizeof defined_page) == 0;
    if (!is_plain) packed_pages_.slot(number) = std::make_shared<PackedPage>(*page);
    if (!written_page_) written_page_ = std::make_shared<ShadowPage>();
    pages_.slot(number) = is_plain ? written_page_ : nullptr;
    if (cache_ != nullptr) cache_->forget_page(VirtAddr(number * page_size));
}

// A mapping may be terabytes long, so only the pages that are present are visited.
std::vector<u64> ShadowMemory::present_pages(u64 first, u64 end) const {
    std::vector<u64> present;
    const auto add = [&](u64 number) { present.push_back(number); };
    pages_.for_each(first, end, add);
    packed_pages_.for_each(first, end, add);
    return present;
}

ShadowPage& ShadowMemory::edit_page(VirtAddr address) {
    finish_straddling_store();
    const u64 start = address.page_start().value;
    if (cache_ != nullptr && cache_->page(address).writable == start) {
        return *reinterpret_cast<ShadowPage*>(start + cache_->page(address).shift);
    }
    ShadowPage& own = open_page(address.page_number());
    if (cache_ != nullptr) cache_->set_page(address, own.undefined.data(), true);
    return own;
}

void ShadowMemory::look_up(VirtAddr address, u64 size, bool writes, u64 now) {
    now_ = now;
    const u64 first = part_in_page(address, size);
    if (first == size) {
        if (writes) edit_page(address);
        if (!writes) page(address);
        return;
    }
    if (!bounce_) bounce_ = std::make_shared<ShadowPage>();
    copy(page(address), address.page_offset(), *bounce_, 0, first);
    copy(page(address + first), 0, *bounce_, first, size - first);
    cache_->forget_page(address + first);
    cache_->divert_page(address, bounce_->undefined.data());
    straddling_store_ = address;
    straddling_size_ = writes ? size : 0;
}

void ShadowMemory::finish_straddling_store() {
    if (straddling_size_ == 0) return;
    const u64 size = std::exchange(straddling_size_, 0);
    const u64 first = part_in_page(straddling_store_, size);
    copy(*bounce_, 0, edit_page(straddling_store_), straddling_store_.page_offset(), first);
    copy(*bounce_, first, edit_page(straddling_store_ + first), 0, size - first);
}

void ShadowMemory::replace_page(VirtAddr address, std::shared_ptr<ShadowPage> page) {
    finish_straddling_store();
    pages_.slot(address.page_number()) = std::move(page);
    if (packed_pages_.find(address.page_number()) != nullptr) packed_pages_.slot(address.page_number()).reset();
    if (cache_ != nullptr) cache_->forget_page(address);
}

void ShadowMemory::fill(VirtAddr start, u64 size, bool is_undefined) {
    while (size > 0) {
        u64 part = part_in_page(start, size);
        if (part < page_size) {
            ShadowPage& own = edit_page(start);
            std::memset(&own.undefined[start.page_offset()], is_undefined ? 0xff : 0, part);
            std::memset(&own.tags[start.page_offset()], 0, part);
        } else if (is_undefined) {
            if (!undefined_page_) {
                undefined_page_ = std::make_shared<ShadowPage>();
                undefined_page_->undefined.fill(0xff);
            }
            replace_page(start, undefined_page_);
        } else {
            part = align_down(size, page_size);
            finish_straddling_store();
            for (const u64 number : present_pages(start.page_number(), (start + part).page_number())) {
                replace_page(VirtAddr(number * page_size), nullptr);
            }
        }
        start += part;
        size -= part;
    }
}

void ShadowMemory::move_pages(VirtAddr from, VirtAddr to, u64 size) {
    finish_straddling_store();
    for (const u64 number : present_pages(from.page_number(), (from + size).page_number())) {
        const VirtAddr address(number * page_size);
        const VirtAddr target = to + (address - from);
        replace_page(target, pages_.slot(number));
        if (packed_pages_.find(number) != nullptr)
            packed_pages_.slot(target.page_number()) = packed_pages_.slot(number);
        pack_page(target.page_number());  // the packing policy does not know it by its new number
        replace_page(address, nullptr);
    }
}

std::optional<VirtAddr> ShadowMemory::first_undefined(VirtAddr start, u64 size) {
    while (size > 0) {
        const u64 part = part_in_page(start, size);
        const u8* bits = &page(start).undefined[start.page_offset()];
        if (std::memcmp(bits, defined_page.undefined.data(), part) != 0) {
            return start + (std::find_if(bits, bits + part, [](u8 byte) { return byte != 0; }) - bits);
        }
        start += part;
        size -= part;
    }
    return std::nullopt;
}

u64 ShadowMemory::read(Half half, VirtAddr address, unsigned size) {
    const u64 first = part_in_page(address, size);
    std::array<u8, sizeof(u64)> bytes{};
    std::memcpy(bytes.data(), &(page(address).*half)[address.page_offset()], first);
    if (first < size) std::memcpy(&bytes[first], (page(address + first).*half).data(), size - first);
    return load<u64>(bytes.data());
}

void ShadowMemory::set_tag(VirtAddr address, unsigned size, Tag tag) {
    for (unsigned index = 0; index < size; index++) {
        edit_page(address + index).tags[(address + index).page_offset()] = tag >> (8 * index);
    }
}

std::vector<VirtAddr> ShadowMemory::written_pages(VirtAddr start, VirtAddr end) {
    finish_straddling_store();
    std::vector<VirtAddr> written;
    for (const u64 number : present_pages(start.page_number(), end.page_round_up().page_number())) {
        const bool is_untouched = undefined_page_ && pages_.find(number) == undefined_page_.get();
        if (!is_untouched) written.emplace_back(number * page_size);
    }
    return written;
}

}  // namespace cutaway::check
