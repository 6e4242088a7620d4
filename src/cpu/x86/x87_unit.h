// How IR uses the x87: an instruction is a Call of one helper, which works on the unit's slots.
#pragma once

#include "cpu/float/x87.h"
#include "cpu/ir/builder.h"
#include "cpu/x86/x87_words.h"

namespace cutaway::x86 {

// Runs the instruction packed in the constant `a` on the value c:b. It leaves the instruction's result at the start of
// the image, and returns the low word of it.
extern const ir::Helper x87_helper;

floats::X87Instruction unpack_x87(u64 packed);

class X87Unit {
public:
    explicit X87Unit(ir::Builder& ir) : ir_(ir) {}

    ir::Value run(floats::X87Instruction instruction, ir::Value low = ir::Value::None,
                  ir::Value high = ir::Value::None);

    // Which of these exceptions are raised and not masked.
    ir::Value unmasked(u64 exceptions);

private:
    ir::Builder& ir_;
};

}  // namespace cutaway::x86
