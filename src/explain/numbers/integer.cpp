#include "explain/numbers/integer.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "explain/numbers/typed.h"
#include "explain/page.h"

namespace cutaway::explain {
namespace {

constexpr u64 widest_integer = 512;
constexpr u64 int_width = 32;

struct IntegerType {
    std::string name;
    u64 width = 0;
    bool is_signed = true;

    bool is_bool() const { return name == "bool" || name == "_Bool"; }
    Integer convert(const Integer& value) const {
        return is_bool() ? Integer(value != 0 ? 1 : 0) : wrap_around(value, width, is_signed);
    }
};

// int16_t, uint8_t, i4 or u12.
std::optional<IntegerType> find_sized_type(const std::string& name) {
    const size_t start = std::min(name.find_first_of("0123456789"), name.size());
    const size_t end = std::min(name.find_first_not_of("0123456789", start), name.size());
    const std::set<std::string> shapes = {"i", "u", "int", "uint", "int_t", "uint_t"};
    if (start == end || !shapes.contains(name.substr(0, start) + name.substr(end))) return std::nullopt;
    const Integer width(name.substr(start, end - start), 10);
    if (width < 1 || width > widest_integer) throw Error(tr("a width must be from 1 to {} bits", widest_integer));
    return IntegerType{name, width.get_ui(), name[0] == 'i'};
}

// These names are looked up here because loading clang would take longer than all the rest.
IntegerType find_type(const std::string& name, bool is_32_bit) {
    if (const auto sized = find_sized_type(name)) return *sized;
    const u64 word = is_32_bit ? 32 : 64;
    const std::vector<IntegerType> named = {
        {"size_t", word, false},   {"ssize_t", word, true}, {"uintptr_t", word, false}, {"intptr_t", word, true},
        {"ptrdiff_t", word, true}, {"intmax_t", 64, true},  {"uintmax_t", 64, false},   {"wchar_t", 32, true},
        {"bool", 8, false},        {"_Bool", 8, false}};
    if (const auto found = std::ranges::find(named, name, &IntegerType::name); found != named.end()) return *found;

    Row sizes;
    Row signs;
    for (const std::string_view keyword : words_in(name)) {
        (keyword == "signed" || keyword == "unsigned" ? signs : sizes).emplace_back(keyword);
    }
    std::ranges::sort(sizes);
    const std::map<std::string, u64> widths = {
        {"char", 8},        {"short", 16},     {"int short", 16},     {"", 32},         {"int", 32}, {"long", word},
        {"int long", word}, {"long long", 64}, {"int long long", 64}, {"__int128", 128}};
    const auto found = widths.find(join(sizes, " "));
    if (found == widths.end() || signs.size() > 1) {
        throw Error(
            tr("'{}' is not an integer type such as short, 'unsigned long', uint8_t, i4 or u12", printable(name)));
    }
    return {name, found->second, signs != Row{"unsigned"}};
}

IntegerType choose_type(const IntegerQuestion& question, const TypedQuestion& typed) {
    if (!question.type.empty()) return find_type(question.type, question.is_32_bit);
    if (typed.left.pasted_bytes > 0) return find_type(fmt::format("int{}_t", 8 * typed.left.pasted_bytes), false);
    const std::string wide = question.is_32_bit ? "long long" : "long";
    for (const std::string& name : Row{"int", wide, "unsigned " + wide}) {
        IntegerType type = find_type(name, question.is_32_bit);
        const auto holds = [&type](const TypedNumber& number) {
            const Integer value(number.real.value());
            return value == (number.is_pattern ? low_bits(value, type.width) : type.convert(value));
        };
        if (holds(typed.left) && holds(typed.right)) return type;
    }
    return find_type("__int128", false);
}

Integer take_operand(const TypedNumber& number, const IntegerType& type, Row& notes) {
    const Integer typed(number.real.value());
    const Integer held = type.convert(typed);
    if (number.is_octal) notes.push_back(tr("{} is octal, and stands for {}.", number.text, typed.get_str()));
    if (type.is_bool()) {
        notes.push_back(tr("Any number other than 0 becomes 1 in a bool."));
    } else if (held != typed && !(number.is_pattern && typed == low_bits(typed, type.width))) {
        notes.push_back(
            tr("{0} does not fit in {1}. Only its low {2} bits are kept, which changes it by a multiple "
               "of 2^{2} and gives {3}.",
               number.text, type.name, type.width, held.get_str()));
    }
    return held;
}

// A subtraction adds the inverted bits, with a carry into the lowest column.
void add(const Integer& left, const Integer& right, bool subtracts, const IntegerType& type, IntegerWorking& working) {
    const u64 width = type.width;
    const Integer first = low_bits(left, width);
    const Integer second = low_bits(subtracts ? Integer(~right) : right, width);
    const Integer sum = first + second + (subtracts ? 1 : 0);
    const Integer carries = first ^ second ^ sum;
    working.lines = {
        {tr("carries"), binary_digits(carries, width + 1), ""},
        {"", binary_digits(first, width), left.get_str()},
        {"+", binary_digits(second, width),
         subtracts ? tr("{} inverted; the first carry completes the negation", right.get_str()) : right.get_str()},
        {"=", binary_digits(sum, width), type.convert(sum).get_str()}};
    working.flags = {{"CF", bit_of(carries, width) != subtracts,
                      subtracts ? tr("unsigned overflow: a borrow, which is no carry out of the top bit")
                                : tr("unsigned overflow: a carry out of the top bit")},
                     {"OF", bit_of(carries, width) != bit_of(carries, width - 1),
                      tr("signed overflow: the carries into and out of the top bit differ")},
                     {"SF", bit_of(sum, width - 1), tr("the result's top bit")},
                     {"ZF", low_bits(sum, width) == 0, tr("the result is zero")}};
}

void multiply(const Integer& left, const Integer& right, const IntegerType& type, IntegerWorking& working) {
    const u64 width = type.width;
    working.lines = {{"", binary_digits(left, width), left.get_str()},
                     {"*", binary_digits(right, width), right.get_str()}};
    for (u64 index = 0; index < width; index++) {
        if (!bit_of(right, index)) continue;
        const bool weighs_negative = type.is_signed && index == width - 1;
        const Integer part = (weighs_negative ? Integer(-left) : left) << index;
        working.lines.push_back({tr("bit {}", index), binary_digits(part, 2 * width), part.get_str()});
    }
    const Integer product = left * right;
    working.lines.push_back({tr("sum"), binary_digits(product, 2 * width), product.get_str()});
    working.lines.push_back({tr("low half"), binary_digits(product, width), type.convert(product).get_str()});
    const std::string meaning = tr("the low half is not the whole product of {}", type.is_signed ? "imul" : "mul");
    working.flags = {{"CF", type.convert(product) != product, meaning},
                     {"OF", type.convert(product) != product, meaning}};
}

Integer combine(const Integer& left, char operation, const Integer& right, const IntegerType& type,
                IntegerAnswer& answer) {
    if (type.is_bool()) throw Error(tr("C does no arithmetic in bool; choose a type such as int"));
    IntegerWorking& working = answer.working.emplace();
    Integer result;
    if (operation == '*') {
        result = left * right;
        multiply(left, right, type, working);
    } else {
        result = operation == '+' ? Integer(left + right) : Integer(left - right);
        add(left, right, operation == '-', type, working);
    }
    working.true_result = result.get_str();
    working.overflows = type.convert(result) != result;
    if (!working.overflows) return result;

    answer.notes.push_back(tr("Overflow: the true result, {}, does not fit in {}. The hardware keeps its low {} bits.",
                              result.get_str(), type.name, type.width));
    if (type.width < int_width) {
        answer.notes.push_back(tr("C would compute in int, and cut the result down only on storing it."));
    } else {
        answer.notes.push_back(type.is_signed ? tr("In C, signed overflow is undefined behaviour.")
                                              : tr("In C, unsigned arithmetic wraps around like this by definition."));
    }
    return type.convert(result);
}

IntegerConversion convert(const Integer& value, const IntegerType& from, const IntegerType& to) {
    std::string method = tr("same bits");
    if (to.width < from.width) method = tr("truncation");
    if (to.width > from.width) method = from.is_signed ? tr("sign extension") : tr("zero extension");
    if (to.is_bool()) method = tr("comparison with 0");
    const Integer converted = to.convert(value);
    return {to.name, method, hex_pattern(converted, to.width), converted.get_str(), converted == value};
}

void describe_bits(const Integer& value, const IntegerType& type, IntegerAnswer& answer) {
    const u64 width = type.width;
    const Integer minimum = type.is_signed ? Integer(-(Integer(1) << (width - 1))) : Integer(0);
    answer.bits = hex_pattern(value, width);
    answer.binary = binary_digits(value, width);
    answer.value = value.get_str();
    answer.as_signed = wrap_around(value, width, true).get_str();
    answer.as_unsigned = low_bits(value, width).get_str();
    answer.minimum = minimum.get_str();
    answer.maximum = type.convert(minimum - 1).get_str();
    answer.little_endian = little_endian_bytes(value, width);
    answer.big_endian = big_endian_bytes(value, width);
    for (u64 index = width; index-- > 0;) {
        if (bit_of(value, index)) answer.weights.push_back(type.convert(Integer(1) << index).get_str());
    }
}

}  // namespace

IntegerAnswer explain_integer(const IntegerQuestion& question) {
    const TypedQuestion typed = read_question(question.text, {true, question.is_big_endian});
    const IntegerType type = choose_type(question, typed);
    IntegerAnswer answer{.question = question.text, .type = type.name, .width = type.width};
    Integer value = take_operand(typed.left, type, answer.notes);
    if (typed.operation != '\0') {
        value = combine(value, typed.operation, take_operand(typed.right, type, answer.notes), type, answer);
    }
    describe_bits(value, type, answer);

    if (!question.converted_to.empty()) {
        answer.conversions = {convert(value, type, find_type(question.converted_to, question.is_32_bit))};
        return answer;
    }
    for (const u64 width : {8, 16, 32, 64}) {
        const bool is_signed = type.is_signed != (width == type.width);
        const IntegerType target{fmt::format("{}int{}_t", is_signed ? "" : "u", width), width, is_signed};
        answer.conversions.push_back(convert(value, type, target));
    }
    return answer;
}

}  // namespace cutaway::explain
