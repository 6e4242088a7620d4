// The soft TLB: the accelerator's way round the plain model of memory.
//
// An emulator's soft TLB is a direct-mapped table from guest addresses to host addresses. This one has an entry for
// each line of the L1d that was lately used, or for each page when no cache is modelled. While an entry stands, an
// access to its line is known to be allowed, and to hit both the dTLB and the L1d. So compiled code need only compare
// the address, store two timestamps (fast_cache.h), and go to the bytes (flat_window.h).
//
// An access that finds no entry comes here, or to a back end's short cut for this class, goes through the model, and
// usually leaves one behind. An entry is cleared as soon as its line or its page is evicted, so the figures are exactly
// those of the plain model.
//
// The entries are those of the running core, and all go at the end of its turn. soft_tlb_cores.cpp has that part.
#pragma once

#include "accelerator/fetch_tlb.h"
#include "accelerator/flat_window.h"
#include "accelerator/trace.h"

namespace cutaway::accelerator {

class SoftTlb final : public interpreter::MemoryPort {
public:
    static constexpr i64 entries_after_page_reuse = 32;  // for these two, see is_worth_an_entry()
    static constexpr i64 entries_after_line_reuse = 256;

    // The host is likely to miss where the guest does, and sees no stride in the slow path's loads. So at a miss it is
    // asked for these lines around the guest's.
    static constexpr std::array prefetched_lines = {1, -1, 2, -2, 6, -6};

    SoftTlb(Context& context, const CodeShape& shape);

    void reset(BlockCache& blocks);

    // While the CodeShape has this window, pages go into it where they can, and only those get entries.
    FlatWindow window;
    void forget_everything();

    void serve_misses() { queue_.serve(); }

    void attach(Hardware& hardware, Invalidations& invalidations) override;
    void forget(const Invalidations& invalidations) override;
    void publish_counts() override;
    void publish_contents() override;
    u8* access(VirtAddr address, unsigned size, ir::AccessKind kind, Costs& costs) override;
    void fetch(BlockInstruction instruction, u64 time) override;
    void set_watchpoints(std::vector<Watchpoint> watchpoints) override;

    // The access is at base + offset. If the offset is within the line, a neighbouring access of the same kind is sure
    // to hit, and may use the same base. Otherwise it is far outside. After a fault, the base is null.
    struct HostAddress {
        u8* base;
        u64 offset;
    };
    static constexpr u32 far_outside = 1 << 30;

    // For compiled code that has found no entry. The fetch fails if the code in memory is no longer what was compiled.
    using AccessFunction = HostAddress (*)(SoftTlb& self, VirtAddr address, unsigned size, Costs& costs);
    AccessFunction access_and_fill_for(ir::AccessKind kind) const;
    bool confirm_and_fetch(BlockInstruction instruction, u64 time);

    // For a group of accesses (neighbours.h) whose check has failed, without caches and with them. The address is that
    // of its leader, which comes now. They return whether compiled code may go on.
    bool cover_pages(VirtAddr address, const Safepoint& group);
    bool cover_lines(VirtAddr address, const GroupSafepoint& group);

    // Adds so many times the CodeShape::fetch_toll to the totals.
    void count_fetch_tolls(u64 count);

    FetchTlb fetches;

private:
    std::optional<Page> find_page(VirtAddr address, bool writes) override;
    bool look_up(VirtAddr address, PhysAddr physical, bool writes, bool counts_miss, Costs& costs) override;

    void use_bus(VirtAddr address, PhysAddr physical, u64 size, bool writes, Costs& costs) override;
    bool needs_bus(PhysAddr physical, bool writes) const {
        return shape_.has_cores() && hardware_->bus.is_needed(core_, physical, writes);
    }
    CoreSet find_holders(CoreSet snoopers, u64 block);
    void for_each_copy(CoreSet holders, PhysAddr address, auto visit);
    void switch_core(u32 core);
    void describe_core();

    template <ir::AccessKind Kind>
    AccessFunction access_function() const;
    template <ir::AccessKind Kind, Path P>
    WITH_HOST_VECTORS static HostAddress access_and_fill(SoftTlb& self, VirtAddr address, unsigned size, Costs& costs);
    using Search = FirstLevel<Dtlb, L1d>::Search;
    template <Path P>
    Search look_up_and_fill(VirtAddr address, WalkedPage& page, bool writes, bool counts_miss, Costs& costs);
    bool is_worth_an_entry(bool has_hit_tlb, Search in_cache);
    void fill_entry(VirtAddr address, const WalkedPage& page, FastCache::Way in_cache, FastCache::Way in_tlb);
    template <ir::AccessKind Kind>
    [[gnu::noinline]] static HostAddress access_unusually(SoftTlb& self, VirtAddr address, unsigned size, Costs& costs);
    u8* access_two_lines(VirtAddr address, unsigned size, ir::AccessKind kind);
    WalkedPage* find_walked(VirtAddr address, bool writes) const;
    u32& pointers_to(Frame frame);
    bool is_pointed_at(Frame frame) { return pointers_to(frame) != 0; }
    WalkedPage* walk(VirtAddr address, bool writes);

    size_t index_of(VirtAddr address) const { return soft_tlb_index(address, data_line_bits_, size_); }
    SoftTlbEntry& entry_at(size_t index) const { return entry_before(&context_, index); }
    bool has_entry(VirtAddr line, bool writes) const;
    void refresh(size_t index);
    void write_through(size_t index, u64 offset);
    void withhold_if_watched(VirtAddr address);
    void clear_entry(size_t index, unsigned line_bits);
    void clear_lines(u64 page, u64 parts, unsigned line_bits);
    void clear_all_lines();
    void clear_entry_of(FastCache::Way line);
    void note_flat_page(u64 number, bool is_readable, bool is_writable);
    void forget_flat_page(const WalkedPage& page);
    void forget_page(VirtAddr page);

    Context& context_;
    const CodeShape& shape_;
    BlockCache* blocks_ = nullptr;
    Invalidations* invalidations_ = nullptr;
    MissQueue queue_;
    FirstLevel<Dtlb, L1d> first_level_;
    Path path_ = Path::Scalar;
    u32 core_ = 0;       // whose copies are in use
    u64 counted_until_;  // the ticks of the data clock since then are accesses that the hierarchy has yet to count
    size_t size_ = soft_tlb_lines;
    unsigned entry_line_bits_ = 0;  // for which the empty entries match no address

    u64 flushes_ = 0;  // times that everything was forgotten

    // A frame may move only while no walked page points at it.
    struct PointerCount {
        u64 flushes = 0;
        u32 count = 0;
    };
    std::vector<PointerCount> pointer_counts_;  // by frame
    std::vector<u32> filled_pages_;             // indexes into Context::walked_pages
};

}  // namespace cutaway::accelerator
