#include "lenses/check/rules/formats.h"

namespace cutaway::check {

bool suits(const Conversion& conversion, const ArgumentNote& argument, unsigned word_size) {
    using Kind = TypeNote::Kind;
    using Wanted = FormatMismatch::Wanted;
    const auto is_whole_number = [&](const TypeNote& type, u64 size) {
        return type.kind == Kind::Pointer ? size == word_size : type.kind == Kind::Integer && type.size == size;
    };
    const auto is_float = [&](const TypeNote& type) {
        return type.kind == Kind::Float && type.size == conversion.size;
    };
    const TypeNote& target = argument.target;
    if (argument.type.kind == Kind::Unknown) return true;
    if (conversion.wanted == Wanted::Float) return is_float(argument.type);
    if (conversion.wanted == Wanted::Integer || conversion.wanted == Wanted::Pointer) {
        return is_whole_number(argument.type, conversion.size);
    }
    if (argument.type.kind != Kind::Pointer) return false;
    if (target.kind == Kind::Unknown || target.kind == Kind::Void) return true;
    if (conversion.wanted == Wanted::FloatTarget) return is_float(target);
    return is_whole_number(target, conversion.wanted == Wanted::PointerTarget ? word_size : conversion.size);
}

}  // namespace cutaway::check
