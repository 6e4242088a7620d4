#include "accelerator/x64/compiler.h"

#include "cpu/float/sse.h"
#include "cpu/ir/integer_ops.h"

namespace cutaway::accelerator::x64 {

namespace x86 = asmjit::x86;
using ir::Opcode;

namespace {

bool host_is_v3() {
    return __builtin_cpu_supports("x86-64-v3") != 0;
}

// The result takes the place of the first operand.
void compute_from_operands(Context& context, const ir::Op& op) {
    auto& [a, b, c] = context.operands;
    if (op.code == Opcode::Lanes) {
        a = ir::compute_lanes(op, a, b, c);
    } else if (op.code == Opcode::Float) {
        const u32 mxcsr = __builtin_ia32_stmxcsr();
        const floats::SseResult result = floats::compute(op, a, b, c, mxcsr);
        __builtin_ia32_ldmxcsr(mxcsr | result.exceptions);
        a = result.value;
    } else {
        a.low = ir::compute(op, a.low, b.low, c.low);
    }
}

}  // namespace

Compiler::Compiler(const Surroundings& surroundings, Trampolines& trampolines, CodeAreas& areas)
    : around_(surroundings),
      shape_(surroundings.shape),
      trampolines_(trampolines),
      a_(areas.main),
      side_(areas.side),
      rare_(areas.rare),
      has_extensions_(host_is_v3() && !surroundings.options.uses_only_sse2),
      values_(a_, steps_) {}

void Compiler::compile(const LiftedTrace& lifted, Trace& trace) {
    lifted_ = &lifted;
    trace_ = &trace;
    retired_ = ticks_ = 0;
    has_begun_ = false;
    last_access_ = nullptr;
    calls_.clear();
    exits_.clear();
    accesses_.clear();
    planner_.plan(lifted, steps_);
    values_.restart(*lifted.ops, value_registers & ~(shape_.is_modelled ? 1 << data_clock_register.id() : 0));

    trace.entry = trace.entry_from_page = trace.entry_from_line = a_.here();
    for (position_ = 1; position_ < lifted.ops->size(); position_++) {
        const ir::Op& op = current();
        if (step().is_live) {
            values_.begin(position_);
            emit(op);
            values_.end();
        } else if (op.code == Opcode::Put || op.code == Opcode::Forget) {
            values_.forget(op.slot());
        }
    }
    trace.exits = around_.arena.keep_all(exits_);
    trace.accesses = around_.arena.keep_all(accesses_);
}

inline void Compiler::emit(const ir::Op& op) {
    switch (op.code) {
    case Opcode::Instruction: return begin_instruction();
    case Opcode::Get: return values_.get(op.slot());
    case Opcode::Put: return values_.put(op.slot(), op.a);
    case Opcode::Load:
    case Opcode::Store: return step().role == Role::Alone ? access(op) : access_in_group(op);
    case Opcode::HostLoad:
    case Opcode::HostStore: return access_host(op);
    case Opcode::Call: return call_helper(op);
    case Opcode::CallIf: return call_helper_if(op);
    case Opcode::TrapIf: return trap_if(op);
    case Opcode::CheckTarget: return check_target(op);
    case Opcode::ExitIf: return exit_if(op);
    case Opcode::Exit: return exit(op);
    case Opcode::Now: {
        const Gp counter = values_.define();
        read_counter(a_, counter);
        a_.sub(counter, field(offsetof(Context, state.overlap)));
        return;
    }
    case Opcode::TakeMiss:
        if (step().needed_until != 0) a_.mov(values_.define(), field(offsetof(Context, state.miss)));
        a_.mov(field(offsetof(Context, state.miss)), 0);
        return;
    default: return ir::is_integer_op(op.code) ? emit_integer(op) : emit_vector(op);
    }
}

void Compiler::begin_instruction() {
    if (std::exchange(has_begun_, true)) {
        const Block& before = *lifted_->instructions[retired_++].block;
        if (instruction().index == 0 && before.ends_by == ir::ExitKind::Call) calls_.push_back(before.end());
        if (instruction().index == 0 && before.ends_by == ir::ExitKind::Return) calls_.pop_back();
    }
    if (step().may_pause) pause_if_asked();
    if (step().fetch) fetch();
}

// To so many ticks after the trace began.
void Compiler::advance_clock(CodeArea& area, unsigned ticks) const {
    if (ticks != ticks_) area.add(fetch_clock_register, static_cast<i32>(ticks - ticks_));
}

// Works out the time stamp counter.
void Compiler::read_counter(CodeArea& area, const Gp& counter) const {
    area.lea(counter, x86::ptr(fetch_clock_register, static_cast<i32>(fetch_timestamp(retired_, 0) - ticks_)));
    area.shr(counter, std::countr_zero(timestamps_per_fetch));
    area.add(counter, field(offsetof(Context, state.time_to_counter)));
}

void Compiler::call_helper(const ir::Op& op) {
    last_access_ = nullptr;
    if (emit_host_x87(a_, values_, *lifted_->ops, op, step().needed_until != 0)) return;
    values_.show_slots_to(op.helper());
    emit_helper_call(a_, op, values_.place_of(op.a));
    if (step().needed_until != 0) a_.mov(values_.define(), rax);
}

void Compiler::call_helper_if(const ir::Op& op) {
    last_access_ = nullptr;
    const CondCode holds = test_truth(op);
    const bool has_result = step().needed_until != 0;
    if (has_result) a_.mov(eax, 0);
    a_.jump_if(holds, rare_.here());

    for (const PendingPut& put : values_.pending_puts()) {
        if (op.helper().touches(put.slot)) emit_put(rare_, put);
    }
    read_counter(rare_, rax);
    // A lens may compute with floats, which must not show in the guest's exception flags.
    rare_.stmxcsr(field(ir::slot::mxcsr, sizeof(u32)));
    emit_helper_call(rare_, op, {Rax, Place::Kind::IntegerRegister});
    rare_.ldmxcsr(field(ir::slot::mxcsr, sizeof(u32)));
    rare_.jump(a_.here());

    if (has_result) a_.mov(values_.define(), rax);
}

// For an operation that the host lacks, or cannot be trusted with, compiled code calls what the interpreter would.
void Compiler::compute_portably(const ir::Op& op) {
    last_access_ = nullptr;
    u32 place = offsetof(Context, operands);
    for (const ir::Value value : {op.a, op.b, op.c}) {
        emit_put(a_, {values_.place_of(value), place, ir::is_vector(input(value).type)});
        place += sizeof(Vector);
    }
    const RegisterSet in_use = values_.in_use();
    save_callers_registers(a_, in_use);
    a_.lea(x86::rdi, field(0));
    a_.mov(x86::rsi, Imm(&around_.arena.keep(op)));
    a_.mov(rax, Imm(compute_from_operands));
    a_.call(rax);
    restore_callers_registers(a_, in_use);

    const Place result{offsetof(Context, operands), Place::Kind::Context};
    if (ir::is_vector(op.type)) return emit_move(a_, values_.define_vector(), result);
    emit_move(a_, values_.define(), result);
}

void Compiler::emit_helper_call(CodeArea& area, const ir::Op& op, Place first_argument) {
    const RegisterSet in_use = values_.in_use();
    save_callers_registers(area, in_use);
    emit_move(area, rcx, values_.place_of(op.c));
    emit_move(area, rdx, values_.place_of(op.b));
    emit_move(area, x86::rsi, first_argument);
    area.lea(x86::rdi, field(offsetof(Context, state.registers)));
    area.mov(rax, Imm(op.helper().function));
    area.call(rax);
    restore_callers_registers(area, in_use);
}

}  // namespace cutaway::accelerator::x64
