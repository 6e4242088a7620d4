#include "cpu/engine/fetch_port.h"

#include "cpu/engine/data_port.h"
#include "cpu/engine/keep_mxcsr.h"

namespace cutaway::engine {
namespace {

void repoint(Cell*& owner, Cell& cell, u64* stamp) {
    owner->stamp = nullptr;
    owner = &cell;
    cell.stamp = stamp;
}

}  // namespace

// An owner left from earlier hardware does no harm: clearing a cell only sends its next fetch the slow way.
void FetchPort::attach(Hardware& hardware, const CodeShape& shape) {
    hardware_ = &hardware;
    shape_ = shape;
    const auto ways_in = [](const Cache* cache) { return cache != nullptr ? cache->sets() * cache->ways() : 0; };
    line_cells_.resize(ways_in(hardware.hierarchy.cache(L1i)), &no_owner_);
    page_cells_.resize(ways_in(hardware.hierarchy.tlb(Itlb)), &no_owner_);
    context_.model.line_cells = line_cells_.data();
}

void FetchPort::forget_cells() {
    std::ranges::fill(line_cells_, &no_owner_);
    std::ranges::fill(page_cells_, &no_owner_);
}

void FetchPort::fetch_without_cells(InstructionRecord& instruction, u64 time) {
    if (!shape_.is_modelled) {
        instruction.page->cells[0].stamp = instruction.last_page().cells[0].stamp = &context_.unused_stamp;
        return;
    }
    std::optional<KeepMxcsr> guests_flags;  // the classifier's hash table computes with floats
    if (hardware_->hierarchy.config().classify_misses) guests_flags.emplace();

    const u64 line = u64{1} << shape_.fetch_granule_bits;
    unsigned part = 0;
    for (VirtAddr byte(align_down(instruction.address.value, line)); byte <= instruction.last_byte(); byte += line) {
        CodePage& page = byte.page_start() == instruction.page->address ? *instruction.page : instruction.last_page();
        fetch_line(page, byte, fetch_stamp(time, part++), instruction.costs);
    }
}

void FetchPort::fetch_line(CodePage& page, VirtAddr byte, u64 now, Costs& costs) {
    Hierarchy& hierarchy = hardware_->hierarchy;
    const Hierarchy::Outcome entry = hierarchy.look_up_page(Itlb, byte.page_number(), now, costs);
    if (entry.walks) model_walk(*hardware_, byte, costs);
    const Hierarchy::Outcome line =
        hierarchy.look_up_line(L1i, start_of(page.frame) + byte.page_offset(), false, now, costs);
    if (!allows_cells_ || shape_.fetches_every_instruction || hierarchy.config().classify_misses) return;

    repoint(page_cells_[entry.way], page.cells[0],
            hierarchy.tlb(Itlb)->stamp_to_refresh(entry.way, context_.unused_stamp));
    repoint(line_cells_[line.way], page.line_cell(byte, shape_.fetch_granule_bits),
            hierarchy.cache(L1i)->stamp_to_refresh(line.way, context_.unused_stamp));
}

}  // namespace cutaway::engine
