
#include <cfenv>
#include <cmath>
#include <cstring>

#include "explain/support.h"

namespace cutaway::explain {
namespace {

const std::map<std::string, int> roundings = {
    {"even", FE_TONEAREST}, {"zero", FE_TOWARDZERO}, {"up", FE_UPWARD}, {"down", FE_DOWNWARD}};

template <typename Number>
std::string bits_of(Number number, size_t size = sizeof(Number)) {
    std::array<u8, sizeof(Number)> bytes{};
    std::memcpy(bytes.data(), &number, size);
    return fmt::format("0x{:02x}", fmt::join(bytes.rend() - size, bytes.rend(), ""));
}

FloatValue stored(const std::string& text, const std::string& format, const std::string& rounding = "even") {
    return *explain_float({text, format, rounding}).stored;
}

TEST(Float, RoundsAsTheHostDoes) {
    Random random(1);
    for (int i = 0; i < 150; i++) {
        const i64 reach = std::array{8, 60, 340}[random.below(3)];
        const std::string text = fmt::format("{}{}e{}", random.pick({"", "-"}), random.next() >> random.below(64),
                                             static_cast<i64>(random.below(2 * reach)) - reach);
        for (const auto& [name, mode] : roundings) {
            std::fesetround(mode);
            const Row host = {bits_of(std::strtof(text.c_str(), nullptr)), bits_of(std::strtod(text.c_str(), nullptr)),
                              bits_of(std::strtold(text.c_str(), nullptr), 10)};
            std::fesetround(FE_TONEAREST);
            EXPECT_EQ(
                (Row{stored(text, "f32", name).bits, stored(text, "f64", name).bits, stored(text, "x87", name).bits}),
                host)
                << text << ' ' << name;
        }
    }
}

TEST(Float, AddsAndMultipliesAsTheHostDoes) {
    Random random(2);
    for (int i = 0; i < 300; i++) {
        const u32 first = random.next();
        const u32 second = i % 2 == 0 ? random.next() : first ^ (random.next() & 0x8300'00ff);  // often close
        const volatile float left = std::bit_cast<float>(first);
        const volatile float right = std::bit_cast<float>(second);
        const char operation = "+-*"[random.below(3)];
        for (const auto& [name, mode] : roundings) {
            std::fesetround(mode);
            const volatile float host =
                operation == '+' ? left + right : (operation == '-' ? left - right : left * right);
            std::fesetround(FE_TONEAREST);
            const std::string text = fmt::format("{:#x} {} {:#x}", first, operation, second);
            const FloatValue ours = stored(text, "f32", name);
            EXPECT_EQ(std::isnan(host) ? ours.kind : ours.bits, std::isnan(host) ? "nan" : bits_of<float>(host))
                << text << ' ' << name;
        }
    }
}

TEST(Float, ExactValuesAndNeighboursAreTheHosts) {
    Random random(3);
    for (int i = 0; i < 100; i++) {
        const auto number = std::bit_cast<double>(random.next() >> (i % 4 == 0 ? 12 : 0));
        if (!std::isfinite(number)) continue;
        const FloatAnswer answer = explain_float({bits_of(number), "f64"});
        std::array<char, 1500> digits{};
        std::snprintf(digits.data(), digits.size(), "%.1100f", number);
        std::string exact = digits.data();
        exact.erase(exact.find_last_not_of('0') + 1);
        if (exact.ends_with('.')) exact.pop_back();
        EXPECT_EQ(answer.stored->exact, exact);
        EXPECT_EQ(answer.neighbours[0].bits, bits_of(std::nextafter(number, -HUGE_VAL)));
        EXPECT_EQ(answer.neighbours[1].bits, bits_of(std::nextafter(number, HUGE_VAL)));
    }
}

TEST(Float, TabulatesATinyFormat) {
    const auto answer = ask<FloatAnswer>("float", {}, {{"format", "e4m3"}});
    ASSERT_EQ(answer.table.size(), 128);
    EXPECT_EQ(answer.table[1].exact, "0.001953125");
    EXPECT_EQ(answer.table[0x77].exact, "240");
    EXPECT_EQ(answer.table[0x78].kind, "infinity");
}

TEST(Integer, FlagsAreThoseOfTheHost) {
    Random random(4);
    for (int i = 0; i < 300; i++) {
        const auto left = static_cast<i8>(random.next());
        const auto right = static_cast<i8>(random.next());
        const bool adds = i % 2 == 0;
        i8 result = 0;
        u8 unsigned_result = 0;
        const bool overflows =
            adds ? __builtin_add_overflow(left, right, &result) : __builtin_sub_overflow(left, right, &result);
        const bool carries = adds ? __builtin_add_overflow(u8(left), u8(right), &unsigned_result)
                                  : __builtin_sub_overflow(u8(left), u8(right), &unsigned_result);
        const IntegerAnswer answer = explain_integer({fmt::format("{} {} {}", left, adds ? '+' : '-', right), "char"});
        EXPECT_EQ(answer.value, std::to_string(result));
        EXPECT_EQ(answer.working->flags[0].is_set, carries) << answer.question;
        EXPECT_EQ(answer.working->flags[1].is_set, overflows) << answer.question;
    }
}

TEST(Numbers, AreReadAsPeopleTypeThem) {
    for (const std::string& text :
         Row{"1000", "0b11_1110_1000", "0X3E8", "1'000", "1,000", "1e3", "01750", "e8 03 00 00", "10 * 100", "1000u"}) {
        EXPECT_EQ(ask<IntegerAnswer>("int", {text}).value, "1000") << text;
    }
    for (const std::string& text :
         Row{"-0.375", "-3/8", "-375e-3", "-0x1.8p-2", "-0b0.011", "−.375f", "00 00 c0 be", "0xBEC00000"}) {
        EXPECT_EQ(ask<FloatAnswer>("float", {text}).stored->exact, "-0.375") << text;
    }
}

TEST(Numbers, MistakesAreNamedWithTheirColumn) {
    EXPECT_THAT(refusal("int", {"0b102"}), HasSubstr("column 5"));
    EXPECT_THAT(refusal("float", {"3,14"}), HasSubstr("column 2: a comma"));
    EXPECT_THAT(refusal("float", {"0,125"}), HasSubstr("column 2: a comma"));
    EXPECT_THAT(refusal("int", {"1.5"}), HasSubstr("not a whole number"));
    EXPECT_THAT(refusal("int", {"1"}, {{"type", "i99999999999999999999"}}), HasSubstr("width"));
    EXPECT_THAT(refusal("float", {"1e99999999999999999999"}), HasSubstr("column 3: the exponent"));
    EXPECT_THAT(refusal("float", {"1"}, {{"format", "e99m3"}}), HasSubstr("exponent bits"));
}

}  // namespace
}  // namespace cutaway::explain
