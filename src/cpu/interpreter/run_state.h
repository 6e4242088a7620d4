// What the CPU works on while it runs a thread.
#pragma once

#include "base/bits.h"
#include "cpu/interpreter/bytecode.h"
#include "cpu/stop.h"
#include "hardware/costs.h"

namespace cutaway::interpreter {

struct RunState {
    // These two are the interpreter's frame. Its words from the constants on are written before they are read.
    ir::Registers registers;
    std::array<u64, frame::size - frame::zero> words;

    u64 time;                      // counts instructions, and never goes back, whatever machine is run
    u64 deadline;                  // the time at which to stop
    u64 time_to_counter;           // added to the time to give the time stamp counter
    Miss miss;                     // the furthest since the last TakeMiss operation
    std::array<Vector, 2> bounce;  // holds an access that spans two pages, whose frames need not be neighbours
    u64 overlap;                   // as in Hardware; only rdtsc takes it off the counter
    Stop stop;                     // after a fault
};

// How a region of IR was left. The registers are exact, and rip is where to go on.
struct RegionExit {
    enum class Kind : u8 {
        Exited,   // by an exit of the kind `by`
        Paused,   // between two instructions, for the CPU to decide what comes next
        Faulted,  // as RunState::stop says
    };

    Kind kind = Kind::Paused;
    ir::ExitKind by = ir::ExitKind::Jump;
    u32 popped = 0;        // by a return
    VirtAddr instruction;  // that called or returned
};

// An address is canonical if its top 17 bits are all the same.
constexpr bool is_canonical(VirtAddr address) {
    return static_cast<u64>(sign_extend(address.value, 48)) == address.value;
}

// The fault that a TrapIf or a CheckTarget raises.
inline Stop trap_of(const ir::Op& op, u64 address) {
    if (op.code == ir::Opcode::CheckTarget)
        return {StopReason::GeneralProtection, VirtAddr(address), Access::Execute, 1};
    const auto misalignment = std::bit_cast<ir::Misalignment>(static_cast<u16>(op.constant));
    if (misalignment.needed == 0) return {op.as<StopReason>()};
    return {op.as<StopReason>(), VirtAddr(address), misalignment.access, misalignment.needed};
}

}  // namespace cutaway::interpreter
