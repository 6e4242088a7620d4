// Reads the running process's memory in order, without the cost of a copy where its pages are in RAM. That is for
// lenses which look at the guest's memory at each call of strlen or strcmp.
#pragma once

#include <array>
#include <optional>

#include "base/bits.h"
#include "inspect/inspector.h"

namespace cutaway {

// A small TLB, which saves the walk of the page tables.
class Translations {
public:
    // For whenever the kernel has run.
    void forget() { generation_++; }

    std::optional<Frame> frame_of(const Hardware& hardware, VirtAddr address) {
        Entry& entry = entries_[address.page_number() % entries_.size()];
        if (entry.page == address.page_number() && entry.generation == generation_) return entry.frame;
        const PageTableEntry found = walk_page_tables(hardware.ram, hardware.page_table_root, address).page;
        if (!found.has(PageTableEntry::present)) return std::nullopt;
        entry = {address.page_number(), generation_, found.frame()};
        return entry.frame;
    }

private:
    struct Entry {
        u64 page = 0;
        u64 generation = 0;
        Frame frame{};
    };

    std::array<Entry, 4096> entries_{};
    u64 generation_ = 1;
};

class MemoryReader {
public:
    MemoryReader(const Inspector& inspector, Translations& translations, Pid process, VirtAddr address)
        : inspector_(inspector), translations_(translations), process_(process), next_(address) {}

    // The next `size` bytes as a number. Nothing where memory ends.
    std::optional<u64> read(unsigned size) {
        if (size == sizeof(u64) && rest_of_page().size() >= size) {
            skip(size);
            return load<u64>(bytes_.data() - size);
        }
        u64 value = 0;
        for (unsigned index = 0; index < size; index++) {
            if (bytes_.empty() && !refill()) return std::nullopt;
            value |= u64{static_cast<u8>(bytes_.front())} << (8 * index);
            bytes_.remove_prefix(1);
        }
        return value;
    }

    // It is empty where memory ends. No more than its size may be skipped.
    std::string_view rest_of_page() { return !bytes_.empty() || refill() ? bytes_ : std::string_view(); }
    void skip(size_t size) { bytes_.remove_prefix(size); }

    // How many characters of this size there are, up to and with the first that `is_last` accepts.
    template <typename Test>
    u64 count_until(unsigned size, u64 limit, Test is_last) {
        u64 count = 0;
        while (count < limit) {
            const std::optional<u64> character = read(size);
            count++;
            if (!character || is_last(*character)) break;
        }
        return count;
    }

    // Up to the next NUL.
    std::string read_text(size_t longest);

    // With its NUL, or with the byte at which memory ends, if that comes within the limit.
    u64 measure_string(u64 limit);

private:
    bool refill();

    const Inspector& inspector_;
    Translations& translations_;
    Pid process_;
    VirtAddr next_;
    std::string_view bytes_;
    std::string copy_;
};

}  // namespace cutaway
