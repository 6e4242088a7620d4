// Turns one trace's IR into host code. The common path runs straight down; all that is rare goes after its end.
#pragma once

#include <deque>
#include <functional>

#include "accelerator/x64/allocator.h"
#include "accelerator/x64/trampolines.h"
#include "cpu/ir/vector_ops.h"

namespace cutaway::accelerator::x64 {

class Compiler {
public:
    Compiler(const Surroundings& surroundings, const Trampolines& trampolines, CodeBuffer& buffer,
             const LiftedRegion& region, Trace& trace);
    void compile();

private:
    // compiler.cpp
    void emit(const ir::Op& op);
    void begin_instruction(const ir::Op& op);
    void call_helper(const ir::Op& op);
    void call_helper_if(const ir::Op& op);
    void emit_helper_call(const ir::Op& op, const std::array<Place, 3>& arguments, RegisterSet in_use);

    // integers.cpp
    void emit_integer(const ir::Op& op);
    void arithmetic(const ir::Op& op, Inst::Id instruction);
    void multiply(const ir::Op& op);
    void shift(const ir::Op& op, Inst::Id instruction);
    void use_rax_and_rdx(const ir::Op& op);
    void extend(const ir::Op& op, ir::Type from, bool is_signed);
    void select(const ir::Op& op);
    CondCode compare(const ir::Op& comparison);
    CondCode test_truth(const ir::Op& op);
    Mem address_operand(const ir::Op& address);

    // vectors.cpp
    void emit_vector(const ir::Op& op);
    void lanes(const ir::Op& op);
    void floats(const ir::Op& op);
    void sign_mask(const ir::Op& op);

    // accesses.cpp
    void access(const ir::Op& op);
    void access_host(const ir::Op& op);
    std::function<void(const Gp&)> prepare_address(const ir::Op& op);
    std::optional<i32> distance_from_last_access(const ir::Op& op) const;
    void check_offset(const ir::Op& op, const Label& outside);
    void find_entry(const ir::Op& op, const Label& none);
    void load_from(const ir::Op& op, Mem source);
    Operand stored_value(const ir::Op& op);
    void store_to(const ir::Op& op, Mem destination, const Operand& value);
    void fetch(const ir::Op& op);
    void fetch_line(size_t entry, u8* slow_path);
    void refresh_through(size_t entry, const Label& none);
    void call_trampoline(u8* trampoline, const Safepoint* safepoint);

    // exits.cpp
    void check_budget();
    void trap_if(const ir::Op& op);
    void pause_if_asked(const ir::Op& op);
    void exit_if(const ir::Op& op);
    void exit(const ir::Op& op);
    void complete(const std::vector<PendingPut>& puts, Progress progress);
    void call(VirtAddr return_address, std::optional<VirtAddr> target);
    void return_to_caller();
    void link(Inst::Id jump, VirtAddr target);
    void jump_through_table(Inst::Id jump);
    Safepoint* add_safepoint(Safepoint::Kind kind, const ir::Op& op);
    void leave_at(const Safepoint* safepoint);

    // Returns the label of code that `emit_later` will write after the end of the trace.
    Label out_of_line(std::function<void()> emit_later);

    const ir::Op& input(ir::Value value) const { return region_.ops[ir::index(value)]; }
    std::optional<u64> constant(ir::Value value) const;
    const Step& step() const { return steps_[position_]; }
    InstructionRecord& instruction() const { return *region_.instructions[retired_]; }
    i32 unretired() const { return static_cast<i32>(region_.instructions.size() - retired_); }

    const Surroundings around_;
    const Trampolines& trampolines_;
    CodeBuffer& buffer_;
    Assembler& a_;
    const LiftedRegion& region_;
    Trace& trace_;
    const std::vector<Step> steps_;
    Allocator values_;
    size_t position_ = 0;
    u16 retired_ = 0;  // instructions before the current one
    bool has_begun_ = false;
    const ir::Op* last_access_ = nullptr;  // null once rcx or rdx has had another use
    std::deque<std::pair<Label, std::function<void()>>> out_of_line_;
};

// asmjit's number for the SSE instruction that performs a Lanes or Float operation.
u32 vector_instruction(const ir::Op& op);

// Runs on each trace just before it is planned, after any lens has rewritten it.
void use_host_floats(ir::Region& trace);

// Emits a Call as an instruction of the host's x87, if it is one. Otherwise it returns false.
bool emit_host_x87(Assembler& a, Allocator& values, const ir::Region& region, const ir::Op& op, bool is_needed);

// Runs each time that compiled code returns.
void take_back_x87(ir::Registers& registers);

}  // namespace cutaway::accelerator::x64
