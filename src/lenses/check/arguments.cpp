#include "lenses/check/arguments.h"

#include "base/bits.h"
#include "hardware/page_table.h"

namespace cutaway::check {
namespace {

constexpr std::array argument_registers = {Rdi, Rsi, Rdx};

}  // namespace

u64 Arguments::number(unsigned index, unsigned size) const {
    const bool is_on_stack = cpu_.mode == CpuMode::Bits32;
    const u64 undefined = is_on_stack ? checker_.space->shadow.undefined_bits(place_on_stack(index), sizeof(u32))
                                      : checker_.register_undefined(argument_registers[index]);
    const u64 mask = low_mask(8 * size);
    if ((undefined & mask) != 0) report_undefined_value(checker_, Fault::Use::Argument, site_, name());
    if (!is_on_stack) return cpu_[argument_registers[index]] & mask;
    return MemoryReader(checker_, place_on_stack(index)).read(sizeof(u32)).value_or(0) & mask;
}

Pointer Arguments::pointer(unsigned index) const {
    const VirtAddr address(number(index));
    if (cpu_.mode == CpuMode::Bits64) return {address, checker_.register_tag(argument_registers[index])};
    return {address, checker_.space->shadow.tag(place_on_stack(index), sizeof(u32))};
}

void Arguments::remove_tag_on_stack(unsigned index) const {
    if (cpu_.mode == CpuMode::Bits32) checker_.space->shadow.set_tag(place_on_stack(index), sizeof(u32), 0);
}

bool MemoryReader::refill() {
    const Hardware& hardware = checker_.inspector.hardware();
    const u64 size = page_size - next_.page_offset();
    const PageTableEntry entry = walk_page_tables(hardware.ram, hardware.page_table_root, next_).page;
    if (entry.has(PageTableEntry::present)) {
        bytes_ = {reinterpret_cast<const char*>(hardware.ram.readable(entry.frame())) + next_.page_offset(), size};
    } else {
        bytes_ = copy_ = checker_.inspector.read_bytes(checker_.thread->process, next_, size);
    }
    next_ += size;
    return !bytes_.empty();
}

}  // namespace cutaway::check
