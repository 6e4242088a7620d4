// What follows for compiled code from the CPU's assumptions.
#pragma once

#include "accelerator/context.h"

namespace cutaway::accelerator {

struct CodeShape {
    CodeShape() = default;
    explicit CodeShape(const CodeAssumptions& assumptions);

    // Each page of code has a row in Context::fetch_tlb: an entry for the page, and then one for each line.
    size_t row_length() const { return 1 + (page_size >> fetch.line_bits); }
    size_t page_entry(const CodePage& page) const { return 1 + page.number * row_length(); }
    size_t line_entry(const CodePage& page, VirtAddr byte) const {
        return page_entry(page) + 1 + (byte.page_offset() >> fetch.line_bits);
    }
    bool has_room_for(size_t pages) const { return (pages + 2) * row_length() <= fetch_tlb_size; }  // a block adds two

    size_t soft_tlb_size() const { return is_modelled ? soft_tlb_lines : walked_page_count; }
    size_t soft_tlb_index(VirtAddr address) const {
        return accelerator::soft_tlb_index(address, data_line_bits, soft_tlb_size());
    }

    bool is_written_through(ir::AccessKind kind) const {
        return writes_through && (kind == ir::AccessKind::Write || kind == ir::AccessKind::Modify);
    }

    bool has_cores() const { return cores > 1; }
    bool charges_fetch_tolls() const { return fetch_toll.value_or(0) != 0; }
    bool has_quick_fetches() const { return fetch_toll || copied_tlbs[Itlb]; }

    // A lens expects each call and return to end its region.
    bool inlines_calls() const { return !reports_calls && !has_rewriters; }
    bool groups_accesses() const { return flat_window != nullptr && allows_groups; }

    HierarchyConfig hierarchy;
    interpreter::FetchRule fetch;
    bool is_modelled = false;
    unsigned data_line_bits = page_bits;

    // The shapes of the first-level TLBs' working copies, by TlbLevel. A side with none goes to the plain model.
    std::array<std::optional<TlbConfig>, 2> copied_tlbs;

    // Once a second core has run, each has working copies of its own, and accesses may need the bus.
    u32 cores = 1;
    u64 bytes_per_core = 0;  // in each FastCache::Storage

    // Set if a fetch meets no cache and no TLB, and so always stalls for the same time. Compiled code leaves it out.
    std::optional<u64> fetch_toll;

    u8* flat_window = nullptr;  // its start, if compiled code expects pages there; see flat_window.h

    bool allows_groups = false;  // of accesses; see neighbours.h
    bool writes_through = false;
    bool reports_calls = false;
    bool has_watchpoints = false;
    bool has_rewriters = false;
};

}  // namespace cutaway::accelerator
