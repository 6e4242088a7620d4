#include "courses/y86/expectation.h"

#include "base/lists.h"

namespace cutaway::y86 {
namespace {

bool is_one_of(unsigned icode, std::initializer_list<Icode> codes) {
    return contains(codes, icode);
}

void expect_work(Expectation& e, const State& state) {
    const u8* bytes = &state.memory.bytes[e.pc];
    const unsigned icode = e.icode;
    const i64 ifun = bytes[0] & 0xf;
    const i64 ra = has_registers(icode) ? bytes[1] >> 4 : NoRegister;
    const i64 rb = has_registers(icode) ? bytes[1] & 0xf : NoRegister;
    const u64 val_p = e.pc + instruction_length(icode);
    const bool pushes = is_one_of(icode, {Call, Pushq});
    const bool pops = is_one_of(icode, {Ret, Popq});

    if (is_one_of(icode, {Rrmovq, Rmmovq, Opq, Pushq})) e.src_a = ra;
    if (is_one_of(icode, {Rmmovq, Mrmovq, Opq, Iaddq})) e.src_b = rb;
    if (is_one_of(icode, {Rrmovq, Irmovq, Opq, Iaddq})) e.decoded_dst_e = rb;
    if (is_one_of(icode, {Mrmovq, Popq})) e.dst_m = ra;
    if (pops) e.src_a = Rsp;
    if (pushes || pops) e.src_b = e.decoded_dst_e = Rsp;
    e.dst_e = icode == Rrmovq && !state.flags.satisfy(ifun) ? i64{NoRegister} : e.decoded_dst_e;
    e.val_a = icode == Call ? val_p : state.registers.read(e.src_a);
    e.val_b = state.registers.read(e.src_b);

    if (has_constant(icode)) e.val_c = state.memory.word(val_p - word_size);
    e.alu_a = has_constant(icode) ? e.val_c : e.val_a;
    if (pushes || pops) e.alu_a = pushes ? -word_size : word_size;
    e.alu_b = e.val_b;
    if (icode == Opq) e.alu_function = ifun;
    e.val_e = alu(e.alu_function, e.alu_a, e.alu_b);
    e.sets_flags = is_one_of(icode, {Opq, Iaddq});

    e.reads = pops || icode == Mrmovq;
    e.writes = pushes || icode == Rmmovq;
    e.address = pops ? e.val_a : e.val_e;
    e.data = e.reads && Memory::holds_word(e.address) ? state.memory.word(e.address) : e.val_a;
}

Expectation expect(const State& state, u64 pc) {
    Expectation e{.pc = pc, .registers_before = state.registers};
    if (Memory::holds_byte(pc)) e.icode = state.memory.bytes[pc] >> 4;
    if (pc > memory_size - instruction_length(e.icode)) {
        e.fetch_status = BadAddress;
    } else if (e.icode > Iaddq) {
        e.fetch_status = BadInstruction;
    } else {
        e.fetch_status = e.icode == Halt ? Halted : Ok;
        expect_work(e, state);
    }
    return e;
}

}  // namespace

std::vector<Expectation> record_expectations(IsaSimulator& simulator, u64 limit) {
    std::vector<Expectation> expectations;
    while (simulator.status == Ok && expectations.size() < limit) {
        Expectation e = expect(simulator.state, simulator.pc);
        simulator.run(1);
        e.status = simulator.status;
        e.registers_after = simulator.state.registers;
        e.flags_after = simulator.state.flags;
        expectations.push_back(e);
    }
    return expectations;
}

}  // namespace cutaway::y86
