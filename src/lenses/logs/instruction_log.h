// The quick way to see every instruction and access, for a lens that need not look at the machine at that very moment.
// The log adds a few stores to the guest's compiled code, and hands what they wrote to its readers in batches. It is
// emptied before each of the kernel's events, so a reader that is also an observer sees everything in order.
#pragma once

#include <map>
#include <vector>

#include "base/bits.h"
#include "cpu/rewriter.h"
#include "inspect/inspector.h"

namespace cutaway {

// A retired instruction, or one of the accesses that follow it.
struct LogEntry {
    enum class Kind : u8 { Instruction, Read, Write, Modify };

    u64 word = 0;  // from the top: 8 bits of kind, 8 of size, and 48 of an address or an instruction's number
    Miss miss;

    static constexpr u64 tag(Kind kind, u64 size) { return u64{static_cast<u8>(kind)} << 56 | size << 48; }

    Kind kind() const { return static_cast<Kind>(word >> 56); }
    bool reads() const { return kind() == Kind::Read || kind() == Kind::Modify; }
    bool writes() const { return kind() == Kind::Write || kind() == Kind::Modify; }
    u8 size() const { return word >> 48; }
    VirtAddr address() const { return VirtAddr(word & low_mask(48)); }
    u32 number() const { return word; }
};

struct LoggedInstruction {
    u32 number = 0;  // they count up from 0. One comes again when the code at its place has changed.
    VirtAddr address;
    CodeOrigin origin;
    CpuMode mode = CpuMode::Bits64;
    unsigned length = 0;
    std::span<const u8> bytes;  // its own, and some after them
};

class LogReader {
public:
    virtual ~LogReader() = default;

    // Asked before an instruction first runs. One that no reader wants is not logged, and runs at full speed.
    virtual bool wants_logged(const LoggedInstruction& instruction) = 0;
    virtual bool wants_misses() const { return false; }

    // A batch holds whole instructions, all of one thread.
    virtual void on_log(std::span<const LogEntry> entries) = 0;
};

// It serves one machine and one CPU. Add it to a LensSet before the lenses that read it.
class InstructionLog : public Observer, private Rewriter {
public:
    explicit InstructionLog(const Inspector& inspector) : inspector_(inspector) {}
    InstructionLog(const InstructionLog&) = delete;
    InstructionLog& operator=(const InstructionLog&) = delete;

    // Before the run starts.
    void add(LogReader& reader);

    // For the end of the run, and for a reader that needs to be up to date in an event of the CPU.
    void flush();

    CpuInterests interests() const override;
    void on_system_call(const SystemCallEvent& /*call*/) override { flush(); }
    void on_fault(const FaultEvent& /*fault*/) override { flush(); }
    void on_signal(const SignalEvent& /*signal*/) override { flush(); }
    void on_exit(Pid /*process*/, ExitStatus /*status*/) override { flush(); }
    void on_switch(Pid process, Pid thread) override;

private:
    class RegionWriter;

    struct Known {
        u32 number = 0;
        bool is_wanted = false;
        std::string bytes;
    };

    ir::Region rewrite(const ir::Region& region, std::span<const CodeOrigin> origins, CpuMode mode) override;
    const Known& introduce(const ir::Op& instruction, CodeOrigin origin, CpuMode mode);

    const Inspector& inspector_;
    std::vector<LogReader*> readers_;
    bool notes_misses_ = false;
    Pid running_ = first_pid;
    std::map<std::pair<CodeOrigin, VirtAddr>, Known> known_;

    // Compiled code uses these by their addresses.
    std::vector<LogEntry> entries_;
    LogEntry* end_ = nullptr;
};

}  // namespace cutaway
