// Runs Y86-64 an instruction at a time, with no circuit. It defines what every processor design must compute.
#include <fmt/core.h>

#include "courses/y86/isa.h"

namespace cutaway::y86 {
namespace {

// One instruction being carried out. Each function returns the status, and on success leaves `next` at the
// instruction to follow.
class Execution {
public:
    Execution(IsaSimulator& simulator, u64 pc) : simulator_(simulator), state_(simulator.state), pc_(pc) {}

    u64 next() const { return next_; }

    [[gnu::always_inline]] Status run() {
        if (!Memory::holds_byte(pc_)) return complain(simulator_, pc_, BadAddress, "Invalid instruction address\n");
        const unsigned icode = byte(0) >> 4;
        const unsigned ifun = byte(0) & 0xf;
        if (pc_ + instruction_length(Irmovq) > memory_size && pc_ + instruction_length(icode) > memory_size) {
            return cut_off(simulator_, pc_, icode);
        }
        switch (icode) {
        case Halt: return Halted;
        case Nop: return finish(Nop);
        case Rrmovq: return move(ifun);
        case Irmovq: return load_constant();
        case Rmmovq: return store_word();
        case Mrmovq: return load_word();
        case Opq: return compute(Opq, ifun, state_.registers.read(ra()));
        case Jxx: return state_.flags.satisfy(ifun) ? go_to(target()) : finish(Jxx);
        case Call: return push(pc_ + instruction_length(Call), target());
        case Ret: return return_to_caller();
        case Pushq: return ra() == NoRegister ? no_register() : push(value_a(), pc_ + instruction_length(Pushq));
        case Popq: return pop();
        case Iaddq: return rb() == NoRegister ? no_register() : compute(Iaddq, Add, constant());
        default: return complain(simulator_, pc_, BadInstruction, "Invalid instruction {:02x}\n", byte(0));
        }
    }

private:
    u8 byte(u64 offset) const { return state_.memory.bytes[pc_ + offset]; }
    unsigned ra() const { return byte(1) >> 4; }
    unsigned rb() const { return byte(1) & 0xf; }
    i64 value_a() const { return state_.registers.read(ra()); }
    i64 constant() const { return state_.memory.word(pc_ + 2); }
    i64 target() const { return state_.memory.word(pc_ + 1); }
    u64 operand_address() const { return add(constant(), state_.registers.read(rb())); }

    Status go_to(u64 address) {
        next_ = address;
        return Ok;
    }

    Status finish(Icode icode) { return go_to(pc_ + instruction_length(icode)); }

    Status move(unsigned condition) {
        if (ra() == NoRegister || rb() == NoRegister) return no_register();
        if (state_.flags.satisfy(condition)) state_.registers.write(rb(), value_a());
        return finish(Rrmovq);
    }

    Status load_constant() {
        if (rb() == NoRegister) return no_register();
        state_.registers.write(rb(), constant());
        return finish(Irmovq);
    }

    Status store_word() {
        if (ra() == NoRegister) return no_register();
        const u64 address = operand_address();
        if (!Memory::holds_word(address)) {
            return complain(simulator_, pc_, BadAddress, "Invalid data address 0x{:x}\n", address);
        }
        state_.memory.set_word(address, value_a());
        return finish(Rmmovq);
    }

    Status load_word() {
        if (ra() == NoRegister) return no_register();
        if (!Memory::holds_word(operand_address())) return BadAddress;
        state_.registers.write(ra(), state_.memory.word(operand_address()));
        return finish(Mrmovq);
    }

    [[gnu::always_inline]] Status compute(Icode icode, unsigned function, i64 a) {
        const i64 b = state_.registers.read(rb());
        const Flags flags = alu_flags(function, a, b);
        state_.registers.write(rb(), alu(function, a, b));
        state_.flags = flags;
        return finish(icode);
    }

    [[gnu::always_inline]] Status push(i64 value, u64 next) {
        const u64 top = state_.registers.read(Rsp) - word_size;
        state_.registers.write(Rsp, top);
        if (!Memory::holds_word(top)) return bad_stack(top);
        state_.memory.set_word(top, value);
        return go_to(next);
    }

    Status pop() {
        if (ra() == NoRegister) return no_register();
        const u64 top = state_.registers.read(Rsp);
        state_.registers.write(Rsp, top + word_size);
        if (!Memory::holds_word(top)) return bad_stack(top);
        state_.registers.write(ra(), state_.memory.word(top));
        return finish(Popq);
    }

    Status return_to_caller() {
        const u64 top = state_.registers.read(Rsp);
        if (!Memory::holds_word(top)) return bad_stack(top);
        state_.registers.write(Rsp, top + word_size);
        return go_to(state_.memory.word(top));
    }

    Status no_register() { return complain(simulator_, pc_, BadInstruction, "Invalid register ID 0xf\n"); }
    Status bad_stack(u64 top) { return complain(simulator_, pc_, BadAddress, "Invalid stack address 0x{:x}\n", top); }

    // The instruction runs past the end of memory. The uneven statuses and spellings are those of yis.
    static Status cut_off(IsaSimulator& simulator, u64 pc, unsigned icode) {
        if (!has_registers(icode) || !Memory::holds_byte(pc + 1)) {
            return complain(simulator, pc, BadAddress, "Invalid instruction address\n");
        }
        if (icode == Rmmovq) return complain(simulator, pc, BadInstruction, "Invalid instruction address\n");
        if (icode == Mrmovq) return complain(simulator, pc, BadInstruction, "Invalid instruction addres\n");
        return complain(simulator, pc, BadInstruction, "Invalid instruction address");
    }

    // Static, so that no pointer to an Execution escapes and the compiler can keep it in registers.
    [[gnu::cold]] static Status complain(IsaSimulator& simulator, u64 pc, Status status, const char* text,
                                         u64 detail = 0) {
        simulator.complaint = fmt::format("PC = 0x{:x}, {}", pc, fmt::format(fmt::runtime(text), detail));
        return status;
    }

    IsaSimulator& simulator_;
    State& state_;
    u64 pc_;
    u64 next_ = 0;
};

}  // namespace

void IsaSimulator::run(u64 limit) {
    u64 here = pc;
    u64 done = 0;
    Status outcome = status;
    for (; done < limit && outcome == Ok; done++) {
        Execution execution(*this, here);
        outcome = execution.run();
        if (outcome == Ok) here = execution.next();
    }
    pc = here;
    steps += done;
    status = outcome;
}

}  // namespace cutaway::y86
