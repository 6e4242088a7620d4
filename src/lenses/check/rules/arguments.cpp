#include "lenses/check/rules/arguments.h"

#include "inspect/arguments.h"
#include "lenses/check/rules/rules.h"

namespace cutaway::check {

bool Arguments::is_defined(unsigned index, unsigned size) const {
    const auto [in_register, on_stack] = place_of_argument(cpu_, index);
    const u64 undefined = in_register ? checker_.registers.undefined_bits(*in_register)
                                      : checker_.space().shadow.undefined_bits(on_stack, word_size_of(cpu_.mode));
    return (undefined & low_mask(8 * size)) == 0;
}

Pointer Arguments::pointer_at(const ArgumentPlace& place) const {
    if (place.in_register) return {VirtAddr(cpu_[*place.in_register]), checker_.registers.tag(*place.in_register)};
    const unsigned word = word_size_of(cpu_.mode);
    return {VirtAddr(MemoryReader(checker_, place.on_stack).read(word).value_or(0)),
            checker_.space().shadow.tag(place.on_stack, word)};
}

u64 Arguments::number(unsigned index, unsigned size) const {
    if (!is_defined(index, size)) report_undefined_value(checker_, Violation::Use::Argument, location_, name());
    return unchecked(index) & low_mask(8 * size);
}

Pointer Arguments::pointer(unsigned index) const {
    if (!is_defined(index, sizeof(u64))) report_undefined_value(checker_, Violation::Use::Argument, location_, name());
    return pointer_at(place_of_argument(cpu_, index));
}

void Arguments::remove_tag_on_stack(unsigned index) const {
    const auto [in_register, on_stack] = place_of_argument(cpu_, index);
    if (!in_register) checker_.space().shadow.set_tag(on_stack, word_size_of(cpu_.mode), 0);
}

u64 string_size(const Checker& checker, VirtAddr start, u64 limit) {
    return MemoryReader(checker, start).measure_string(limit);
}

}  // namespace cutaway::check
