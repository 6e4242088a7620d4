// The standard output of yis, ssim and psim, byte for byte, since the lab's scripts read it.
#include "base/text.h"
#include "courses/y86/isa.h"
#include "courses/y86/reports.h"

namespace cutaway::y86 {
namespace {

std::string hex(i64 value) {
    return format_hex(value);
}

std::string changes(const RegisterFile& before, const RegisterFile& after) {
    std::string rows;
    for (u64 number = 0; number < NoRegister; number++) {
        const u64 old_value = before.read(number);
        const u64 new_value = after.read(number);
        if (old_value == new_value) continue;
        rows += fmt::format("{}:\t0x{:016x}\t0x{:016x}\n", register_name(number), old_value, new_value);
    }
    return rows;
}

std::string changes(const Memory& before, const Memory& after) {
    std::string rows;
    for (u64 address = 0; address < memory_size; address += word_size) {
        const u64 old_value = before.word(address);
        const u64 new_value = after.word(address);
        if (old_value != new_value)
            rows += fmt::format("0x{:04x}:\t0x{:016x}\t0x{:016x}\n", address, old_value, new_value);
    }
    return rows;
}

void trace_seq_step(Processor& processor, std::FILE* out) {
    const Wires& w = processor.wires();
    if (w.mem_write != 0) fmt::print(out, "Wrote {} to address {}\n", hex(w.mem_data), hex(w.mem_address));
    processor.step();

    const auto cannot_fetch = [out](u64 address) { fmt::print(out, "Couldn't fetch at address {}\n", hex(address)); };
    const u64 pc = w.pc;
    const u64 constant = w.D_in.val_p - word_size;
    if (w.imem_error != 0) cannot_fetch(pc);
    if (w.need_regids != 0 && !Memory::holds_byte(pc + 1)) cannot_fetch(pc + 1);
    if (w.need_val_c != 0 && !Memory::holds_word(constant)) cannot_fetch(constant);
    fmt::print(out, "IF: Fetched {} at {}.  ra={}, rb={}, valC = {}\n", instruction_name(w.D_in.icode, w.D_in.ifun),
               hex(w.pc), register_name(w.D_in.ra), register_name(w.D_in.rb), hex(w.D_in.val_c));
    if (w.mem_read != 0 && w.dmem_error != 0) fmt::print(out, "Couldn't read at address {}\n", hex(w.mem_address));
}

void trace_pending_writes(const Wires& w, bool commits_store, std::FILE* out) {
    for (const auto& [number, value] : {std::pair(w.dst_e, w.val_e), std::pair(w.dst_m, w.val_m)}) {
        if (number == NoRegister) continue;
        fmt::print(out, "\tWriteback: Wrote {} to register {}\n", hex(value), register_name(number));
    }
    if (w.mem_write == 0) return;
    if (!commits_store) {
        fmt::print(out, "\tDisabled write of {} to address {}\n", hex(w.mem_data), hex(w.mem_address));
    } else if (Memory::holds_word(w.mem_address)) {
        fmt::print(out, "\tWrote {} to address {}\n", hex(w.mem_data), hex(w.mem_address));
    } else {
        fmt::print(out, "\tCouldn't write to address {}\n", hex(w.mem_address));
    }
}

void trace_pipeline_registers(const Wires& w, std::FILE* out) {
    fmt::print(out, "F: predPC = {}\n", hex(w.F.predicted_pc));
    fmt::print(out, "D: instr = {}, rA = {}, rB = {}, valC = {}, valP = {}, Stat = {}\n",
               instruction_name(w.D.icode, w.D.ifun), register_name(w.D.ra), register_name(w.D.rb), hex(w.D.val_c),
               hex(w.D.val_p), status_name(w.D.status));
    fmt::print(out, "E: instr = {}, valC = {}, valA = {}, valB = {}\n", instruction_name(w.E.icode, w.E.ifun),
               hex(w.E.val_c), hex(w.E.val_a), hex(w.E.val_b));
    fmt::print(out, "   srcA = {}, srcB = {}, dstE = {}, dstM = {}, Stat = {}\n", register_name(w.E.src_a),
               register_name(w.E.src_b), register_name(w.E.dst_e), register_name(w.E.dst_m), status_name(w.E.status));
    fmt::print(out, "M: instr = {}, Cnd = {}, valE = {}, valA = {}\n", instruction_name(w.M.icode, w.M.ifun),
               w.M.condition, hex(w.M.val_e), hex(w.M.val_a));
    fmt::print(out, "   dstE = {}, dstM = {}, Stat = {}\n", register_name(w.M.dst_e), register_name(w.M.dst_m),
               status_name(w.M.status));
    fmt::print(out, "W: instr = {}, valE = {}, valM = {}, dstE = {}, dstM = {}, Stat = {}\n",
               instruction_name(w.W.icode, w.W.ifun), hex(w.W.val_e), hex(w.W.val_m), register_name(w.W.dst_e),
               register_name(w.W.dst_m), status_name(w.W.status));
}

void trace_stages(const Processor& processor, std::FILE* out) {
    const Wires& w = processor.wires();
    if (w.imem_error == 0) {
        fmt::print(out, "\tFetch: f_pc = {}, imem_instr = {}, f_instr = {}\n", hex(w.pc),
                   instruction_name(w.imem_icode, w.imem_ifun), instruction_name(w.D_in.icode, w.D_in.ifun));
    }
    if (w.instr_valid == 0) {
        fmt::print(out, "\tFetch: Instruction code {} invalid\n", hex(w.imem_icode << 4 | w.imem_ifun));
    }
    if (w.mem_read != 0 && w.dmem_error == 0) {
        fmt::print(out, "\tMemory: Read {} from {}\n", hex(w.W_in.val_m), hex(w.mem_address));
    }
    if (w.mem_write != 0 && w.dmem_error != 0) fmt::print(out, "\tMemory: Invalid address {}\n", hex(w.mem_address));
    if (w.E.icode == Jxx) {
        fmt::print(out, "\tExecute: instr = {}, cc = {}, branch {}taken\n", instruction_name(w.E.icode, w.E.ifun),
                   processor.state().flags.text(), w.M_in.condition != 0 ? "" : "not ");
    }
    constexpr std::string_view operators = "+-&^?";
    fmt::print(out, "\tExecute: ALU: {} {} {} --> {}\n", operators[std::min<u64>(w.alu_function, operators.size() - 1)],
               hex(w.alu_a), hex(w.alu_b), hex(w.M_in.val_e));
    if (w.set_cc != 0) fmt::print(out, "\tExecute: New cc = {}\n", processor.next_flags().text());

    constexpr std::array<std::string_view, stage_count> names = {"PC", "ID", "EX", "MEM", "WB"};
    for (size_t stage = 0; stage < stage_count; stage++) {
        if (w.control[stage].conflicts()) {
            fmt::print(out, "{}: Conflicting control signals for pipe register\n", names[stage]);
        }
    }
}

void trace_pipe_cycle(Processor& processor, u64 limit, std::FILE* out) {
    const i64 earlier_status = processor.wires().status;
    trace_pending_writes(processor.wires(), processor.commits_store(limit), out);
    processor.step(nullptr, limit);
    fmt::print(out, "\nCycle {}. CC={}, Stat={}\n", processor.clock() - 1, processor.state().flags.text(),
               status_name(earlier_status));
    trace_pipeline_registers(processor.wires(), out);
    trace_stages(processor, out);
}

void check_against_isa(const Memory& image, const State& state, const LabOptions& options, std::FILE* out) {
    IsaSimulator model(image);
    model.run(options.limit);
    fmt::print(out, "{}", model.complaint);
    const State& wanted = model.state;
    if (options.verbosity > 0) {
        if (wanted.registers != state.registers) {
            fmt::print(out, "ISA Register != Pipeline Register File\n{}", changes(wanted.registers, state.registers));
        }
        if (wanted.memory != state.memory) {
            fmt::print(out, "ISA Memory != Pipeline Memory\n{}", changes(wanted.memory, state.memory));
        }
        if (wanted.flags != state.flags) {
            fmt::print(out, "ISA Cond. Codes ({}) != Pipeline Cond. Codes ({})\n", wanted.flags.text(),
                       state.flags.text());
        }
    }
    fmt::print(out, "ISA Check {}\n", wanted == state ? "Succeeds" : "Fails");
}

}  // namespace

void run_as_yis(const Program& program, u64 limit, std::FILE* out) {
    IsaSimulator simulator(program.image);
    simulator.run(limit);
    const State& state = simulator.state;
    fmt::print(out, "{}Stopped in {} steps at PC = {}.  Status '{}', CC {}\n", simulator.complaint, simulator.steps,
               hex(simulator.pc), status_name(simulator.status), state.flags.text());
    fmt::print(out, "Changes to registers:\n{}\nChanges to memory:\n{}", changes({}, state.registers),
               changes(program.image, state.memory));
}

void print_lab_banner(const Design& design, const LabOptions& options, std::FILE* out) {
    if (design.datapath() == Datapath::Pipe && options.verbosity < 2) return;
    fmt::print(out, "Y86-64 Processor: {}\n", std::filesystem::path(design.file().name).filename().string());
}

void run_as_lab_simulator(Processor processor, u64 bytes_loaded, const LabOptions& options, std::FILE* out) {
    const Memory image = processor.state().memory;
    if (options.verbosity >= 2) {
        fmt::print(out, "{} bytes of code read\n", bytes_loaded);
        while (processor.can_step(options.limit)) {
            if (processor.is_pipelined()) {
                trace_pipe_cycle(processor, options.limit, out);
            } else {
                trace_seq_step(processor, out);
            }
        }
    }
    processor.run(options.limit);

    const State& state = processor.state();
    if (options.verbosity >= 1) {
        fmt::print(out, "{} instructions executed\nStatus = {}\nCondition Codes: {}\n", processor.steps(),
                   status_name(processor.wires().status), state.flags.text());
        fmt::print(out, "Changed Register State:\n{}Changed Memory State:\n{}", changes({}, state.registers),
                   changes(image, state.memory));
    }
    if (options.checks_against_isa) check_against_isa(image, state, options, out);
    if (processor.is_pipelined()) {
        fmt::print(out, "CPI: {} cycles/{} instructions = {:.2f}\n", processor.cycles(), processor.instructions(),
                   cycles_per_instruction(processor.cycles(), processor.instructions()));
    }
}

}  // namespace cutaway::y86
