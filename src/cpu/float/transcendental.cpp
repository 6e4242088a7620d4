// Ziv's strategy: make a quick estimate, and keep it if all the numbers within its error would round alike. About one
// in two thousand lies too near a rounding boundary to tell, and then MPFR, which is slower and always right, decides.
// The entry points are `noinline`, to keep all this out of the flattened run_x87().
#include "cpu/float/transcendental.h"

#include <mpfr.h>

#include <array>
#include <bit>

#include "cpu/float/arithmetic.h"
#include "cpu/float/series.h"

namespace cutaway::floats {
namespace {

// In every rounding mode, the boundaries are among the numbers of 65 bits.
bool is_safe_to_round(const Number& estimate) {
    constexpr u64 boundary = u64{1} << 63;
    constexpr u64 error = u64{1} << (128 - estimate::good_bits);
    const u64 beyond = estimate.significand % boundary;
    return beyond > 2 * error && beyond < boundary - 2 * error;
}

// A Number as MPFR sees it.
class MpfrNumber {
public:
    explicit MpfrNumber(const Number& number) : limbs_(std::bit_cast<Limbs>(number.significand)) {
        const int kind = number.is_finite() ? MPFR_REGULAR_KIND : number.is_zero() ? MPFR_ZERO_KIND : MPFR_INF_KIND;
        // MPFR's significands lie between 1/2 and 1.
        (mpfr_custom_init_set)(&value_, number.is_negative ? -kind : kind, number.exponent + 1, 128, limbs_.data());
    }
    MpfrNumber(const MpfrNumber&) = delete;
    MpfrNumber& operator=(const MpfrNumber&) = delete;

    mpfr_ptr get() { return &value_; }

    Number number(bool is_inexact) const {
        const bool is_negative = mpfr_signbit(&value_) != 0;
        if (mpfr_zero_p(&value_)) return zero(is_negative);
        const u128 significand = std::bit_cast<u128>(limbs_) | (is_inexact ? 1 : 0);
        return positive(mpfr_get_exp(&value_) - 1, significand).with_sign(is_negative);
    }

private:
    using Limbs = std::array<mp_limb_t, sizeof(u128) / sizeof(mp_limb_t)>;

    Limbs limbs_;
    __mpfr_struct value_{};
};

// Calls an MPFR function whose result is finite. MPFR keeps flags, an exponent range and cached constants for each
// thread. The first two are put back, and the constants are freed, since they would be lost when the thread ends.
template <typename Function, typename... Numbers>
Number ask_mpfr(Function function, const Numbers&... operands) {
    const mpfr_flags_t flags = mpfr_flags_save();
    const mpfr_exp_t least = mpfr_get_emin();
    const mpfr_exp_t most = mpfr_get_emax();
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());

    MpfrNumber result(one);
    const bool is_inexact = function(result.get(), MpfrNumber(operands).get()..., MPFR_RNDZ) != 0;

    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    mpfr_set_emin(least);
    mpfr_set_emax(most);
    mpfr_flags_restore(flags, MPFR_FLAGS_ALL);
    return result.number(is_inexact);
}

// y times a logarithm of x, for which `estimated` and `exact` are two ways to compute.
template <typename Estimate, typename Exact>
Number times_logarithm(const Number& y, const Number& x, Estimate estimated, Exact exact) {
    const Number quick = estimate::product(y, estimated(x));
    if (is_safe_to_round(quick)) return quick;
    const auto product = [exact](mpfr_ptr result, mpfr_ptr factor, mpfr_ptr operand, mpfr_rnd_t rounding) {
        MPFR_DECL_INIT(logarithm, 256);
        const bool is_inexact = exact(logarithm, operand, rounding) != 0;
        return mpfr_mul(result, factor, logarithm, rounding) != 0 || is_inexact ? 1 : 0;
    };
    return ask_mpfr(product, y, x);
}

// An angle, as a number of quarter turns and a rest between -pi/4 and pi/4.
struct Reduced {
    u64 quarters = 0;
    Number rest;
};

// For an angle that is not negative. The work is done in integers, in units of 2^-65.
Reduced reduce(const Number& angle) {
    if (angle.exponent < -1) return {0, angle};
    constexpr u128 quarter_turn = pi.significand >> 62;
    const u128 units = u128{angle.high_bits()} << (angle.exponent + 2);
    const u64 quarters = units / quarter_turn;
    const u128 rest = units - quarters * quarter_turn;
    if (2 * rest > quarter_turn) return {quarters + 1, normalise(true, quarter_turn - rest, -65)};
    return {quarters, normalise(false, rest, -65)};
}

Number sine_of(const Reduced& angle) {
    const bool is_cosine = angle.quarters % 2 != 0;
    Number value = is_cosine ? estimate::cosine(angle.rest) : estimate::sine(angle.rest);
    if (!is_safe_to_round(value)) value = ask_mpfr(is_cosine ? mpfr_cos : mpfr_sin, angle.rest);
    return angle.quarters % 4 >= 2 ? value.negated() : value;
}

}  // namespace

[[gnu::noinline]] Number exp2_minus_one(const Number& x, Environment& environment) {
    if (!x.is_finite()) return x.is_infinite() && x.is_negative ? one.negated() : x;
    environment.raised |= exception::inexact;
    if (x.exponent == 0 && x.significand == leading_bit) return x.is_negative ? x.scaled(-1) : x;
    if (x.exponent >= 0) return x;
    const Number quick = estimate::exp2_minus_one(x);
    return is_safe_to_round(quick) ? quick : ask_mpfr(mpfr_exp2m1, x);
}

[[gnu::noinline]] Number times_log2(const Number& y, const Number& x, Environment& environment) {
    if (x.is_zero()) return divide(y, zero(true), environment);
    if (x.is_negative) return environment.invalid();
    if (x.is_infinite()) return multiply(y, x, environment);
    if (x.significand == leading_bit) {
        if (y.is_finite() && x.exponent != 0) environment.raised |= exception::inexact;
        return multiply(y, from_integer(x.exponent), environment);
    }
    if (!y.is_finite()) return x.exponent < 0 ? y.negated() : y;
    return times_logarithm(y, x, estimate::log2, mpfr_log2);
}

// The instruction is defined only for x within about 0.29 of zero. Beyond that, this goes on giving the true value.
[[gnu::noinline]] Number times_log2_of_one_plus(const Number& y, const Number& x, Environment& environment) {
    if (x.is_zero()) return multiply(y, x, environment);
    const bool reaches_minus_one = x.is_negative && x.exponent >= 0;
    if (x.is_infinite() || reaches_minus_one) return times_log2(y, add(one, x, environment), environment);
    if (!y.is_finite()) return x.is_negative ? y.negated() : y;
    return times_logarithm(y, x, estimate::log2_of_one_plus, mpfr_log2p1);
}

[[gnu::noinline]] Number arctangent(const Number& y, const Number& x) {
    if (y.is_zero()) return x.is_negative ? pi.with_sign(y.is_negative) : y;
    if (x.is_zero()) return pi.scaled(-1).with_sign(y.is_negative);
    if (y.is_finite() && x.is_finite()) {
        const Number quick = estimate::arctangent(y, x);
        if (is_safe_to_round(quick)) return quick;
    }
    return ask_mpfr(mpfr_atan2, y, x);
}

[[gnu::noinline]] Number sine(const Number& angle, Environment& environment) {
    if (!angle.is_finite()) return angle.is_zero() ? angle : environment.invalid();
    const Number value = sine_of(reduce(angle.with_sign(false)));
    return angle.is_negative ? value.negated() : value;
}

[[gnu::noinline]] Number cosine(const Number& angle, Environment& environment) {
    if (!angle.is_finite()) return angle.is_zero() ? one : environment.invalid();
    const auto [quarters, rest] = reduce(angle.with_sign(false));
    return sine_of({quarters + 1, rest});
}

// A quarter turn makes the tangent into minus the cotangent. The rest is never zero, as the quarter turn has 66 bits.
[[gnu::noinline]] Number tangent(const Number& angle, Environment& environment) {
    if (!angle.is_finite()) return angle.is_zero() ? angle : environment.invalid();
    const auto [quarters, rest] = reduce(angle.with_sign(false));
    const bool is_turned = quarters % 2 != 0;
    const Number rise = estimate::sine(rest);
    const Number run = estimate::cosine(rest);
    Number value = is_turned ? estimate::quotient(run, rise) : estimate::quotient(rise, run);
    if (!is_safe_to_round(value)) value = ask_mpfr(is_turned ? mpfr_cot : mpfr_tan, rest);
    return angle.is_negative != is_turned ? value.negated() : value;
}

}  // namespace cutaway::floats
