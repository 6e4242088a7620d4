// Shadow memory: beside each byte of the guest's memory, the checker keeps what it knows about that byte.
//
// Fresh memory from malloc, and a new stack frame, hold whatever was there before. A program that uses such a value
// runs on without complaint, and only goes wrong sometimes (CS:APP, section 9.11.2). To catch that, each bit of memory
// and of the registers has a shadow bit that says whether it is defined. The idea is Memcheck's, which calls them V
// bits (Seward and Nethercote, "Using Valgrind to detect undefined value errors with bit-precision", 2005). Here a V
// bit of 1 means undefined:
//
//                             value          V bits
//     int x;                  ?? ?? ?? ??    ff ff ff ff
//     int y = x & 0xff;       ?? 00 00 00    ff 00 00 00     the mask has defined three of the bytes
//     if (y > 1000)           fine: it is false whatever the first byte is
//     if (y > 10)             reported
//
// The rules of definedness:
//   - malloc and the making of a stack frame set the V bits. A store copies those of its value, and the kernel's writes
//     clear them.
//   - Copying an undefined value is no error, since correct programs copy the padding in their structs. Nor is
//     computing with one: the V bits follow the arithmetic (instrument/definedness.h).
//   - It is an error when the value can change what the program does: in a branch, in an address, or as the input of a
//     system call or of a library function that the checker knows.
//
// Each byte has a second byte of shadow, for the tag of the pointer that it is part of (instrument/provenance.h). So
// a guest's page has two pages of shadow, laid out as it is:
//
//     guest page     [ ... x ... p ... ]
//     ShadowPage     [ ... V ... V ... ][ ... 0 ... tag ... ]
//
// Shadows go by virtual address, so swapping changes nothing. They are shared between copies until one side writes,
// which makes fork and snapshots cheap.
#pragma once

#include <optional>

#include "base/sparse_array.h"
#include "lenses/check/shadow/packed_page.h"
#include "lenses/check/shadow/packing_policy.h"
#include "lenses/check/shadow/shadow_cache.h"

namespace cutaway::check {

// The most bytes that instrumented code looks up at once.
constexpr u64 widest_look_up = 256;

// Where nothing was ever said, memory is defined and holds no tags. A page of shadow is twice the size of the guest's,
// so those that are not in use are packed.
class ShadowMemory {
public:
    // It keeps the ShadowCache's pages true until it is given null, and must not be copied meanwhile.
    void attach(ShadowCache* cache);

    // The most bytes that the pages at full size may take.
    void set_budget(u64 bytes) { packing_.set_limit(bytes / sizeof(ShadowPage)); }

    // The slow path of instrumented code: afterwards the ShadowCache's shift is right for these bytes.
    void look_up(VirtAddr address, u64 size, bool writes, u64 now);

    // These also remove tags.
    void define(VirtAddr start, u64 size) { fill(start, size, false); }
    void undefine(VirtAddr start, u64 size) { fill(start, size, true); }

    void move_pages(VirtAddr from, VirtAddr to, u64 size);

    std::optional<VirtAddr> first_undefined(VirtAddr start, u64 size);

    // For up to a word.
    u64 undefined_bits(VirtAddr address, unsigned size) { return read(&ShadowPage::undefined, address, size); }
    Tag tag(VirtAddr address, unsigned size) { return read(&ShadowPage::tags, address, size); }
    void set_tag(VirtAddr address, unsigned size, Tag tag);

    // Leaves a packed page packed, and gives a copy of it in `room`.
    const ShadowPage& peek(VirtAddr address, ShadowPage& room);

    // The pages in a range that the guest may have stored a pointer in.
    std::vector<VirtAddr> written_pages(VirtAddr start, VirtAddr end);

private:
    using Half = decltype(&ShadowPage::tags);

    const ShadowPage& page(VirtAddr address);
    ShadowPage& edit_page(VirtAddr address);
    ShadowPage& open_page(u64 number);
    void pack_page(u64 number);
    std::vector<u64> present_pages(u64 first, u64 end) const;
    void fill(VirtAddr start, u64 size, bool is_undefined);
    void replace_page(VirtAddr address, std::shared_ptr<ShadowPage> page);
    u64 read(Half half, VirtAddr address, unsigned size);
    void finish_straddling_store();

    SparseArray<ShadowPage> pages_;
    SparseArray<PackedPage> packed_pages_;  // a page is in one of the two at most
    PackingPolicy packing_;
    u64 now_ = 0;

    // Whole pages that are alike share one of these.
    std::shared_ptr<ShadowPage> undefined_page_;
    std::shared_ptr<ShadowPage> written_page_;  // it is defined and has no tags, but may hold pointers
    ShadowCache* cache_ = nullptr;

    // An access that spans two pages is served from this copy. A store is carried over before the next look-up.
    std::shared_ptr<ShadowPage> bounce_;
    VirtAddr straddling_store_;
    u64 straddling_size_ = 0;
};

}  // namespace cutaway::check
