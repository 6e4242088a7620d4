// The Y86-64 instruction set: its codes, its ALU, and the state that a programmer sees.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "base/bits.h"

namespace cutaway::y86 {

// Codes travel on wires and HCL may put any number there, so these are plain enumerations.
enum Icode : u8 { Halt, Nop, Rrmovq, Irmovq, Rmmovq, Mrmovq, Opq, Jxx, Call, Ret, Pushq, Popq, Iaddq, Pop2 };
enum AluFunction : u8 { Add, Subtract, And, Xor };
enum Condition : u8 { Always, LessOrEqual, Less, Equal, NotEqual, GreaterOrEqual, Greater };
enum Register : u8 { Rax = 0, Rsp = 4, NoRegister = 15 };
enum Status : u8 { Bubble, Ok, Halted, BadAddress, BadInstruction, PipelineError };

constexpr u64 memory_size = 8192;
constexpr u64 word_size = 8;

// What follows a mnemonic in assembly code.
enum class Operands : u8 { None, Register, TwoRegisters, ValueToRegister, RegisterToMemory, MemoryToRegister, Target };

struct Mnemonic {
    std::string_view name;
    u8 code;  // icode and ifun
    Operands operands;
};

std::span<const Mnemonic> mnemonics();
std::string_view instruction_name(i64 icode, i64 ifun);
std::string_view register_name(i64 number);
std::string_view status_name(i64 status);

constexpr bool has_registers(unsigned icode) {
    return (icode >= Rrmovq && icode <= Opq) || (icode >= Pushq && icode <= Iaddq);
}

constexpr bool has_constant(unsigned icode) {
    return (icode >= Irmovq && icode <= Mrmovq) || icode == Jxx || icode == Call || icode == Iaddq;
}

constexpr u64 instruction_length(unsigned icode) {
    return 1 + (has_registers(icode) ? 1 : 0) + (has_constant(icode) ? word_size : 0);
}

struct Flags {
    bool zero = true;
    bool sign = false;
    bool overflow = false;

    constexpr bool satisfy(i64 condition) const {
        const bool less = sign != overflow;
        switch (condition) {
        case Always: return true;
        case LessOrEqual: return less || zero;
        case Less: return less;
        case Equal: return zero;
        case NotEqual: return !zero;
        case GreaterOrEqual: return !less;
        case Greater: return !less && !zero;
        default: return false;
        }
    }

    std::string text() const;  // "Z=1 S=0 O=0"
    bool operator==(const Flags&) const = default;
};

// Addition that wraps around, as hardware's does.
constexpr i64 add(i64 a, i64 b) {
    return static_cast<i64>(static_cast<u64>(a) + static_cast<u64>(b));
}

// The ALU computes `b` op `a`, so that subq rA,rB leaves rB - rA.
constexpr i64 alu(i64 function, i64 a, i64 b) {
    switch (function) {
    case Add: return add(b, a);
    case Subtract: return static_cast<i64>(static_cast<u64>(b) - static_cast<u64>(a));
    case And: return b & a;
    case Xor: return b ^ a;
    default: return 0;
    }
}

constexpr Flags alu_flags(i64 function, i64 a, i64 b) {
    const i64 result = alu(function, a, b);
    const bool same_signs = (a < 0) == (b < 0);
    const bool can_overflow = (function == Add && same_signs) || (function == Subtract && !same_signs);
    return {result == 0, result < 0, can_overflow && (result < 0) != (b < 0)};
}

struct Memory {
    std::array<u8, memory_size> bytes{};

    static constexpr bool holds_byte(u64 address) { return address < memory_size; }
    static constexpr bool holds_word(u64 address) { return address <= memory_size - word_size; }
    i64 word(u64 address) const { return load<i64>(&bytes[address]); }
    void set_word(u64 address, i64 value) { store(&bytes[address], value); }

    bool operator==(const Memory&) const = default;
};

// Any number but 0 to 14 names no register: it reads as 0 and drops writes.
struct RegisterFile {
    std::array<i64, NoRegister> values{};

    i64 read(u64 number) const { return number < NoRegister ? values[number] : 0; }
    void write(u64 number, i64 value) {
        if (number < NoRegister) values[number] = value;
    }

    bool operator==(const RegisterFile&) const = default;
};

struct State {
    Memory memory;
    RegisterFile registers;
    Flags flags;

    bool operator==(const State&) const = default;
};

struct IsaSimulator {
    explicit IsaSimulator(const Memory& image) : state{image} {}

    // Runs until the program stops, or for `limit` more instructions.
    void run(u64 limit);

    State state;
    u64 pc = 0;     // stays on an instruction that halts or faults
    u64 steps = 0;  // such an instruction counts
    Status status = Ok;
    std::string complaint;  // about a fault, exactly as yis prints it
};

}  // namespace cutaway::y86
