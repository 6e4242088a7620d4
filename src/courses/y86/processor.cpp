// Only the hardware units and the wiring are here. Every decision is the HCL's, taken in evaluate().
#include "courses/y86/processor.h"

namespace cutaway::y86 {
namespace {

template <typename PipelineRegister>
void clock_register(PipelineRegister& output, const PipelineRegister& input, Control control) {
    if (control.loads()) {
        output = input;
    } else if (control.bubble != 0) {
        output = {};
        if (control.conflicts()) output.status = PipelineError;
    }
}

}  // namespace

void Processor::step(Explanation* explanation, u64 limit) {
    explanation_ = explanation;
    if (is_pipelined()) {
        step_pipe(limit);
    } else {
        step_seq();
    }
    explanation_ = nullptr;
    clock_++;
}

void Processor::run(u64 limit) {
    while (can_step(limit)) {
        step(nullptr, limit);
    }
}

// Port M is written after port E, which is why popq %rsp keeps the loaded value.
inline void Processor::commit(bool stores, bool sets_flags) {
    const Wires& w = wires_;
    state_.registers.write(w.dst_e, w.val_e);
    state_.registers.write(w.dst_m, w.val_m);
    if (stores && w.mem_write != 0 && Memory::holds_word(w.mem_address)) {
        state_.memory.set_word(w.mem_address, w.mem_data);
    }
    if (sets_flags) state_.flags = next_flags_;
}

// The fetch fails unless `bytes_needed` bytes are in memory. Any further byte outside it reads as no register, or 0.
inline void Processor::fetch_instruction(u64 bytes_needed) {
    Wires& w = wires_;
    const Memory& memory = state_.memory;
    u64 address = w.pc;
    const u8 code = Memory::holds_byte(address) ? memory.bytes[address] : Nop << 4;
    w.imem_icode = code >> 4;
    w.imem_ifun = code & 0xf;
    w.imem_error = address > memory_size - bytes_needed;
    address++;
    evaluate(Step::Identify);

    u8 registers = NoRegister << 4 | NoRegister;
    if (w.need_regids != 0) {
        if (Memory::holds_byte(address)) registers = memory.bytes[address];
        address++;
    }
    w.D_in.ra = registers >> 4;
    w.D_in.rb = registers & 0xf;
    evaluate(Step::NeedConstant);

    w.D_in.val_c = w.need_val_c != 0 && Memory::holds_word(address) ? memory.word(address) : 0;
    w.D_in.val_p = address + (w.need_val_c != 0 ? word_size : 0);
}

inline i64 Processor::read_memory() {
    Wires& w = wires_;
    w.dmem_error = w.mem_read != 0 && !Memory::holds_word(w.mem_address);
    return w.mem_read != 0 && w.dmem_error == 0 ? state_.memory.word(w.mem_address) : 0;
}

inline void Processor::check_store() {
    if (wires_.mem_write != 0 && !Memory::holds_word(wires_.mem_address)) wires_.dmem_error = 1;
}

void Processor::step_seq() {
    Wires& w = wires_;
    commit(true, true);
    w.imem_error = w.dmem_error = 0;
    if (design_->datapath() == Datapath::SeqPlus) {
        w.previous_icode = w.D_in.icode;
        w.previous_ifun = w.D_in.ifun;
        w.previous_val_c = w.D_in.val_c;
        w.previous_val_p = w.D_in.val_p;
        w.previous_val_m = w.val_m;
        w.previous_condition = w.condition != 0 && w.D_in.icode == Jxx;
        evaluate(Step::SelectPc);
    } else {
        w.pc = w.new_pc;
    }
    fetch_instruction(1);

    evaluate(Step::SourceA);
    w.read_a = state_.registers.read(w.src_a);
    evaluate(Step::SourceB);
    w.read_b = state_.registers.read(w.src_b);

    w.condition = state_.flags.satisfy(w.D_in.ifun);
    evaluate(Step::AluInputs);
    w.val_e = run_alu();

    evaluate(Step::MemoryInputs);
    if (w.set_cc != 0) next_flags_ = alu_flags(w.alu_function, w.alu_a, w.alu_b);
    w.val_m = read_memory();
    evaluate(Step::MemoryWrite);
    check_store();

    evaluate(Step::Finish);
    steps_++;
    instructions_++;
    cycles_++;
}

// Decode comes last because it takes forwarded values from the stages that are ahead of it.
void Processor::step_pipe(u64 limit) {
    const Wires& w = wires_;
    const u64 ahead_of_flags = instructions_ahead_of_store() + (w.W_in.status != Bubble ? 1 : 0);
    commit(commits_store(limit), ahead_of_flags < limit - steps_);
    clock_pipeline_registers();
    fetch_stage();
    memory_stage();
    execute_stage();
    decode_stage();
    evaluate(Step::Finish);

    if (w.status != Bubble) steps_++;
    if (w.W.status != Bubble && w.W.icode != Pop2) instructions_++;
    if (instructions_ != 0) cycles_++;
}

inline void Processor::clock_pipeline_registers() {
    Wires& w = wires_;
    clock_register(w.F, w.F_in, w.control[Fetch]);
    clock_register(w.D, w.D_in, w.control[Decode]);
    clock_register(w.E, w.E_in, w.control[Execute]);
    clock_register(w.M, w.M_in, w.control[MemoryAccess]);
    clock_register(w.W, w.W_in, w.control[WriteBack]);
}

inline void Processor::fetch_stage() {
    constexpr u64 fetch_width = 6;  // as psim checks it
    Wires& w = wires_;
    evaluate(Step::SelectPc);
    fetch_instruction(fetch_width);
    evaluate(Step::PredictPc);
    w.F_in.status = w.D_in.status == Ok ? Ok : Bubble;
    w.D_in.pc = w.pc;
}

inline void Processor::memory_stage() {
    Wires& w = wires_;
    evaluate(Step::MemoryInputs);
    w.mem_data = w.M.val_a;
    w.W_in.val_m = read_memory();
    check_store();
    w.W_in.icode = w.M.icode;
    w.W_in.ifun = w.M.ifun;
    w.W_in.val_e = w.M.val_e;
    w.W_in.dst_e = w.M.dst_e;
    w.W_in.dst_m = w.M.dst_m;
    evaluate(Step::MemoryStatus);
    w.W_in.pc = w.M.pc;
}

inline void Processor::execute_stage() {
    Wires& w = wires_;
    evaluate(Step::AluInputs);
    w.M_in.condition = state_.flags.satisfy(w.E.ifun);
    w.M_in.val_e = run_alu();
    if (w.set_cc != 0) next_flags_ = alu_flags(w.alu_function, w.alu_a, w.alu_b);
    w.M_in.icode = w.E.icode;
    w.M_in.ifun = w.E.ifun;
    evaluate(Step::AluOutputs);
    w.M_in.dst_m = w.E.dst_m;
    w.M_in.src_a = w.E.src_a;
    w.M_in.status = w.E.status;
    w.M_in.pc = w.E.pc;
}

inline void Processor::decode_stage() {
    Wires& w = wires_;
    evaluate(Step::RegisterPorts);
    w.read_a = state_.registers.read(w.E_in.src_a);
    w.read_b = state_.registers.read(w.E_in.src_b);
    evaluate(Step::Forward);
    w.E_in.icode = w.D.icode;
    w.E_in.ifun = w.D.ifun;
    w.E_in.val_c = w.D.val_c;
    w.E_in.status = w.D.status;
    w.E_in.pc = w.D.pc;
}

}  // namespace cutaway::y86
