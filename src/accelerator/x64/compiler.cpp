#include "accelerator/x64/compiler.h"

#include "cpu/ir/integer_ops.h"

namespace cutaway::accelerator::x64 {

namespace x86 = asmjit::x86;
using ir::Opcode;

Compiler::Compiler(const Surroundings& surroundings, const Trampolines& trampolines, CodeBuffer& buffer,
                   const LiftedRegion& region, Trace& trace)
    : around_(surroundings),
      trampolines_(trampolines),
      buffer_(buffer),
      a_(buffer.assembler),
      region_(region),
      trace_(trace),
      steps_(plan(region, surroundings.shape)),
      values_(a_, region.ops, steps_) {}

void Compiler::compile() {
    trace_.instructions = region_.instructions;
    trace_.entry = buffer_.here();
    check_budget();
    for (position_ = 1; position_ < region_.ops.size(); position_++) {
        const ir::Op& op = region_.ops[position_];
        if (step().is_live) {
            values_.begin(position_);
            emit(op);
            values_.end();
        } else if (op.code == Opcode::Put || op.code == Opcode::Forget) {
            values_.forget(op.slot());
        }
    }
    for (; !out_of_line_.empty(); out_of_line_.pop_front()) {
        a_.bind(out_of_line_.front().first);
        out_of_line_.front().second();
    }
}

void Compiler::emit(const ir::Op& op) {
    switch (op.code) {
    case Opcode::Constant: return;  // made where it is used
    case Opcode::Instruction: return begin_instruction(op);
    case Opcode::Get: return values_.get(op.slot());
    case Opcode::Put: return values_.put(op.slot(), op.a);
    case Opcode::Load:
    case Opcode::Store: return access(op);
    case Opcode::HostLoad:
    case Opcode::HostStore: return access_host(op);
    case Opcode::Call: return call_helper(op);
    case Opcode::CallIf: return call_helper_if(op);
    case Opcode::TrapIf: return trap_if(op);
    case Opcode::ExitIf: return exit_if(op);
    case Opcode::Exit: return exit(op);
    case Opcode::TakeMiss:
        if (step().needed_until != 0) a_.mov(values_.define(), field(offsetof(Context, state.miss)));
        a_.mov(field(offsetof(Context, state.miss)), 0);
        return;
    case Opcode::Now: {
        const Gp counter = values_.define();
        a_.lea(counter, x86::ptr(time_register, -unretired()));
        a_.add(counter, field(offsetof(Context, state.time_to_counter)));
        return;
    }
    default: return ir::is_integer_op(op.code) ? emit_integer(op) : emit_vector(op);
    }
}

void Compiler::begin_instruction(const ir::Op& op) {
    if (std::exchange(has_begun_, true)) retired_++;
    if (step().may_pause) pause_if_asked(op);
    if (step().fetches) fetch(op);
}

void Compiler::call_helper(const ir::Op& op) {
    last_access_ = nullptr;
    if (emit_host_x87(a_, values_, region_.ops, op, step().needed_until != 0)) return;
    values_.show_slots_to(op.helper());
    emit_helper_call(op, {values_.place_of(op.a), values_.place_of(op.b), values_.place_of(op.c)}, values_.in_use());
    if (step().needed_until != 0) a_.mov(values_.define(), rax);
}

void Compiler::call_helper_if(const ir::Op& op) {
    last_access_ = nullptr;
    const CondCode holds = test_truth(op);
    const bool has_result = step().needed_until != 0;
    const Label done = a_.newLabel();
    const std::array arguments = {Place{Rax, Place::Kind::IntegerRegister}, values_.place_of(op.b),
                                  values_.place_of(op.c)};
    std::vector<PendingPut> puts;
    values_.list_pending_puts(puts);
    std::erase_if(puts, [&](const PendingPut& put) { return !op.helper().touches(put.slot); });
    if (has_result) a_.mov(eax, 0);
    a_.j(holds, out_of_line([=, this, ahead = unretired(), in_use = values_.in_use()] {
             for (const PendingPut& put : puts) {
                 emit_put(a_, put);
             }
             a_.lea(rax, x86::ptr(time_register, -ahead));
             a_.add(rax, field(offsetof(Context, state.time_to_counter)));
             // A lens may compute with floats, which must not show in the guest's exception flags.
             a_.stmxcsr(field(ir::slot::mxcsr, sizeof(u32)));
             emit_helper_call(op, arguments, in_use);
             a_.ldmxcsr(field(ir::slot::mxcsr, sizeof(u32)));
             a_.jmp(done);
         }));
    a_.bind(done);
    if (has_result) a_.mov(values_.define(), rax);
}

void Compiler::emit_helper_call(const ir::Op& op, const std::array<Place, 3>& arguments, RegisterSet in_use) {
    const auto is_at_risk = [&](u8 number) { return bit(in_use.integers, number) && !survives_calls(number); };
    for (const u8 number : value_registers) {
        if (is_at_risk(number)) a_.mov(saved_integer(number), x86::gpq(number));
    }
    save_vectors(a_, in_use.vectors);
    emit_move(a_, rcx, arguments[2]);
    emit_move(a_, rdx, arguments[1]);
    emit_move(a_, x86::rsi, arguments[0]);
    a_.lea(x86::rdi, field(offsetof(Context, state.registers)));
    a_.mov(rax, Imm(op.helper().function));
    a_.call(rax);
    restore_vectors(a_, in_use.vectors);
    for (const u8 number : value_registers) {
        if (is_at_risk(number)) a_.mov(x86::gpq(number), saved_integer(number));
    }
}

Label Compiler::out_of_line(std::function<void()> emit_later) {
    return out_of_line_.emplace_back(a_.newLabel(), std::move(emit_later)).first;
}

std::optional<u64> Compiler::constant(ir::Value value) const {
    return input(value).code == Opcode::Constant ? std::optional(input(value).constant) : std::nullopt;
}

}  // namespace cutaway::accelerator::x64
