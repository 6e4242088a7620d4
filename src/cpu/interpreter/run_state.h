// What the CPU works on while it runs a thread.
#pragma once

#include "cpu/ir/ir.h"
#include "cpu/stop.h"
#include "hardware/costs.h"

namespace cutaway::interpreter {

struct RunState {
    ir::Registers registers;
    u64 time;             // counts instructions, and never goes back, whatever machine is run
    u64 deadline;         // the time at which to stop
    u64 time_to_counter;  // added to the time to give the time stamp counter
    Miss miss;            // the furthest since the last TakeMiss operation
    Vector bounce;        // holds an access that spans two pages, whose frames need not be neighbours
    Stop stop;            // after a fault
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
    VirtAddr instruction;  // that called or returned
    u64 popped = 0;        // by a return
};

// The fault that a TrapIf raises.
inline Stop trap_of(const ir::Op& op, u64 address) {
    if (op.b == ir::Value::None) return {op.as<StopReason>()};
    const auto access = static_cast<Access>(op.constant);
    return {op.as<StopReason>(), VirtAddr(address), access,
            static_cast<u8>(access == Access::Execute ? 1 : sizeof(Vector))};
}

}  // namespace cutaway::interpreter
