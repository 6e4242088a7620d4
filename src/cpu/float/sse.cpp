#include "cpu/float/sse.h"

#include <bit>

#include "base/bits.h"
#include "base/error.h"
#include "cpu/engine/keep_mxcsr.h"

namespace cutaway::floats {
namespace {

using ir::FloatOp;
using enum ir::FloatFormat;
using Xmm [[gnu::vector_size(16)]] = u64;

constexpr unsigned key(FloatOp operation, ir::FloatFormat format) {
    return static_cast<unsigned>(operation) * 4 + static_cast<unsigned>(format);
}

Xmm on_vectors(unsigned instruction, Xmm a, Xmm b) {
    switch (instruction) {
    case key(FloatOp::Add, Single): asm volatile("addss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Add, Double): asm volatile("addsd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Add, Singles): asm volatile("addps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Add, Doubles): asm volatile("addpd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Subtract, Single): asm volatile("subss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Subtract, Double): asm volatile("subsd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Subtract, Singles): asm volatile("subps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Subtract, Doubles): asm volatile("subpd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Multiply, Single): asm volatile("mulss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Multiply, Double): asm volatile("mulsd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Multiply, Singles): asm volatile("mulps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Multiply, Doubles): asm volatile("mulpd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Divide, Single): asm volatile("divss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Divide, Double): asm volatile("divsd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Divide, Singles): asm volatile("divps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Divide, Doubles): asm volatile("divpd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Minimum, Single): asm volatile("minss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Minimum, Double): asm volatile("minsd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Minimum, Singles): asm volatile("minps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Minimum, Doubles): asm volatile("minpd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Maximum, Single): asm volatile("maxss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Maximum, Double): asm volatile("maxsd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Maximum, Singles): asm volatile("maxps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Maximum, Doubles): asm volatile("maxpd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::SquareRoot, Single): asm volatile("sqrtss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::SquareRoot, Double): asm volatile("sqrtsd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::SquareRoot, Singles): asm volatile("sqrtps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::SquareRoot, Doubles): asm volatile("sqrtpd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Reciprocal, Single): asm volatile("rcpss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::Reciprocal, Singles): asm volatile("rcpps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::ReciprocalSquareRoot, Single): asm volatile("rsqrtss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::ReciprocalSquareRoot, Singles): asm volatile("rsqrtps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::ChangePrecision, Single): asm volatile("cvtss2sd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::ChangePrecision, Double): asm volatile("cvtsd2ss %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::ChangePrecision, Singles): asm volatile("cvtps2pd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::ChangePrecision, Doubles): asm volatile("cvtpd2ps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::FromIntegers, Singles): asm volatile("cvtdq2ps %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::FromIntegers, Doubles): asm volatile("cvtdq2pd %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::ToIntegers, Singles): asm volatile("cvtps2dq %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::ToIntegers, Doubles): asm volatile("cvtpd2dq %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::TruncateToIntegers, Singles): asm volatile("cvttps2dq %1, %0" : "+x"(a) : "x"(b)); break;
    case key(FloatOp::TruncateToIntegers, Doubles): asm volatile("cvttpd2dq %1, %0" : "+x"(a) : "x"(b)); break;
    default: bug("a floating-point operation has no host instruction");
    }
    return a;
}

template <unsigned Predicate = 0>
Xmm compare(ir::FloatFormat format, unsigned predicate, Xmm a, Xmm b) {
    if constexpr (Predicate < 7) {
        if (predicate != Predicate) return compare<Predicate + 1>(format, predicate, a, b);
    }
    switch (format) {
    case Single: asm volatile("cmpss %2, %1, %0" : "+x"(a) : "x"(b), "i"(Predicate)); break;
    case Double: asm volatile("cmpsd %2, %1, %0" : "+x"(a) : "x"(b), "i"(Predicate)); break;
    case Singles: asm volatile("cmpps %2, %1, %0" : "+x"(a) : "x"(b), "i"(Predicate)); break;
    case Doubles: asm volatile("cmppd %2, %1, %0" : "+x"(a) : "x"(b), "i"(Predicate)); break;
    }
    return a;
}

// For the scalar conversions, where the assembler takes the width from the register.
template <typename Integer>
Xmm convert(unsigned instruction, Xmm a, Xmm b) {
    Integer integer = b[0];
    switch (instruction) {
    case key(FloatOp::FromIntegers, Single): asm volatile("cvtsi2ss %1, %0" : "+x"(a) : "r"(integer)); return a;
    case key(FloatOp::FromIntegers, Double): asm volatile("cvtsi2sd %1, %0" : "+x"(a) : "r"(integer)); return a;
    case key(FloatOp::ToIntegers, Single): asm volatile("cvtss2si %1, %0" : "=r"(integer) : "x"(b)); break;
    case key(FloatOp::ToIntegers, Double): asm volatile("cvtsd2si %1, %0" : "=r"(integer) : "x"(b)); break;
    case key(FloatOp::TruncateToIntegers, Single): asm volatile("cvttss2si %1, %0" : "=r"(integer) : "x"(b)); break;
    default: asm volatile("cvttsd2si %1, %0" : "=r"(integer) : "x"(b)); break;
    }
    return Xmm{integer, 0};
}

Xmm order(unsigned instruction, Xmm a, Xmm b) {
    u16 ax = 0;
    switch (instruction) {
    case key(FloatOp::Order, Single): asm volatile("ucomiss %2, %1; lahf" : "=a"(ax) : "x"(a), "x"(b)); break;
    case key(FloatOp::Order, Double): asm volatile("ucomisd %2, %1; lahf" : "=a"(ax) : "x"(a), "x"(b)); break;
    case key(FloatOp::OrderSignalling, Single): asm volatile("comiss %2, %1; lahf" : "=a"(ax) : "x"(a), "x"(b)); break;
    default: asm volatile("comisd %2, %1; lahf" : "=a"(ax) : "x"(a), "x"(b)); break;
    }
    return Xmm{(ax >> 8) & (flag::zero | flag::parity | flag::carry), 0};
}

Xmm run_sse(const ir::Op& op, Xmm a, Xmm b) {
    const auto operation = ir::operation_of<FloatOp>(op);
    const auto format = op.as<ir::FloatFormat>();
    const unsigned instruction = key(operation, format);
    if (operation == FloatOp::Compare) return compare(format, ir::immediate_of(op), a, b);
    if (operation >= FloatOp::Order) return order(instruction, a, b);
    if (operation < FloatOp::FromIntegers || format >= Singles) return on_vectors(instruction, a, b);
    const bool is_wide = op.type == ir::Type::I64 || ir::immediate_of(op) == sizeof(u64);
    return is_wide ? convert<u64>(instruction, a, b) : convert<u32>(instruction, a, b);
}

}  // namespace

// A function of eight bytes for each of the x87's eight opcodes and each ModRM byte. Any operand is at (%rdi).
extern "C" u8 cutaway_x87_functions[];
asm(R"(
    .pushsection .text
    .balign 8
cutaway_x87_functions:
    .set .Lcode, 0
    .rept 8 * 256
    .set .Lmodrm, .Lcode & 0xff
    .if .Lmodrm < 0xc0
    .set .Lmodrm, (.Lmodrm & 0x38) | 7
    .endif
    neg %sil
    .byte 0xd8 + (.Lcode >> 8), .Lmodrm
    lahf
    ret
    .balign 8
    .set .Lcode, .Lcode + 1
    .endr
    .popsection
)");

SseResult compute(const ir::Op& op, Vector a, Vector b, u32 mxcsr) {
    constexpr u32 found_in_operands = 0x07, underflow = 0x10, flush_to_zero = 0x8000;
    const u32 unmasked = ~mxcsr >> ir::mxcsr::mask_shift;
    // An unmasked underflow traps even when the tiny result is exact, which is also when flushing reports one.
    if ((unmasked & underflow) != 0) mxcsr |= flush_to_zero;
    const engine::KeepMxcsr ours;
    __builtin_ia32_ldmxcsr((mxcsr | ir::mxcsr::masks) & ~ir::mxcsr::exceptions);
    const Xmm result = run_sse(op, std::bit_cast<Xmm>(a), std::bit_cast<Xmm>(b));
    const u32 raised = __builtin_ia32_stmxcsr() & ir::mxcsr::exceptions;
    const bool traps_before_computing = (raised & unmasked & found_in_operands) != 0;
    return {{result[0], result[1]}, traps_before_computing ? raised & found_in_operands : raised};
}

u8 run_x87(u8 opcode, u8 modrm, void* operand, bool carry) {
    u8* code = cutaway_x87_functions + 8 * (opcode % 8 * 256 + modrm);
    return reinterpret_cast<u16 (*)(void*, bool)>(code)(operand, carry) >> 8;
}

void restore_x87(const u8* image) {
    asm volatile("frstor (%0)" : : "r"(image) : "memory");
}

void save_x87(u8* image) {
    asm volatile("fnsave (%0)" : : "r"(image) : "memory");
}

}  // namespace cutaway::floats
