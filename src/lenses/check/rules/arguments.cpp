#include "lenses/check/rules/arguments.h"

#include "inspect/arguments.h"
#include "lenses/check/rules/rules.h"

namespace cutaway::check {

u64 Arguments::number(unsigned index, unsigned size) const {
    const auto [in_register, on_stack] = place_of_argument(cpu_, index);
    const unsigned word = word_size_of(cpu_.mode);
    const u64 undefined = in_register ? checker_.registers.undefined_bits(*in_register)
                                      : checker_.space().shadow.undefined_bits(on_stack, word);
    const u64 mask = low_mask(8 * size);
    if ((undefined & mask) != 0) report_undefined_value(checker_, Violation::Use::Argument, location_, name());
    return mask & (in_register ? cpu_[*in_register] : MemoryReader(checker_, on_stack).read(word).value_or(0));
}

Pointer Arguments::pointer(unsigned index) const {
    const VirtAddr address(number(index));
    const auto [in_register, on_stack] = place_of_argument(cpu_, index);
    if (in_register) return {address, checker_.registers.tag(*in_register)};
    return {address, checker_.space().shadow.tag(on_stack, word_size_of(cpu_.mode))};
}

void Arguments::remove_tag_on_stack(unsigned index) const {
    const auto [in_register, on_stack] = place_of_argument(cpu_, index);
    if (!in_register) checker_.space().shadow.set_tag(on_stack, word_size_of(cpu_.mode), 0);
}

bool MemoryReader::refill() {
    const Hardware& hardware = checker_.inspector.hardware();
    const u64 size = page_size - next_.page_offset();
    const PageTableEntry entry = walk_page_tables(hardware.ram, hardware.page_table_root, next_).page;
    if (entry.has(PageTableEntry::present)) {
        bytes_ = {reinterpret_cast<const char*>(hardware.ram.readable(entry.frame())) + next_.page_offset(), size};
    } else {
        bytes_ = copy_ = checker_.inspector.read_bytes(checker_.thread().process, next_, size);
    }
    next_ += size;
    return !bytes_.empty();
}

}  // namespace cutaway::check
