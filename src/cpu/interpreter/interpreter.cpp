#include "cpu/interpreter/interpreter.h"

#include <utility>

#include "base/error.h"
#include "cpu/float/sse.h"
#include "cpu/ir/integer_ops.h"

namespace cutaway::interpreter {

using ir::AccessKind;
using ir::Opcode;

namespace {

// A copy of a fixed size is one host instruction, where one of any size is a call.
void copy(void* to, const void* from, unsigned size) {
    switch (size) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    default: std::memcpy(to, from, sizeof(Vector)); break;
    }
}

}  // namespace

bool Interpreter::access(const ir::Op& op, Vector& result, Costs& costs) {
    const VirtAddr address(value(op.a).low);
    const u8 size = ir::bytes_in(op.type);
    const auto kind = op.as<AccessKind>();
    if (op.code == Opcode::Store) state_.bounce = value(op.b);
    u8* host = memory_.access(address, size, kind, costs);
    if (host == nullptr) return false;

    if (op.code == Opcode::Store) {
        copy(host, &value(op.b), size);
    } else {
        result = {};
        copy(&result, host, size);
    }
    if (kind == AccessKind::WriteBack) return true;
    costs.data_accesses++;
    if (log_ != nullptr) {
        const Access direction = kind == AccessKind::Read ? Access::Read : Access::Write;
        log_->push_back(
            {.address = address, .size = size, .access = direction, .modifies = kind == AccessKind::Modify});
    }
    return true;
}

bool Interpreter::compute_float(const ir::Op& op, Vector& result) {
    u64& mxcsr = state_.registers.cpu.mxcsr;
    const floats::SseResult computed = floats::compute(op, value(op.a), value(op.b), mxcsr);
    mxcsr |= computed.exceptions;
    result = computed.value;
    if ((computed.exceptions & ~(mxcsr >> ir::mxcsr::mask_shift)) == 0) return true;
    state_.stop = {StopReason::SimdException};
    return false;
}

RegionExit Interpreter::exit(InstructionRecord& last, ir::ExitKind kind, u64 target, u64 popped) {
    state_.time++;
    state_.registers.cpu.rip = VirtAddr(target);
    last.costs.instructions++;
    if (last.target && last.target.value == target) last.jumps++;
    return {RegionExit::Kind::Exited, kind, last.address, popped};
}

RegionExit Interpreter::fault(const InstructionRecord& instruction) {
    state_.registers.cpu.rip = instruction.address;
    return {RegionExit::Kind::Faulted};
}

RegionExit Interpreter::run(const LiftedRegion& region) {
    if (values_.size() < region.ops.size()) values_.resize(region.ops.size());
    ir::Registers& registers = state_.registers;
    u8* const slots = reinterpret_cast<u8*>(&registers);
    auto next_instruction = region.instructions.begin();
    InstructionRecord* instruction = *next_instruction;

    for (size_t i = 1; i < region.ops.size(); i++) {
        const ir::Op& op = region.ops[i];
        Vector& result = values_[i];
        const u64 a = value(op.a).low;
        switch (op.code) {
        case Opcode::Instruction:
            if (next_instruction != region.instructions.begin()) {
                instruction->costs.instructions++;
                registers.cpu.rip = VirtAddr(op.constant);
                if (++state_.time >= state_.deadline || (*next_instruction)->is_breakpoint)
                    return {RegionExit::Kind::Paused};
            }
            instruction = *next_instruction++;
            memory_.fetch(*instruction, state_.time);
            break;
        case Opcode::Nothing:
        case Opcode::Forget: break;
        case Opcode::Constant: result.low = op.constant; break;
        case Opcode::Get: copy(&result, slots + op.slot(), ir::bytes_in(op.type)); break;
        case Opcode::Put: copy(slots + op.slot(), &value(op.a), ir::bytes_in(op.type)); break;
        case Opcode::Now: result.low = state_.time + state_.time_to_counter; break;
        case Opcode::ToVector: result = {a & low_mask(ir::bits_in(op.as<ir::Type>()))}; break;
        case Opcode::FromVector: result.low = a & low_mask(ir::bits_in(op.type)); break;
        case Opcode::SignMask: result.low = sign_mask(op.as<ir::Type>(), value(op.a)); break;
        case Opcode::Lanes: result = compute_lanes(op, value(op.a), value(op.b)); break;
        case Opcode::ReadMxcsr: result.low = registers.cpu.mxcsr; break;
        case Opcode::WriteMxcsr: registers.cpu.mxcsr = a; break;
        case Opcode::Call: result.low = op.helper().function(registers, a, value(op.b).low, value(op.c).low); break;
        case Opcode::CallIf:
            result.low = a == 0 ? 0
                                : op.helper().function(registers, state_.time + state_.time_to_counter, value(op.b).low,
                                                       value(op.c).low);
            break;
        case Opcode::TakeMiss: result.low = std::bit_cast<u64>(std::exchange(state_.miss, {})); break;
        case Opcode::HostLoad:
            result = {};
            copy(&result, reinterpret_cast<const void*>(a), ir::bytes_in(op.type));
            break;
        case Opcode::HostStore: copy(reinterpret_cast<void*>(a), &value(op.b), ir::bytes_in(op.type)); break;
        case Opcode::Float:
            if (!compute_float(op, result)) return fault(*instruction);
            break;
        case Opcode::Load:
        case Opcode::Store:
            if (!access(op, result, instruction->costs)) return fault(*instruction);
            break;
        case Opcode::TrapIf:
            if (a == 0) break;
            state_.stop = trap_of(op, value(op.b).low);
            return fault(*instruction);
        case Opcode::ExitIf:
            if (a == 0) break;
            return exit(*instruction, ir::ExitKind::Jump, op.constant, 0);
        case Opcode::Exit: return exit(*instruction, op.as<ir::ExitKind>(), a, op.constant);
        default: result.low = ir::compute(op, a, value(op.b).low, value(op.c).low); break;
        }
    }
    bug("a region has no exit");
}

}  // namespace cutaway::interpreter
