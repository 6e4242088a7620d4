// The form in which a block's IR is kept and interpreted.
//
// Most operations of IR only move a value from one name to another, and an interpreter spends its time going from one
// operation to the next. So here every value is a word of one array, the frame, which starts with the registers:
//
//     | registers | zero | spare | the block's constants | values under way |
//
// A step names its inputs and its result by their words, and so can work on a register or a constant directly:
//
//     v1  Get rdi
//     v2  Address v1 + 8          -->        rax = Load rdi + 8
//     v3  Load v2
//         Put rax, v3
#pragma once

#include <span>

#include "base/arena.h"
#include "cpu/ir/ir.h"
#include "hardware/config.h"

namespace cutaway::interpreter {

using Word = u16;  // a vector takes two in a row

namespace frame {
constexpr Word zero = ir::slot::count;
constexpr Word spare = zero + 2;  // for results that nothing reads
constexpr Word constants = spare + 2;
constexpr Word values = constants + 16384;
constexpr size_t size = size_t{1} << 16;
}  // namespace frame

// It means what the operation with its code does, and has that operation's constant in the word `d`. But:
// - An Instruction is a fetch, and is left out where FetchRule allows.
// - A Load or Store is at the address a + d.
// - A Put copies up to three words: a to result, b to c, and d to e.
struct Step {
    ir::Opcode code;
    ir::Type type = ir::Type::I64;
    u8 detail = 0;
    u8 instruction = 0;  // its index in the block
    Word result = frame::spare;
    Word a = frame::zero;
    Word b = frame::zero;
    Word c = frame::spare;
    Word d = frame::zero;
    Word e = frame::spare;
};

struct Bytecode {
    const Step* steps = nullptr;  // the last is an Exit
    std::span<const u64> constants;
};

// A CPU fetches a line of code at a time. With an L1i and an iTLB, to fetch again from the line that was last fetched
// changes nothing, so it is left out.
struct FetchRule {
    FetchRule() = default;
    explicit FetchRule(const HierarchyConfig& config)
        : is_modelled(config.is_modelled()),
          fetches_every_instruction(is_modelled && !(config.caches[L1i] && config.tlbs[Itlb])),
          line_bits(config.line_bits(L1i)) {}

    bool must_fetch(VirtAddr last_fetched, VirtAddr first_byte, VirtAddr last_byte) const {
        const u64 changed = (last_fetched.value ^ first_byte.value) | (last_fetched.value ^ last_byte.value);
        return fetches_every_instruction || changed >> line_bits != 0;
    }

    bool is_modelled = false;
    bool fetches_every_instruction = false;
    unsigned line_bits = page_bits;
};

class BytecodeWriter {
public:
    Bytecode write(const ir::Region& region, const FetchRule& rule, Arena& arena);

private:
    struct Note {
        u16 last_use = 0;  // the position of the last operation that reads the value; 0 if it can be left out
        // For a Get or a Put: nothing changes the slot until then, so the slot can hold the value.
        bool is_slot_kept = false;
        Word word = frame::zero;
    };

    void find_uses(const ir::Region& region);
    void add_step(const ir::Region& region, size_t position);
    void put(const ir::Op& op, bool is_slot_kept);
    void copy(Word from, Word to, ir::Type type);
    Word constant(u64 number);
    Word new_value(ir::Type type);
    Note& note(ir::Value value) { return notes_[ir::index(value)]; }

    std::vector<Note> notes_;  // by position
    std::vector<Step> steps_;
    std::vector<u64> constants_;
    size_t next_value_ = frame::values;
    u8 instruction_ = 0;
    unsigned copies_in_last_step_ = 0;
};

}  // namespace cutaway::interpreter
