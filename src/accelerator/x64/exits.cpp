// The ways into and out of a trace.
#include "accelerator/x64/compiler.h"

namespace cutaway::accelerator::x64 {

namespace x86 = asmjit::x86;
using ir::ExitKind;

// Time moves on by the whole trace at once, and an early exit gives back what it did not use.
void Compiler::check_budget() {
    a_.add(time_register, unretired());
    a_.cmp(time_register, field(offsetof(Context, state.deadline)));
    a_.ja(out_of_line([this] {
        a_.sub(time_register, trace_.instructions.size());
        trace_.refusal = buffer_.here();
        a_.mov(rax, trace_.head().value);
        a_.jmp(Imm(trampolines_.leave));
    }));
}

// Leaving at a safepoint is rare, so it gets no code to store the pending Puts. CodeCache does that from a list.
Safepoint* Compiler::add_safepoint(Safepoint::Kind kind, const ir::Op& op) {
    const u32 first_put = trace_.pending_puts.size();
    values_.list_pending_puts(trace_.pending_puts);
    const Progress progress{retired_, static_cast<u16>(trace_.accesses.size()), instruction().address};
    return &around_.safepoints.emplace_back(&instruction(), op, kind, ir::bytes_in(op.type), &trace_,
                                            instruction().second_page, progress, first_put,
                                            trace_.pending_puts.size() - first_put);
}

void Compiler::leave_at(const Safepoint* safepoint) {
    a_.mov(rdx, Imm(safepoint));
    a_.jmp(Imm(trampolines_.leave_at_safepoint));
}

void Compiler::trap_if(const ir::Op& op) {
    const CondCode holds = test_truth(op);
    const Place address = values_.place_of(op.b);
    a_.j(holds, out_of_line([=, this, safepoint = add_safepoint(Safepoint::Kind::Trap, op)] {
             emit_move(a_, rcx, address);
             leave_at(safepoint);
         }));
}

// An access to watched memory brings the deadline forward.
void Compiler::pause_if_asked(const ir::Op& op) {
    a_.cmp(field(offsetof(Context, state.deadline)), 0);
    a_.je(out_of_line([this, safepoint = add_safepoint(Safepoint::Kind::Pause, op)] { leave_at(safepoint); }));
}

void Compiler::exit_if(const ir::Op& op) {
    const CondCode holds = test_truth(op);
    std::vector<PendingPut> puts;
    values_.list_pending_puts(puts);
    const Progress progress{static_cast<u16>(retired_ + 1), static_cast<u16>(trace_.accesses.size()),
                            VirtAddr(op.constant)};
    a_.j(holds, out_of_line([this, puts = std::move(puts), progress] {
             complete(puts, progress);
             link(Inst::kIdJmp, progress.next);
         }));
}

void Compiler::exit(const ir::Op& op) {
    const auto kind = op.as<ExitKind>();
    const std::optional<VirtAddr> target = constant(op.a) ? std::optional(VirtAddr(*constant(op.a))) : std::nullopt;
    const bool calls_or_returns = kind == ExitKind::Call || kind == ExitKind::Return;
    const bool goes_on = kind == ExitKind::Jump || (calls_or_returns && !around_.shape.reports_calls);
    std::vector<PendingPut> puts;
    values_.list_pending_puts(puts);
    complete(puts,
             {static_cast<u16>(retired_ + 1), static_cast<u16>(trace_.accesses.size()), target.value_or(VirtAddr())});
    if (!target || !goes_on || kind == ExitKind::Return) values_.copy_to(rax, op.a);

    if (!goes_on) {
        a_.mov(field(ir::slot::rip), rax);
        leave_at(add_safepoint(Safepoint::Kind::Exit, op));
    } else if (kind == ExitKind::Call) {
        call(instruction().last_byte() + 1, target);
    } else if (kind == ExitKind::Return) {
        return_to_caller();
    } else if (target) {
        link(Inst::kIdJmp, *target);
    } else {
        jump_through_table(Inst::kIdJmp);
    }
}

// Makes the slots, the time and the counts true for an exit.
void Compiler::complete(const std::vector<PendingPut>& puts, Progress progress) {
    for (const PendingPut& put : puts) {
        emit_put(a_, put);
    }
    const size_t unused = trace_.instructions.size() - progress.instructions;
    if (unused != 0) a_.sub(time_register, unused);
    const size_t counter = around_.exit_counts_used++;
    trace_.exits.push_back({progress, &around_.context.exit_counts[counter]});
    a_.inc(field(offsetof(Context, exit_counts) + counter * sizeof(u64)));
}

// A guest call is a host call, so that the host predicts the return. Each frame holds the guest address that it
// expects a return to. Frames are only hints, and can be dropped at any time.
void Compiler::call(VirtAddr return_address, std::optional<VirtAddr> target) {
    a_.cmp(x86::rsp, field(offsetof(Context, stack_limit)));
    a_.cmovb(x86::rsp, field(offsetof(Context, stack_base)));
    a_.mov(rdx, return_address.value);
    a_.push(rdx);
    if (target) {
        link(Inst::kIdCall, *target);
    } else {
        jump_through_table(Inst::kIdCall);
    }
    link(Inst::kIdJmp, return_address);
}

void Compiler::return_to_caller() {
    a_.cmp(rax, x86::qword_ptr(x86::rsp, sizeof(u64)));
    a_.jne(out_of_line([this] { jump_through_table(Inst::kIdJmp); }));
    a_.ret(sizeof(u64));
}

// The jump first leads back to the CodeCache, which points it at the target's trace once there is one.
void Compiler::link(Inst::Id jump, VirtAddr target) {
    const Label end = a_.newLabel();
    const Label unlinked = out_of_line([=, this] {
        a_.mov(rax, target.value);
        a_.lea(rdx, x86::ptr(end));
        a_.jmp(Imm(trampolines_.leave_unlinked));
    });
    a_.long_().emit(jump, unlinked);
    a_.bind(end);
}

// To the guest address in rax. Each jump has its own copy of this, so that the host predicts each one apart.
void Compiler::jump_through_table(Inst::Id jump) {
    static_assert(sizeof(JumpTarget) == 16 && jump_target_index(VirtAddr(4)) == 1);
    const auto entry = [](size_t member) {
        return x86::qword_ptr(context_register, rcx, 2, static_cast<i32>(offsetof(Context, jump_targets) + member));
    };
    a_.mov(ecx, eax);
    a_.and_(ecx, (jump_target_count - 1) * 4);
    a_.cmp(rax, entry(offsetof(JumpTarget, address)));
    a_.jne(Imm(trampolines_.leave));
    a_.emit(jump, entry(offsetof(JumpTarget, code)));
}

}  // namespace cutaway::accelerator::x64
