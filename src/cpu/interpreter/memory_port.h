// The CPU's way to memory: each fetch, load and store is translated, and passed through the TLBs and caches.
// An accelerator may override the steps with quicker ones that have the same effect.
#pragma once

#include <optional>

#include "cpu/interpreter/block.h"
#include "cpu/interpreter/run_state.h"
#include "cpu/interpreter/watchpoints.h"
#include "hardware/hardware.h"

namespace cutaway::interpreter {

class MemoryPort {
public:
    explicit MemoryPort(RunState& state) : state_(state) {}
    virtual ~MemoryPort() = default;

    // The first is for meeting a machine, and the second starts each run.
    virtual void attach(Hardware& hardware, Invalidations& invalidations);
    virtual void forget(const Invalidations& invalidations);

    // For a port that puts work off. The counts must be right for an event, and the caches' contents after a run.
    virtual void publish_counts() {}
    virtual void publish_contents() {}

    // Returns where on the host to read or write, or null after a fault, which it describes in RunState::stop.
    // The value of a store must be in RunState::bounce, since one that spans two pages is carried out from there.
    virtual u8* access(VirtAddr address, unsigned size, ir::AccessKind kind, Costs& costs);

    // The instruction's pages must be current, so this cannot fault.
    virtual void fetch(BlockInstruction instruction, u64 time);

    // An access to watched memory is noted, and sets the deadline to zero.
    virtual void set_watchpoints(std::vector<Watchpoint> watchpoints) {
        watchpoints_ = Watchpoints(std::move(watchpoints));
    }
    std::vector<CpuObserver::DataAccess> watched_accesses;

    // Of an address that was just accessed.
    PhysAddr physical_address(VirtAddr address) { return find_page(address, false)->start + address.page_offset(); }

protected:
    struct Page {
        u8* bytes = nullptr;  // on the host
        PhysAddr start;
    };

    // Nothing for a page fault.
    virtual std::optional<Page> find_page(VirtAddr address, bool writes);

    // These two pass one line of a load or store over the bus, and then through the TLBs and caches. The second says
    // whether it missed the L1d.
    virtual void use_bus(VirtAddr address, PhysAddr physical, u64 size, bool writes, Costs& costs) {
        hardware_->use_bus(address, physical, size, writes, costs);
    }
    virtual bool look_up(VirtAddr address, PhysAddr physical, bool writes, bool counts_miss, Costs& costs);

    // What access() does, for any access: it may span lines or pages, fault, or be watched.
    u8* access_in_parts(VirtAddr address, unsigned size, ir::AccessKind kind, Costs& costs);

    RunState& state_;
    Hardware* hardware_ = nullptr;
    Watchpoints watchpoints_;
    bool is_modelled_ = false;
    unsigned data_line_bits_ = page_bits;
    unsigned code_line_bits_ = page_bits;

private:
    // The pages that this run has lately walked to, as a real TLB would hold them. To walk again would change nothing.
    struct RecentPage {
        u64 number = ~u64{0};
        bool is_writable = false;
        Page page;
    };

    void note_if_watched(VirtAddr address, unsigned size, ir::AccessKind kind);

    std::array<RecentPage, 2048> recent_pages_;  // direct-mapped
    std::vector<RecentPage*> filled_pages_;
};

// The fault for an address that no page allows this access to.
Stop fault_at(VirtAddr address, Access access, unsigned size);

}  // namespace cutaway::interpreter
