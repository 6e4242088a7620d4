// Combinational logic over a block of 64-bit wires. courses/y86/ reads it from HCL and says what it means, and the
// accelerator may compile it.
#pragma once

#include <memory>
#include <vector>

#include "base/types.h"

namespace cutaway::logic {

// A stretch of the source, in bytes.
struct Span {
    size_t begin = 0;
    size_t end = 0;
};

struct Expression {
    enum class Kind : u8 {
        Constant,  // `value`
        Name,      // `value` indexes the declarations; a Design replaces it with a Constant or a Wire
        Wire,      // `value` is an offset in Wires
        Not,
        And,  // of any number of operands, as is Or
        Or,
        Equal,
        NotEqual,
        Less,
        LessOrEqual,
        Greater,
        GreaterOrEqual,
        In,     // the first operand is among the others
        Cases,  // the operands are each arm's condition and value in turn
    };

    Kind kind = Kind::Constant;
    bool is_boolean = false;
    i64 value = 0;
    Span span;
    std::vector<Expression> operands;
};

struct Assignment {
    Expression expression;
    size_t wire = 0;         // the offset that it drives
    bool is_narrow = false;  // it keeps only 8 bits
};

// The host's code for a list of assignments, if there is any.
struct Compiled {
    void (*run)(void* wires) = nullptr;
    std::shared_ptr<void> memory;
};

}  // namespace cutaway::logic
