// Runs a thread's instructions on the Hardware. The engine is not part of the machine's state: it holds only what
// makes running fast, so any engine gives any machine the same results.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "cpu/state.h"
#include "hardware/hardware.h"

namespace cutaway {

enum class StopReason : u8 {
    // After these, rip is at the next instruction.
    Budget,        // it ran as many instructions as were asked for
    Requested,     // the observer asked to stop, or a breakpoint or watchpoint was reached
    SystemCall,    // syscall, with rcx and r11 already set
    SystemCall32,  // int $0x80
    Breakpoint,    // int3
    // After these, rip is at the instruction, which has changed no register and is not counted.
    PageFault,
    GeneralProtection,  // a privileged instruction, a misaligned SSE operand or a non-canonical address
    DivideError,
    SimdException,  // unmasked; mxcsr says which
    X87Exception,   // unmasked; the x87 status word says which
    InvalidOpcode,  // no x86 runs it, as with ud2
    Unsupported,    // a real instruction beyond baseline x86-64; describe_instruction() names it
};

struct Stop {
    StopReason reason = StopReason::Budget;
    // For a page fault, and for an access that was misaligned or non-canonical (otherwise `size` is 0):
    VirtAddr address;
    Access access = Access::Read;
    u8 size = 0;
};

// Where a page of code comes from, in whatever terms the caller likes: an id for a file, and an offset in it.
struct CodeOrigin {
    u64 file = 0;
    u64 offset = 0;

    auto operator<=>(const CodeOrigin&) const = default;
};

class Rewriter;

// The events that an observer wants. Calls slow compiled code a little; the other two need the interpreter.
struct CpuInterests {
    bool calls = false;
    bool instructions = false;
    bool accesses = false;
    Rewriter* rewriter = nullptr;  // it must outlive the engine

    bool operator==(const CpuInterests&) const = default;
};

// During on_call() and on_return() the Hardware's counts are up to date.
class CpuObserver {
public:
    virtual ~CpuObserver() = default;

    virtual CpuInterests interests() const { return {}; }

    // Asked when a page of the current address space is first run, so that costs can be kept by origin.
    virtual CodeOrigin origin_of(VirtAddr page) const { return {.offset = page.value}; }

    // An instruction that faults raises no events. One that retires raises on_instruction(), then on_access() for
    // each access. A read-modify-write is one access, with `modifies` set and `access` Write.
    struct DataAccess {
        VirtAddr address;
        PhysAddr physical;
        u8 size = 0;
        Access access = Access::Read;
        bool modifies = false;
    };
    virtual void on_instruction(VirtAddr /*address*/, unsigned /*length*/) {}
    virtual void on_access(const DataAccess& /*access*/) {}

    // `stack` is where the return address is, or was.
    virtual void on_call(VirtAddr /*site*/, VirtAddr /*target*/, VirtAddr /*stack*/) {}
    virtual void on_return(VirtAddr /*target*/, VirtAddr /*stack*/) {}

    // The next instruction has a breakpoint, which may be another lens's. The run ends after this event.
    virtual void on_breakpoint(VirtAddr /*address*/) {}
};

struct Watchpoint {
    VirtAddr start;
    u64 size = 0;
    bool on_read = false;
    bool on_write = true;

    bool operator==(const Watchpoint&) const = default;
};

struct EngineOptions {
    bool compiles = true;            // otherwise everything is interpreted
    bool uses_shortcuts = true;      // otherwise every access walks the plain cache model
    u32 compile_threshold = 30;      // runs of a block before it is compiled
    u64 code_cache_size = 64 << 20;  // when it is full, all translated code is dropped
    bool writes_perf_map = false;    // names compiled code for Linux perf
};

class Engine {
public:
    explicit Engine(const EngineOptions& options = {});
    ~Engine();

    // Runs exactly `budget` instructions, unless something stops it sooner.
    Stop run(Hardware& hardware, CpuState& cpu, u64 budget, CpuObserver& observer);

    // For an observer: ends run() after the instruction that raised the current event.
    void request_stop();

    // run() ends on arriving at a breakpoint, though never before its first instruction, and after an instruction
    // that touches watched memory. Both are by address, in whatever address space is current, and change no figure.
    // Each owner has breakpoints of its own, which its next call replaces.
    void set_breakpoints(const void* owner, std::vector<VirtAddr> addresses);
    void set_watchpoints(std::vector<Watchpoint> watchpoints);
    std::span<const CpuObserver::DataAccess> watched_accesses() const;  // that ended the last run()

    // The words that a Rewriter's code knows as ir::slot::lens(). The engine never changes them itself.
    std::span<u64> lens_slots();

    // Hands over what each instruction address has cost since the last call. `origin` is that of the
    // instruction itself, and one origin may come more than once. `jumps` counts how often it jumped, not called,
    // to a fixed `target`: a function's first instruction is reached by calls, less such jumps from within it.
    struct InstructionCosts {
        CodeOrigin origin;
        VirtAddr address;
        Costs costs;
        VirtAddr target;
        u64 jumps = 0;
    };
    void take_costs(const std::function<void(const InstructionCosts&)>& take);

private:
    class Core;
    std::unique_ptr<Core> core_;
};

using Cpu = Engine;

// The instruction that `bytes` starts with, in AT&T syntax, and the extension that it belongs to, such as "AVX2".
struct InstructionText {
    std::string assembly;
    std::string extension;
    unsigned length = 0;  // 0 when the bytes are no instruction
};
InstructionText describe_instruction(std::span<const u8> bytes, VirtAddr address, CpuMode mode);

}  // namespace cutaway
