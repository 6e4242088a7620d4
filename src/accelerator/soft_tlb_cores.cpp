// The soft TLB on several cores.
//
// Each core has working copies of its own, and a switch only points at the next core's. An access that the snoop filter
// allows needs nothing more, and that is nearly all of them. Any other goes to the plain Bus, which knows only the
// plain caches. So the sets that it will look at are stored first, and loaded again afterwards.
#include "accelerator/soft_tlb.h"

namespace cutaway::accelerator {

void SoftTlb::switch_core(u32 core) {
    if (first_level_.is_copied()) clear_all_lines();
    first_level_.switch_core(core);
    fetches.switch_core(core);
    queue_.switch_core(core);
    core_ = core;
    describe_core();
}

void SoftTlb::describe_core() {
    const std::vector<SnoopFilter::Rights>& rights = hardware_->bus.filter().rights_of(core_);
    const std::vector<u64>& watched = hardware_->bus.monitor.blocks();
    CoreState& state = context_.core;
    state.offset = core_ * shape_.bytes_per_core;
    state.rights = rights.data();
    state.rights_count = rights.size();
    state.watched_blocks = watched.empty() ? state.no_blocks.data() : watched.data();
}

CoreSet SoftTlb::find_holders(CoreSet snoopers, u64 block) {
    CoreSet holders = 0;
    for (const u32 core : set_bits(snoopers)) {
        const FastCache* const first = first_level_.cache_of(core);
        const PackedCache* const second = queue_.l2_of(core);
        const bool is_in_l1 = first != nullptr && first->may_hold(block);
        const Cache* const plain = hardware_->hierarchy.cache(L2, core);
        const bool is_in_l2 =
            second != nullptr ? second->may_hold(block) : plain != nullptr && plain->find(block) != nullptr;
        if (first == nullptr || is_in_l1 || is_in_l2) holders |= only_core(core);
    }
    return holders;
}

// Visits each copy that a snoop of these cores may use, and the address's block in it.
void SoftTlb::for_each_copy(CoreSet holders, PhysAddr address, auto visit) {
    const u64 block = hardware_->bus.block_of(address);
    for (const u32 core : set_bits(holders)) {
        if (FastCache* first = first_level_.cache_of(core)) visit(*first, block);
        if (PackedCache* second = queue_.l2_of(core)) visit(*second, block);
    }
    PackedCache* const shared = holders != 0 ? queue_.l3() : nullptr;
    if (shared != nullptr) visit(*shared, address.value >> shape_.hierarchy.line_bits(L3));
}

void SoftTlb::use_bus(VirtAddr address, PhysAddr physical, u64 size, bool writes, Costs& costs) {
    if (!first_level_.is_copied()) return MemoryPort::use_bus(address, physical, size, writes, costs);
    if (!needs_bus(physical, writes)) return;
    const Bus& bus = hardware_->bus;
    const u64 block = bus.block_of(physical);
    const CoreSet holders = find_holders(bus.snoopers(core_, physical, writes), block);

    // A holder may write its line back to the L3, which must first have served what came before.
    if (holders != 0) queue_.serve();
    for_each_copy(holders, physical, [](auto& copy, u64 its_block) { copy.store_set_of(its_block); });
    MemoryPort::use_bus(address, physical, size, writes, costs);
    for_each_copy(holders, physical, [](auto& copy, u64 its_block) { copy.load_set_of(its_block); });
    describe_core();

    // The monitor must see every access to a line that it watches.
    if (!bus.monitor.is_watching(block)) return;
    const FastCache::Way line = first_level_.cache.find<Path::Scalar, 0>(block);
    if (line.at != nullptr) clear_entry_of(line);
}

}  // namespace cutaway::accelerator
