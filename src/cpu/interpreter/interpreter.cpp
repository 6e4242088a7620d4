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
inline Vector read_bytes(const void* from, unsigned size) {
    switch (size) {
    case 1: return {load<u8>(from)};
    case 2: return {load<u16>(from)};
    case 4: return {load<u32>(from)};
    case 8: return {load<u64>(from)};
    default: return load<Vector>(from);
    }
}

inline void write_bytes(void* to, Vector value, unsigned size) {
    switch (size) {
    case 1: return store<u8>(to, value.low);
    case 2: return store<u16>(to, value.low);
    case 4: return store<u32>(to, value.low);
    case 8: return store(to, value.low);
    default: return store(to, value);
    }
}

}  // namespace

inline void Interpreter::set_result(const Step& step, Vector value) const {
    word(step.result) = value.low;
    word(ir::is_vector(step.type) ? step.result + 1 : frame::spare) = value.high;
}

inline ir::Op Interpreter::operation_of(const Step& step) const {
    const ir::Value b = step.b == frame::zero ? ir::Value::None : ir::Value{step.b};
    return {.code = step.code, .type = step.type, .detail = step.detail, .b = b, .constant = word(step.d)};
}

[[gnu::always_inline]] inline bool Interpreter::access(const Step& step, Costs& costs) {
    const VirtAddr address(word(step.a) + word(step.d));
    const u8 size = ir::bytes_in(step.type);
    const auto kind = static_cast<AccessKind>(step.detail);
    const bool is_misaligned = (address.value & (size - 1)) != 0;
    if (is_misaligned && fails_alignment_check(address, size, kind)) return false;
    if (step.code == Opcode::Store) state_.bounce = {vector(step.b), vector(step.c)};
    u8* host = memory_.access(address, size, kind, costs);
    if (host == nullptr) return false;

    if (step.code == Opcode::Store) {
        write_bytes(host, vector(step.b), size);
        if (step.type == ir::Type::V256) store(host + sizeof(Vector), vector(step.c));
    } else {
        set_result(step, read_bytes(host, size));
        if (step.type == ir::Type::V256) state_.bounce[1] = load<Vector>(host + sizeof(Vector));  // for UpperHalf
    }
    if (kind == AccessKind::WriteBack) return true;
    costs.data_accesses++;
    if (log_ != nullptr) log_access(address, size, kind);
    return true;
}

// As on Intel's processors, the flag does not apply to whole vectors.
bool Interpreter::fails_alignment_check(VirtAddr address, u8 size, AccessKind kind) {
    if ((state_.registers.cpu.rflags & flag::alignment_check) == 0 || size >= sizeof(Vector)) return false;
    state_.stop = {StopReason::AlignmentCheck, address, kind == AccessKind::Read ? Access::Read : Access::Write, size};
    return true;
}

void Interpreter::log_access(VirtAddr address, u8 size, AccessKind kind) {
    const Access direction = kind == AccessKind::Read ? Access::Read : Access::Write;
    log_->push_back({.address = address, .size = size, .access = direction, .modifies = kind == AccessKind::Modify});
}

bool Interpreter::compute_float(const Step& step) {
    u64& mxcsr = state_.registers.cpu.mxcsr;
    const floats::SseResult computed =
        floats::compute(operation_of(step), vector(step.a), vector(step.b), vector(step.c), mxcsr);
    mxcsr |= computed.exceptions;
    if ((computed.exceptions & ~(mxcsr >> ir::mxcsr::mask_shift)) != 0) {
        state_.stop = {StopReason::SimdException};
        return false;
    }
    set_result(step, computed.value);
    return true;
}

// None of these can fault or jump. `counter` is the time stamp counter.
void Interpreter::run_rare_step(const Step& step, u64 counter) {
    const ir::Op op = operation_of(step);
    const u64 a = word(step.a);
    const u64 b = word(step.b);
    const u64 c = word(step.c);
    ir::Registers& registers = state_.registers;
    u64& result = word(step.result);
    switch (op.code) {
    case Opcode::Now: result = counter - state_.overlap; break;
    case Opcode::ToVector: set_result(step, {a & low_mask(ir::bits_in(op.as<ir::Type>()))}); break;
    case Opcode::FromVector: result = a & low_mask(ir::bits_in(op.type)); break;
    case Opcode::SignMask: result = ir::sign_mask(op.as<ir::Type>(), vector(step.a)); break;
    case Opcode::Lanes: set_result(step, ir::compute_lanes(op, vector(step.a), vector(step.b), vector(step.c))); break;
    case Opcode::UpperHalf: set_result(step, state_.bounce[1]); break;
    case Opcode::ReadMxcsr: result = registers.cpu.mxcsr; break;
    case Opcode::WriteMxcsr: registers.cpu.mxcsr = a; break;
    case Opcode::Call: result = op.helper().function(registers, a, b, c); break;
    case Opcode::CallIf: result = a == 0 ? 0 : op.helper().function(registers, counter, b, c); break;
    case Opcode::TakeMiss: result = std::bit_cast<u64>(std::exchange(state_.miss, {})); break;
    case Opcode::HostLoad: set_result(step, read_bytes(reinterpret_cast<u8*>(a), ir::bytes_in(op.type))); break;
    case Opcode::HostStore: write_bytes(reinterpret_cast<u8*>(a), vector(step.b), ir::bytes_in(op.type)); break;
    default: result = ir::compute(op, a, b, c);
    }
}

[[gnu::always_inline]] inline void Interpreter::retire(Block& block, size_t instructions, VirtAddr next) {
    block.count(instructions, next, 1, arena_);
    state_.time += instructions;
    state_.registers.cpu.rip = next;
}

RegionExit Interpreter::fault(Block& block, const Step& step) {
    retire(block, step.instruction, BlockInstruction{&block, step.instruction}.address());
    return {RegionExit::Kind::Faulted};
}

inline RegionExit Interpreter::exit(Block& block, const Step& step, ir::ExitKind kind, u64 target) {
    retire(block, step.instruction + 1, VirtAddr(target));
    return {RegionExit::Kind::Exited, kind, static_cast<u32>(word(step.d)),
            BlockInstruction{&block, step.instruction}.address()};
}

// Each common operation has a case of its own, so that it costs the host one jump and not two.
template <Opcode Code>
[[gnu::always_inline]] inline void compute(const Step& step, u64* frame) {
    const ir::Op op{.code = Code, .type = step.type, .detail = step.detail, .constant = frame[step.d]};
    frame[step.result] = ir::compute(op, frame[step.a], frame[step.b], frame[step.c]);
}

RegionExit Interpreter::run(Block& block) {
    const size_t before_breakpoint = std::countr_zero(block.breakpoints & ~u64{1});
    size_t allowed = std::min({block.size(), before_breakpoint, state_.deadline - state_.time});
    u64* const frame = &word(0);
    std::ranges::copy(block.code.constants, frame + frame::constants);

    for (const Step* next = block.code.steps; next->instruction < allowed; next++) {
        const Step& step = *next;
        switch (step.code) {
        case Opcode::Instruction: memory_.fetch({&block, step.instruction}, state_.time + step.instruction); break;
        case Opcode::Put:
            frame[step.result] = frame[step.a];
            frame[step.c] = frame[step.b];
            frame[step.e] = frame[step.d];
            break;
        case Opcode::Add: compute<Opcode::Add>(step, frame); break;
        case Opcode::Subtract: compute<Opcode::Subtract>(step, frame); break;
        case Opcode::And: compute<Opcode::And>(step, frame); break;
        case Opcode::Address: compute<Opcode::Address>(step, frame); break;
        case Opcode::ZeroExtend: compute<Opcode::ZeroExtend>(step, frame); break;
        case Opcode::Compare: compute<Opcode::Compare>(step, frame); break;
        case Opcode::Load:
        case Opcode::Store:
            if (!access(step, block.costs != nullptr ? block.costs[step.instruction] : unused_costs_))
                return fault(block, step);
            if (state_.deadline == 0) allowed = step.instruction + 1;  // it touched watched memory
            break;
        case Opcode::Float:
            if (!compute_float(step)) return fault(block, step);
            break;
        case Opcode::TrapIf:
            if (frame[step.a] == 0) break;
            state_.stop = trap_of(operation_of(step), frame[step.b]);
            return fault(block, step);
        case Opcode::CheckTarget:
            if (is_canonical(VirtAddr(frame[step.a]))) break;
            state_.stop = trap_of(operation_of(step), frame[step.a]);
            return fault(block, step);
        case Opcode::ExitIf:
            if (frame[step.a] == 0) break;
            return exit(block, step, ir::ExitKind::Jump, frame[step.d]);
        case Opcode::Exit: return exit(block, step, static_cast<ir::ExitKind>(step.detail), frame[step.a]);
        default: run_rare_step(step, state_.time + step.instruction + state_.time_to_counter);
        }
    }
    retire(block, allowed, BlockInstruction{&block, allowed}.address());
    return {RegionExit::Kind::Paused};
}

}  // namespace cutaway::interpreter
