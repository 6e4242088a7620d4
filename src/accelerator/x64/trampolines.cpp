#include "accelerator/x64/trampolines.h"

#include <ranges>

#include "accelerator/x64/quick_miss.h"

namespace cutaway::accelerator::x64 {
namespace {

namespace x86 = asmjit::x86;

constexpr std::array preserved_registers = {x86::rbx, x86::rbp, x86::r12, x86::r13, x86::r14, x86::r15};

// Each guest call takes this much of the host's stack; see Compiler::push_frame().
constexpr i32 frame_size = 16;
constexpr i32 deepest_calls = 4096;

u64 fetch_for(SoftTlb& soft_tlb, u64 clock, const Safepoint& safepoint) {
    const BlockInstruction instruction = safepoint.trace->instruction(safepoint.progress.instructions);
    return soft_tlb.confirm_and_fetch(instruction, clock / timestamps_per_fetch) ? 1 : 0;
}

u64 cover_pages(SoftTlb& soft_tlb, VirtAddr address, const Safepoint& group) {
    return soft_tlb.cover_pages(address, group) ? 1 : 0;
}

u64 cover_lines(SoftTlb& soft_tlb, VirtAddr address, const GroupSafepoint& group) {
    return soft_tlb.cover_lines(address, group) ? 1 : 0;
}

// While compiled code runs, the host's mxcsr is the guest's, so SSE instructions round and set flags for it.
void emit_entry(Assembler& a, const CodeShape& shape) {
    for (const Gp& saved : preserved_registers) {
        a.push(saved);
    }
    a.lea(context_register, x86::ptr(x86::rdi, Context::bias));
    a.mov(fetch_clock_register, field(offsetof(Context, fetch_clock)));
    if (shape.is_modelled) a.mov(data_clock_register, field(offsetof(Context, data_clock)));
    a.stmxcsr(field(offsetof(Context, host_float_control), sizeof(u32)));
    a.ldmxcsr(field(ir::slot::mxcsr, sizeof(u32)));

    // The bottom frame expects a return to an address that no guest can return to. One more word aligns the stack.
    a.mov(rax, u64{1} << 63);
    for (int word = 0; word < 3; word++) {
        a.push(rax);
    }
    a.mov(field(offsetof(Context, stack_base)), x86::rsp);
    a.lea(rax, x86::ptr(x86::rsp, -deepest_calls * frame_size));
    a.mov(field(offsetof(Context, stack_limit)), rax);
    a.jmp(x86::rsi);
}

// The Departure is in rax and rdx.
void emit_return_to_cpu(Assembler& a, const CodeShape& shape) {
    a.mov(field(offsetof(Context, fetch_clock)), fetch_clock_register);
    if (shape.is_modelled) a.mov(field(offsetof(Context, data_clock)), data_clock_register);
    a.stmxcsr(field(ir::slot::mxcsr, sizeof(u32)));
    a.ldmxcsr(field(offsetof(Context, host_float_control), sizeof(u32)));
    a.mov(x86::rsp, field(offsetof(Context, stack_base)));
    a.add(x86::rsp, 3 * sizeof(u64));
    for (const Gp& saved : std::views::reverse(preserved_registers)) {
        a.pop(saved);
    }
    a.ret();
}

// What a function takes between the SoftTlb and the Safepoint. One for an access has its size and Costs instead of
// that.
enum class Takes : u8 { Clock, Address, Access };

// The function gives zero if it fails. Otherwise its result is returned in rcx and rdx.
void emit_call(Assembler& a, const Imm& function, Takes takes, const Surroundings& around, RegisterSet kept,
               const u8* leave) {
    const Label fails = a.newLabel();
    save_callers_registers(a, kept);
    if (around.shape.is_modelled) a.mov(field(offsetof(Context, data_clock)), data_clock_register);
    a.push(rdx);
    a.mov(x86::rdi, Imm(&around.soft_tlb));
    a.mov(x86::rsi, takes == Takes::Clock ? fetch_clock_register : rcx);
    if (takes == Takes::Access) {
        a.mov(rcx, x86::qword_ptr(rdx, offsetof(Safepoint, costs)));
        a.movzx(edx, access_size());
    }
    a.mov(rax, function);
    a.call(rax);
    a.pop(rcx);

    if (around.shape.is_modelled) a.mov(data_clock_register, field(offsetof(Context, data_clock)));
    restore_callers_registers(a, kept);
    a.test(rax, rax);
    a.jz(fails);
    a.mov(rcx, rax);
    a.ret();

    a.bind(fails);
    a.mov(rdx, rcx);
    a.jmp(Imm(leave));
}

void serve_misses_of(SoftTlb& soft_tlb) {
    soft_tlb.serve_misses();
}

// Calls a function that cannot fail, with the object, rax and the fetch clock. It keeps rcx and rdx.
void emit_quiet_call(Assembler& a, const Imm& function, const void* object, RegisterSet kept) {
    save_callers_registers(a, kept);
    a.push(rcx);
    a.push(rdx);
    a.push(rax);  // to align the stack
    a.mov(x86::rdi, Imm(object));
    a.mov(x86::rsi, rax);
    a.mov(rdx, fetch_clock_register);
    a.mov(rax, function);
    a.call(rax);
    a.pop(rax);
    a.pop(rdx);
    a.pop(rcx);
    restore_callers_registers(a, kept);
    a.ret();
}

// As the common path of Compiler::access(), for an access of any size.
void emit_entry_search(Assembler& a, const CodeShape& shape, ir::AccessKind kind, u8* otherwise) {
    const Label none = a.newLabel();
    const Label beyond = a.newLabel();
    const Mem entry = emit_entry_index(a, rcx, shape);
    const Mem start = start_in(entry, kind);
    a.sub(rcx, start);
    a.cmp(rcx, 1 << shape.data_line_bits);
    a.jae(none);
    a.add(x86::cx, access_size());
    a.cmp(ecx, 1 << shape.data_line_bits);
    a.ja(beyond);
    a.sub(x86::cx, access_size());
    a.mov(edx, ecx);
    if (shape.is_modelled && kind != ir::AccessKind::WriteBack) {
        a.inc(data_clock_register);
        emit_timestamps(a, entry);
    }
    a.mov(rcx, entry.cloneAdjusted(offsetof(SoftTlbEntry, host)));
    a.ret();

    a.bind(beyond);
    a.sub(x86::cx, access_size());
    a.bind(none);
    a.add(rcx, start);
    a.jmp(Imm(otherwise));
}

}  // namespace

void Trampolines::restart() {
    versions_ = {};
    enter = reinterpret_cast<decltype(enter)>(a_.here());
    emit_entry(a_, around_.shape);

    const Label return_to_cpu = a_.newLabel();
    leave_at_safepoint = a_.here();
    a_.mov(field(offsetof(Context, trap_address)), rcx);
    for (const unsigned number : set_bits(value_registers & ~callers_registers)) {
        a_.mov(saved_integer(number), x86::gpq(number));
    }
    save_callers_registers(a_, {value_registers, all_vectors});
    a_.mov(rax, rdx);
    a_.xor_(edx, edx);
    a_.jmp(return_to_cpu);

    leave = a_.here();
    a_.xor_(edx, edx);
    a_.mov(field(ir::slot::rip), rax);
    leave_by_link = a_.here();
    a_.xor_(eax, eax);
    a_.bind(return_to_cpu);
    emit_return_to_cpu(a_, around_.shape);
}

// Registers are given out from the lowest up.
const SlowPaths& Trampolines::slow_paths_keeping(RegisterSet in_use) {
    constexpr u16 first_integers = value_registers & low_mask(R9);
    const bool uses_more = (in_use.integers & ~first_integers) != 0;
    const size_t vector_version = (std::bit_width(in_use.vectors) + vectors_per_version - 1) / vectors_per_version;
    SlowPaths& paths = versions_[vector_version][uses_more ? 1 : 0];
    if (paths.fetch == nullptr) {
        paths.kept = {uses_more ? value_registers : first_integers,
                      static_cast<u16>(low_mask(vector_version * vectors_per_version) & all_vectors)};
        emit_slow_paths(paths);
    }
    return paths;
}

void Trampolines::emit_slow_paths(SlowPaths& paths) {
    SoftTlb& soft_tlb = around_.soft_tlb;
    const CodeShape& shape = around_.shape;
    paths.fetch = a_.here();
    emit_call(a_, Imm(fetch_for), Takes::Clock, around_, paths.kept, leave_at_safepoint);
    paths.cover = a_.here();
    const Imm cover = shape.is_modelled ? Imm(cover_lines) : Imm(cover_pages);
    emit_call(a_, cover, Takes::Address, around_, paths.kept, leave_at_safepoint);
    paths.fetch_line = a_.here();
    emit_quiet_call(a_, Imm(soft_tlb.fetches.fill_line_entry), &soft_tlb.fetches, paths.kept);
    paths.serve_misses = a_.here();
    emit_quiet_call(a_, Imm(serve_misses_of), &soft_tlb, paths.kept);
    for (size_t number = 0; number < paths.access.size(); number++) {
        const auto kind = static_cast<ir::AccessKind>(number);
        paths.access[number] = a_.here();
        emit_call(a_, Imm(soft_tlb.access_and_fill_for(kind)), Takes::Access, around_, paths.kept, leave_at_safepoint);
        if (has_quick_misses(shape, kind)) paths.access[number] = emit_quick_miss(a_, shape, kind, paths);
        paths.access_anew[number] = a_.here();
        emit_entry_search(a_, shape, kind, paths.access[number]);
    }
}

}  // namespace cutaway::accelerator::x64
