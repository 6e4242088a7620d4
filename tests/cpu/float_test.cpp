// The instructions on which makers differ: against the host to the manual's precision, and against MPFR exactly.
// instructions_test.cpp compares all the others with the host, bit for bit.
#include <gtest/gtest.h>
#include <mpfr.h>
#include <xmmintrin.h>

#include <cmath>

#include "base/bits.h"
#include "cpu/float/sse.h"
#include "cpu/float/x87.h"
#include "cpu/x86/float_images.h"
#include "cpu/x86/x87_words.h"
#include "random_values.h"
#include "test_machine.h"

namespace cutaway::test {
namespace {

using floats::X87Op;
using Real = long double;

// st(0) is x, and st(1) is y.
X87State stack_of(Real x, Real y = 1) {
    X87State unit{.occupied = 0b11};
    std::memcpy(static_cast<void*>(unit.registers.data()), &x, x86::x87_register_size);
    std::memcpy(static_cast<void*>(&unit.registers[1]), &y, x86::x87_register_size);
    return unit;
}

const Vector& bits_at(const X87State& unit, unsigned depth) {
    return unit.registers[x86::x87::register_at(unit.status, depth)];
}

Real st(const X87State& unit, unsigned depth) {
    return load<Real>(&bits_at(unit, depth));
}

X87State after(X87Op operation, X87State unit) {
    const bool pops =
        operation == X87Op::Arctangent || operation == X87Op::TimesLog2 || operation == X87Op::TimesLog2OfOnePlus;
    floats::run_x87(unit, {.operation = operation, .index = 1, .pops = pops, .writes_other = pops}, {});
    return unit;
}

template <u8 Modrm>
X87State on_host(X87State unit) {
    x86::OldFloatImage image = x86::save_old_floats(unit);
    asm volatile("frstor %0; .byte 0xd9, %c1; fnsave %0" : "+m"(image) : "i"(Modrm));
    x86::restore_old_floats(unit, image);
    return unit;
}

// Its magnitude is below 2^highest.
Real random_real(Random& random, int lowest, int highest) {
    const u64 significand = (random.next() | u64{1} << 63) & ~low_mask(random.one_in(4) ? random.below(64) : 0);
    const Real magnitude = std::ldexp(Real(significand), highest - 64 - random.below(highest - lowest));
    return random.one_in(2) ? magnitude : -magnitude;
}

Real random_or_special(Random& random, int highest) {
    constexpr std::array<Real, 5> specials = {0.0L, -0.0L, HUGE_VALL, -HUGE_VALL, NAN};
    return random.one_in(8) ? random.pick(specials) : random_real(random, -70, highest);
}

TEST(Floats, TranscendentalsAreWithinTheManualsErrorOfTheHost) {
    struct Row {
        X87Op operation;
        X87State (*host)(X87State);
        int highest;
    };
    Random random(first_seed());
    for (const Row& row : {Row{X87Op::Exp2MinusOne, on_host<0xf0>, 0}, Row{X87Op::TimesLog2, on_host<0xf1>, 70},
                           Row{X87Op::Tangent, on_host<0xf2>, 66}, Row{X87Op::Arctangent, on_host<0xf3>, 70},
                           Row{X87Op::TimesLog2OfOnePlus, on_host<0xf9>, -2}, Row{X87Op::Sine, on_host<0xfe>, 66},
                           Row{X87Op::SineAndCosine, on_host<0xfb>, 66}, Row{X87Op::Cosine, on_host<0xff>, 66}}) {
        for (int i = 0; i < 5000; i++) {
            const X87State start = stack_of(random_or_special(random, row.highest), random_or_special(random, 70));
            if (row.operation == X87Op::TimesLog2OfOnePlus && std::isinf(st(start, 0))) continue;
            const X87State expected = row.host(start);
            const X87State found = after(row.operation, start);
            const u64 defined = x86::x87::top_mask | x86::x87::c2 | 0b111;
            ASSERT_EQ(found.status & defined, expected.status & defined) << describe({.x87 = start});
            for (const unsigned depth : {0, 1}) {
                // The host may be one and a half units in the last place off, and Cutaway half of one.
                const Real wanted = st(expected, depth);
                const Real ours = st(found, depth);
                const bool is_same = bits_at(expected, depth) == bits_at(found, depth);
                const bool is_close = std::isnormal(wanted) && std::abs(ours / wanted - 1) <= 0x1p-62L;
                ASSERT_TRUE(is_same || is_close) << static_cast<int>(row.operation) << describe({.x87 = start});
            }
        }
    }
}

TEST(Floats, TranscendentalsAreCorrectlyRounded) {
    const auto arctangent = [](mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
        MPFR_DECL_INIT(y, 64);
        mpfr_set_ui(y, 1, rounding);
        return mpfr_atan2(result, y, x, rounding);
    };
    struct Row {
        X87Op operation;
        int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
        int highest;
    };
    constexpr std::array roundings = {MPFR_RNDN, MPFR_RNDD, MPFR_RNDU, MPFR_RNDZ};
    Random random(first_seed());
    MPFR_DECL_INIT(exact, 64);
    for (const Row& row :
         {Row{X87Op::Exp2MinusOne, mpfr_exp2m1, 0}, Row{X87Op::TimesLog2, mpfr_log2, 3},
          Row{X87Op::TimesLog2OfOnePlus, mpfr_log2p1, 0}, Row{X87Op::Arctangent, arctangent, 3},
          Row{X87Op::Sine, mpfr_sin, 0}, Row{X87Op::Cosine, mpfr_cos, 0}, Row{X87Op::Tangent, mpfr_tan, 0}}) {
        for (unsigned i = 0; i < 10'000; i++) {
            Real x = random_real(random, i % 3 == 0 ? -80 : -3, row.highest) * 0.78L;  // an angle needs no reducing
            if (row.operation == X87Op::TimesLog2) x = std::abs(x);
            X87State unit = stack_of(x);
            unit.control |= i % 4 << x86::x87::rounding_shift;
            mpfr_set_ld(exact, x, MPFR_RNDN);
            row.exact(exact, exact, roundings[i % 4]);
            ASSERT_EQ(st(after(row.operation, unit), row.operation == X87Op::Tangent ? 1 : 0),
                      mpfr_get_ld(exact, MPFR_RNDN))
                << static_cast<int>(row.operation) << describe({.x87 = unit});
        }
    }
}

TEST(Floats, MpfrIsLeftAsItWasFound) {
    const mpfr_exp_t least = mpfr_get_emin();
    mpfr_set_emin(-10);
    mpfr_clear_flags();
    EXPECT_EQ(st(after(X87Op::Sine, stack_of(0x1p-100L)), 0), 0x1p-100L);
    EXPECT_EQ(mpfr_get_emin(), -10);
    EXPECT_EQ(mpfr_flags_save(), 0U);
    mpfr_set_emin(least);
}

// Makers may differ in how far one partial round gets, but not in where the rounds end.
TEST(Floats, RemaindersEndAsTheHostsDo) {
    const auto finish = [](X87State unit, auto step) {
        do {
            unit = step(unit);
        } while ((unit.status & x86::x87::c2) != 0);
        return unit;
    };
    Random random(first_seed());
    for (int i = 0; i < 5000; i++) {
        const X87State start = stack_of(random_or_special(random, 200), random_or_special(random, 70));
        const X87Op operation = i % 2 == 0 ? X87Op::Remainder : X87Op::RemainderToNearest;
        const X87State expected = finish(start, i % 2 == 0 ? on_host<0xf8> : on_host<0xf5>);
        const X87State found = finish(start, [&](const X87State& unit) { return after(operation, unit); });
        ASSERT_EQ(differences({.x87 = expected}, {.x87 = found}), "") << describe({.x87 = start});
    }
}

TEST(Floats, ReciprocalsAreWithinTheManualsErrorOfTheHost) {
    for (u64 bits = 0; bits >> 32 == 0; bits += bits % 2 == 0 ? 0x1'2345 : 0x2'0000 - 0x1'2345) {
        const __m128 x = _mm_set_ss(std::bit_cast<float>(static_cast<u32>(bits)));
        if (std::abs(std::abs(x[0]) / 0x1p126 - 1) < 0x1p-10) continue;  // the result may or may not underflow
        for (const auto& [operation, host] : {std::pair{ir::FloatOp::Reciprocal, _mm_rcp_ss(x)[0]},
                                              std::pair{ir::FloatOp::ReciprocalSquareRoot, _mm_rsqrt_ss(x)[0]}}) {
            const u32 ours = floats::approximate(operation, bits);
            const bool is_close = std::abs(std::bit_cast<float>(ours) / host - 1) <= 2 * 1.5 * 0x1p-12;
            ASSERT_TRUE(ours == std::bit_cast<u32>(host) || is_close) << std::hex << bits;
        }
    }
}

// Recordings depend on these.
TEST(Floats, TheAnswersWhereMakersDifferStayTheSame) {
    EXPECT_EQ(floats::approximate(ir::FloatOp::Reciprocal, std::bit_cast<u32>(3.0F)), 0x3eaa'a000U);
    EXPECT_EQ(floats::approximate(ir::FloatOp::ReciprocalSquareRoot, std::bit_cast<u32>(2.0F)), 0x3f34'f800U);
    EXPECT_EQ(st(after(X87Op::Sine, stack_of(M_PIl)), 0), -0x1p-64L);
    EXPECT_EQ(st(after(X87Op::Exp2MinusOne, stack_of(3)), 0), 3);
    EXPECT_EQ(st(after(X87Op::Remainder, stack_of(0x1p100L, 3)), 0), 0x1p64L);

    X87State unit;
    floats::run_x87(unit, {X87Op::Load, floats::X87Operand::Decimal}, {0x0012'3456'7890'12fa, 0x8099});
    EXPECT_EQ(st(unit, 0), -990'012'345'678'901'360.0L);
}

}  // namespace
}  // namespace cutaway::test
