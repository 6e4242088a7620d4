// What the instruction set asks of each instruction that a program runs, in the terms of the book's stage tables.
#pragma once

#include <vector>

#include "courses/y86/isa.h"

namespace cutaway::y86 {

struct Expectation {
    u64 pc = 0;
    Status fetch_status = Ok;
    Status status = Ok;
    unsigned icode = Nop;

    i64 src_a = NoRegister, src_b = NoRegister;
    i64 val_a = 0, val_b = 0, val_c = 0;
    i64 decoded_dst_e = NoRegister;  // before a conditional move's condition is known
    i64 dst_e = NoRegister, dst_m = NoRegister;

    i64 alu_function = Add, alu_a = 0, alu_b = 0, val_e = 0;
    bool sets_flags = false;

    bool reads = false, writes = false;
    u64 address = 0;
    i64 data = 0;  // read or written

    RegisterFile registers_before, registers_after;
    Flags flags_after;
};

// Runs the simulator until it stops, or for `limit` instructions.
std::vector<Expectation> record_expectations(IsaSimulator& simulator, u64 limit);

}  // namespace cutaway::y86
